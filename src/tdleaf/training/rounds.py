"""Rounds of games. Round k is played with the weights that came out of round k - `rounds.in_play`.

So actors play on while the learner takes a round, and what is played never depends on who played
it or how fast.
"""

import math
from collections import deque
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

import numpy as np

from tdleaf.actors.specs import Rollout, RolloutSpec
from tdleaf.cluster.jobs import ActorPool
from tdleaf.config.forecast import batch_count
from tdleaf.config.schedules import value_at
from tdleaf.config.schema import Config
from tdleaf.models.interface import Model
from tdleaf.search.limits import Limit
from tdleaf.training.broadcasts import Broadcasts
from tdleaf.training.state import RunState


@dataclass(frozen=True)
class Round:
    progress: float  # of the budget, when it was planned
    limit: Limit
    model: Model
    learned_from: int  # the games behind its weights
    batches: list[Future[Rollout]]

    def wait(self, seconds: float) -> bool:
        return not wait(self.batches, seconds).not_done

    def rollout(self) -> Rollout:
        return Rollout.join([batch.result() for batch in self.batches])


class Rounds:
    def __init__(
        self,
        config: Config,
        pool: ActorPool,
        state: RunState,
        book: np.ndarray | None,
        keeps_moves: bool,
    ) -> None:
        self.config = config  # it may be planned again between rounds
        self._pool, self._state = pool, state
        self._broadcasts = Broadcasts(pool)
        self._book, self._keeps_moves = book, keeps_moves
        self._next_game = state.games
        self.in_play = deque[Round]()
        self._game_seconds = 0.1  # until some have been timed

    def start(self, model: Model) -> None:
        """Hand out the next round, if the budget has games left for it."""
        config, first = self.config, self._next_game
        progress = config.progress(first, self._state.seconds)
        end = min(first + value_at(config.rounds.games, progress), config.games or math.inf)
        if end <= first:
            return
        self._next_game = end = int(end)
        whole = replace(
            RolloutSpec.of(config, progress, range(first, end), self._book),
            opponent_nodes=round(self._state.opponent_nodes),
            keeps_moves=self._keeps_moves,
        )
        parts = batch_count(whole.games, self._game_seconds, max(self._pool.live_actors, 1))
        weights = self._broadcasts.send(model)
        jobs = [self._pool.submit("rollout", batch, *weights) for batch in whole.cut(parts)]
        self.in_play.append(Round(progress, whole.limit, model, self._state.games, jobs))

    def load_code(self, model: Model) -> None:
        """Have the actors compile a user's evaluator, before the run's clock starts."""
        if model.architecture.plugin():
            spec, weights = RolloutSpec(0, 0, 1, Limit(depth=1)), self._broadcasts.send(model)
            jobs = [
                self._pool.submit("rollout", spec, *weights) for _ in range(self._pool.live_actors)
            ]
            for job in jobs:
                job.result()

    def begin(self, earlier: list[Model], latest: Model) -> None:
        """`earlier` holds the weights of the rounds that were in play, but for the newest."""
        models = [*earlier, *[latest] * self.config.rounds.in_play]
        for model in models[: self.config.rounds.in_play]:
            self.start(model)

    def earlier_models(self) -> list[Model]:
        """For `begin`. The newest round has the learner's own weights."""
        return [each.model for each in self.in_play][: self.config.rounds.in_play - 1]

    def take(self) -> tuple[Round, Rollout]:
        """The oldest round, once it is all played."""
        rollout = self.in_play[0].rollout()
        self._game_seconds = max(rollout.cpu_seconds, 1e-6) / len(rollout.games.episodes)
        return self.in_play.popleft(), rollout

    def cancel(self) -> None:
        for unfinished in self.in_play:
            for batch in unfinished.batches:
                batch.cancel()
