"""The learner: games in, weights out."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np

from tdleaf.config.schedules import value_at
from tdleaf.config.schema import Config
from tdleaf.games.trajectory import Trajectories
from tdleaf.learner.dense import DenseWeights
from tdleaf.learner.plan import DivergedError, RoundPlan
from tdleaf.learner.replay import Replay
from tdleaf.learner.sparse import SparseWeights
from tdleaf.learner.targets import rule_for
from tdleaf.models.interface import Model, SparseArchitecture, Tensors

_MOST_DEAD_ROUNDS = 25  # a net can come back to life, but seldom after so long


@dataclass(frozen=True)
class Hyperparameters:
    """The scheduled settings, as they stand for one round."""

    lam: float
    rate: float
    replays: int

    @classmethod
    def at(cls, config: Config, progress: float) -> Self:
        return cls(
            lam=value_at(config.td.lam, progress),
            rate=value_at(config.optimiser.rate, progress),
            replays=value_at(config.replay.batches, progress),
        )


class Learner:
    def __init__(self, model: Model, config: Config, step_dtype: np.dtype) -> None:
        self.config = config  # it may be planned again between rounds
        is_sparse = isinstance(model.architecture, SparseArchitecture)
        self.weights = SparseWeights(model) if is_sparse else DenseWeights(model, config)
        self._replay = Replay(step_dtype, config.replay.positions)
        self._steps = np.zeros((), np.int64)
        self.dead_rounds = 0  # in a row, after which the value ignored the position
        self.cpu_seconds = 0.0  # of the last update, on all its threads

    def update(self, games: Trajectories, hyper: Hyperparameters, threads: int = 1) -> float:
        """Learn from new games, and from stored ones. Returns the new ones' RMS error before."""
        started = time.thread_time()
        plan = self._plan(self._replay.add(games), hyper)
        squared_error, helpers_seconds = self.weights.learn(plan, self.config, threads)
        self._steps += len(plan.sizes)
        self.dead_rounds = self.dead_rounds + 1 if hyper.rate and self._is_dead(games) else 0
        if self.dead_rounds >= _MOST_DEAD_ROUNDS:
            self.check_alive()
        self.cpu_seconds = time.thread_time() - started + helpers_seconds
        return math.sqrt(squared_error / max(len(games.steps), 1))

    def values(self, steps: np.ndarray) -> np.ndarray:
        """J for the steps of one episode, with the weights as they are."""
        return self.weights.values(steps)

    def model(self) -> Model:
        return self.weights.model()

    def check_alive(self) -> None:
        if self.dead_rounds:
            raise DivergedError("all of the net's hidden units are dead")

    @contextmanager
    def frozen_state(self) -> Iterator[Tensors]:
        """All that `restore` needs. Another thread may read it while learning goes on."""
        state = self.weights.state() | {"steps": self._steps.copy()} | self._replay.state()
        self._replay.is_frozen = True
        try:
            yield state
        finally:
            self._replay.is_frozen = False

    def restore(self, state: Tensors, are_sound: Callable[[np.ndarray], bool]) -> None:
        self.weights.restore(state)
        self._steps[...] = state["steps"]
        self._replay.restore(state, are_sound)

    def close(self) -> None:
        """End its threads. Another update would start new ones."""
        self.weights.close()

    def _plan(self, new_games: np.ndarray, hyper: Hyperparameters) -> RoundPlan:
        config, batches = self.config, self._batches(new_games, hyper.replays)
        return RoundPlan(
            self._replay.store,
            new_games,
            np.concatenate([batch.view(np.uint8) for batch in batches]).view(new_games.dtype),
            [len(batch) for batch in batches],
            int(self._steps),
            rule_for(config.td, hyper.lam, has_both_sides=not config.sparring.opponents),
            hyper.rate,
        )

    def _batches(self, new_games: np.ndarray, replays: int) -> list[np.ndarray]:
        """Each batch of new games, followed by as many batches of stored ones."""
        config, size, batches = self.config, self.config.optimiser.games, []
        rng = np.random.default_rng([config.seed, int(self._steps)])
        drawn = self._replay.sample(replays * len(new_games), config.replay.recency, rng)
        for first in range(0, len(new_games), size):
            new = new_games[first : first + size]
            batches += [new, *drawn[first * replays :][: replays * len(new)].reshape(-1, len(new))]
        return batches

    def _is_dead(self, games: Trajectories) -> bool:
        """Judged on the last of the games."""
        length = int(games.episodes["length"][-1])
        return length > 0 and self.weights.is_dead(games.steps[-length:])
