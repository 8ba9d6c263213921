"""Rating games, played by the pool's actors."""

import threading
from concurrent.futures import CancelledError, wait

from tdleaf.actors.specs import EvalSpec
from tdleaf.cluster.jobs import ActorPool
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model
from tdleaf.rating.adaptive import EvalResult, Goal, Meeting, rate
from tdleaf.rating.scale import Rating
from tdleaf.search.limits import Limit
from tdleaf.training.broadcasts import Broadcasts

_POLL_SECONDS = 0.1
_JOB_NODES = 5000  # a job's pairs times its nodes a move: about a quarter of a second
_NODES_OF_A_DEPTH = 150


class Evaluator:
    """One model. Its methods block, and raise CancelledError once `stop` is set."""

    def __init__(self, pool: ActorPool, model: Model, stop: threading.Event) -> None:
        self._pool, self._weights, self._stop = pool, Broadcasts(pool).send(model), stop
        self._scale = load_game(model.game).scale()

    def rate(self, goal: Goal, guess: float | None, limit: Limit | None = None) -> Rating:
        limit = limit or self._scale.limit
        return rate(
            self._scale,
            lambda meetings: self._play(meetings, limit),
            goal,
            guess,
            _job_pairs(limit),
        )

    def meet(self, meeting: Meeting, limit: Limit) -> EvalResult:
        parts = self._play(meeting.split(_job_pairs(limit)), limit)
        pairs = [sum(counts) for counts in zip(*(part.pairs for part in parts), strict=True)]
        return EvalResult(pairs, sum(part.cpu_seconds for part in parts))

    def _play(self, meetings: list[Meeting], limit: Limit) -> list[EvalResult]:
        """A few at a time, so that training's batches are not held up behind them."""
        results: list[EvalResult] = []
        while len(results) < len(meetings):
            at_once = meetings[len(results) :][: max(self._pool.live_actors, 3)]
            if self._stop.is_set():
                raise CancelledError
            jobs = [
                self._pool.submit("evaluate", EvalSpec(meeting, limit), *self._weights)
                for meeting in at_once
            ]
            while wait(jobs, _POLL_SECONDS).not_done:
                if self._stop.is_set():
                    raise CancelledError
            results += [job.result() for job in jobs]
        return results


def _job_pairs(limit: Limit) -> int:
    return max(_JOB_NODES // (limit.nodes or _NODES_OF_A_DEPTH), 1)
