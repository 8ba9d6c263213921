"""The learner: games in, weights out."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tdleaf.config.schedules import value_at
from tdleaf.config.schema import MAX_SHARDS, Config
from tdleaf.errors import TdleafError
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.records import aligned_zeros
from tdleaf.jit.teams import Member, give_up, new_team
from tdleaf.learner.optimisers import UPDATE, new_optimiser
from tdleaf.learner.replay import Replay
from tdleaf.learner.targets import rule_for
from tdleaf.learner.updates import Work, learning_loop
from tdleaf.models.interface import Model, Tensors
from tdleaf.models.parameters import dequantise, quantise

_MOST_AT_LIMIT = 0.2  # the share of weights that may sit at their integer limits
_MOST_DEAD_ROUNDS = 25  # a net can come back to life, but seldom after so long


class DivergedError(TdleafError):
    def __str__(self) -> str:
        advice = "The last good checkpoint is kept. Lower optimiser.rate."
        return f"training diverged: {self.args[0]}. {advice}"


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
        self._architecture = architecture = model.architecture
        self.weights, self._average = dequantise(model), dequantise(model)
        self._optimiser, self._moments = new_optimiser(
            architecture, self.weights.flat, self._average.flat, config.optimiser.kind == "adam"
        )
        self._value_function = architecture.value_function(config.td.pawn)
        self._learn = learning_loop(self._value_function)
        self._replay = Replay(step_dtype, config.replay.positions)
        self._steps = np.zeros((), np.int64)
        self._gradients = np.empty((0, 0), np.float32)
        self._workspaces, self._longest_game = list[Any](), 2
        self._helpers = ThreadPoolExecutor(MAX_SHARDS - 1, "learner")
        self.dead_rounds = 0  # in a row, after which the value ignored the position
        self.cpu_seconds = 0.0  # of the last update, on all its threads

    def update(self, games: Trajectories, hyper: Hyperparameters, threads: int = 1) -> float:
        """Learn from new games, and from stored ones. Returns the new ones' RMS error before."""
        started = time.thread_time()
        work = self._plan(self._replay.add(games), hyper)
        team = new_team(threads, max(len(work.gradients), len(self._optimiser.layout.blocks)))
        self._make_room(games.episodes["length"].max(initial=0), threads)
        helping = [
            self._helpers.submit(self._take_part, team[thread], self._workspaces[thread], work)
            for thread in range(1, threads)
        ]
        try:
            self._take_part(team[0], self._workspaces[0], work)
        finally:
            wait(helping)
        helpers_seconds = sum(helper.result() for helper in helping)
        self._steps += len(work.updates)
        self.dead_rounds = self.dead_rounds + 1 if hyper.rate and self._is_dead(games) else 0
        self._check_health(squared_error := work.squared_errors.sum())
        self.cpu_seconds = time.thread_time() - started + helpers_seconds
        return math.sqrt(squared_error / max(len(games.steps), 1))

    def values(self, steps: np.ndarray) -> np.ndarray:
        """J for the steps of one episode, with the weights as they are."""
        self._make_room(len(steps), threads=1)
        values = np.empty(len(steps))
        self._value_function.forward(self._workspaces[0], self.weights.flat, steps, values)
        return values

    def model(self) -> Model:
        return quantise(self._average, self._architecture)

    def check_alive(self) -> None:
        if self.dead_rounds:
            raise DivergedError("all of the net's hidden units are dead")

    @contextmanager
    def frozen_state(self) -> Iterator[Tensors]:
        """All that `restore` needs. Another thread may read it while learning goes on."""
        state = {name: array.copy() for name, array in self._arrays().items()}
        state |= self._replay.state()
        self._replay.is_frozen = True
        try:
            yield state
        finally:
            self._replay.is_frozen = False

    def restore(self, state: Tensors, are_sound: Callable[[np.ndarray], bool]) -> None:
        for name, array in self._arrays().items():
            array[...] = state[name]
        self._replay.restore(state, are_sound)
        self._make_room(self._replay.episodes["length"].max(initial=0), threads=1)

    def close(self) -> None:
        """End its threads. Another update would start new ones."""
        self._helpers.shutdown()
        self._helpers = ThreadPoolExecutor(MAX_SHARDS - 1, "learner")

    def _plan(self, new_games: np.ndarray, hyper: Hyperparameters) -> Work:
        config = self.config
        rule = rule_for(config.td, hyper.lam, has_both_sides=not config.sparring.opponents)
        follows_traces = config.td.view == "backward"
        batches = self._batches(new_games, hyper.replays)
        games = np.concatenate([batch.view(np.uint8) for batch in batches]).view(new_games.dtype)
        shards = 1 if follows_traces else config.learner.shards  # traces go game by game
        if len(self._gradients) != shards:
            padded = -(-len(self.weights.flat) // 16) * 16  # so that each starts a cache line
            self._gradients = aligned_zeros(shards * padded, np.float32).reshape(shards, padded)
        return Work(
            self._replay.store,
            new_games,
            games,
            self._updates(games, [len(batch) for batch in batches], hyper.rate),
            rule,
            rule._replace(lam=0.0) if follows_traces else rule,  # at λ = 0, G - J is their δ
            follows_traces,
            self._gradients,
            np.zeros(shards),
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

    def _updates(self, games: np.ndarray, sizes: list[int], rate: float) -> np.ndarray:
        settings, updates = self.config.optimiser, np.zeros(len(sizes), UPDATE)
        updates["number"] = self._steps + 1 + np.arange(len(sizes))
        updates["end"] = np.cumsum(sizes)
        updates["first"] = updates["end"] - sizes
        updates["positions"] = np.add.reduceat(games["length"], updates["first"])
        updates["rate"], updates["shrink"] = rate, math.exp(-rate * settings.decay)
        # Early on the average is short, so that it does not hold on to untrained weights.
        age = updates["number"] + self.config.model.experience
        updates["keep"] = np.minimum(settings.average, age / (age + 10))
        return updates

    def _make_room(self, longest: int, threads: int) -> None:
        if longest > self._longest_game:
            self._workspaces, self._longest_game = [], int(longest)
        while len(self._workspaces) < threads:
            self._workspaces.append(self._value_function.workspace(self._longest_game))

    def _take_part(self, member: Member, workspace: Any, work: Work) -> float:
        """Returns this thread's CPU time."""
        started = time.thread_time()
        try:
            self._learn(member, workspace, self._optimiser, work)
        except BaseException:
            give_up(member)
            raise
        return time.thread_time() - started

    def _is_dead(self, games: Trajectories) -> bool:
        """Judged on the last of the games."""
        if not (length := int(games.episodes["length"][-1])):
            return False
        self.values(games.steps[-length:])
        return self._value_function.is_dead(self._workspaces[0], length)

    def _check_health(self, squared_error: float) -> None:
        if not math.isfinite(squared_error + self._average.flat.sum()):
            raise DivergedError("some weights are not numbers")
        for name, spec in self._architecture.tensors.items():
            at_limit = np.abs(self.weights.tensors[name]) >= np.float32(spec.limit / spec.scale)
            share = np.count_nonzero(at_limit) / spec.size
            if share > _MOST_AT_LIMIT and not spec.may_saturate:
                raise DivergedError(f"{share:.0%} of its {name} are at their limit")
        if self.dead_rounds >= _MOST_DEAD_ROUNDS:
            self.check_alive()

    def _arrays(self) -> Tensors:
        own = {"weights": self.weights.flat, "average": self._average.flat, "steps": self._steps}
        return own | self._moments
