"""Rounds of games. Round k is played with the weights that came out of round k - 2.

So actors play one round while the learner takes the last, and what is played never depends on who
played it or how fast.
"""

import itertools
import math
from collections import deque
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from tdleaf.actors.specs import Rollout, RolloutSpec
from tdleaf.cluster.jobs import ActorPool
from tdleaf.config.schedules import value_at
from tdleaf.config.schema import Config
from tdleaf.games.trajectory import Trajectories
from tdleaf.models.interface import Model
from tdleaf.search.limits import Limit
from tdleaf.training.state import RunState

_BATCH_SECONDS = 1.0  # at most, so that little is lost with an actor
_MOST_BATCH_GAMES = 512


@dataclass(frozen=True)
class Round:
    progress: float  # of the budget, when it was planned
    limit: Limit
    model: Model
    batches: list[Future[Rollout]]

    def wait(self, seconds: float) -> bool:
        return not wait(self.batches, seconds).not_done

    def rollout(self) -> Rollout:
        parts = [batch.result() for batch in self.batches]
        faults = tuple(fault for part in parts for fault in part.faults)
        cpu_seconds = sum(part.cpu_seconds for part in parts)
        return Rollout(Trajectories.join(part.games for part in parts), cpu_seconds, faults)


class Rounds:
    def __init__(self, config: Config, pool: ActorPool, state: RunState) -> None:
        self._config, self._pool, self._state = config, pool, state
        self._next_game = state.games
        self.in_play = deque[Round]()
        self._batch_games = 8

    def start(self, model: Model) -> None:
        """Hand out the next round, if the budget has games left for it."""
        config, search, first = self._config, self._config.search, self._next_game
        progress = config.progress(first, self._state.seconds)
        end = min(first + value_at(config.rounds.games, progress), config.games or math.inf)
        if end <= first:
            return
        self._next_game = end = int(end)
        limit = Limit(
            depth=value_at(search.depth, progress), nodes=value_at(search.nodes, progress) or None
        )
        weights = self._pool.broadcast(model)
        whole = RolloutSpec(
            seed=config.seed,
            first_game=first,
            games=end - first,
            limit=limit,
            play=config.play,
            selective=search.selective,
            quiescence=search.quiescence,
            records_roots=config.td.rule == "td",
            opponents=tuple(config.sparring.opponents),
            opponent_nodes=round(self._state.opponent_nodes),
        )
        jobs = [self._pool.submit("rollout", batch, weights) for batch in self._cut(whole)]
        self.in_play.append(Round(progress, limit, model, jobs))

    def take(self) -> tuple[Round, Rollout]:
        """The oldest round, once it is all played."""
        rollout = self.in_play[0].rollout()
        games_in_time = (
            _BATCH_SECONDS * len(rollout.games.episodes) / max(rollout.cpu_seconds, 1e-6)
        )
        self._batch_games = max(1, min(int(games_in_time), _MOST_BATCH_GAMES))
        return self.in_play.popleft(), rollout

    def cancel(self) -> None:
        for unfinished in self.in_play:
            for batch in unfinished.batches:
                batch.cancel()

    def _cut(self, whole: RolloutSpec) -> list[RolloutSpec]:
        """The learner takes a round as a whole, so how it is cut changes nothing but the speed."""
        actors, games = max(self._pool.live_actors, 1), whole.games
        parts = min(actors * math.ceil(games / (actors * self._batch_games)), games)
        cuts = [whole.first_game + games * part // parts for part in range(parts + 1)]
        return [
            replace(whole, first_game=start, games=stop - start)
            for start, stop in itertools.pairwise(cuts)
        ]
