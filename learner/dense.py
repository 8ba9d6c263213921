"""Weights that all move at every step, such as a net's. Threads share each step."""

import math
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from tdleaf.config.schema import MAX_SHARDS, Config
from tdleaf.jit.records import aligned_zeros
from tdleaf.jit.teams import Member, give_up, new_team
from tdleaf.learner.optimisers import UPDATE, new_optimiser
from tdleaf.learner.plan import DivergedError, Learned, RoundPlan
from tdleaf.learner.updates import Work, learning_loop
from tdleaf.models.interface import DenseArchitecture, Model, Tensors
from tdleaf.models.parameters import dequantise, quantise

_MOST_AT_LIMIT = 0.2  # the share of weights that may sit at their integer limits


class DenseWeights:
    def __init__(self, model: Model, config: Config) -> None:
        assert isinstance(model.architecture, DenseArchitecture)
        self._architecture = architecture = model.architecture
        (self.flat, self.tensors), self._average = dequantise(model), dequantise(model)
        self._optimiser, self._moments = new_optimiser(
            architecture, self.flat, self._average.flat, config.optimiser.kind == "adam"
        )
        self._value_function = architecture.value_function(config.td.pawn)
        self._learn = learning_loop(self._value_function)
        self._gradients = np.empty((0, 0), np.float32)
        self._workspaces, self._longest_game = list[Any](), 2
        self._helpers = ThreadPoolExecutor(MAX_SHARDS - 1, "learner")

    def learn(self, plan: RoundPlan, config: Config, threads: int) -> Learned:
        work = self._work(plan, config)
        team = new_team(threads, max(len(work.gradients), len(self._optimiser.layout.blocks)))
        self._make_room(plan.games["length"].max(initial=0), threads)
        helping = [
            self._helpers.submit(self._take_part, team[thread], self._workspaces[thread], work)
            for thread in range(1, threads)
        ]
        try:
            self._take_part(team[0], self._workspaces[0], work)
        finally:
            wait(helping)
        learned = Learned(work.squared_errors.sum(), sum(helper.result() for helper in helping))
        self._check_health(learned.squared_error)
        return learned

    def values(self, steps: np.ndarray) -> np.ndarray:
        self._make_room(len(steps), threads=1)
        values = np.empty(len(steps))
        self._value_function.forward(self._workspaces[0], self.flat, steps, values)
        return values

    def is_dead(self, steps: np.ndarray) -> bool:
        self.values(steps)
        return self._value_function.is_dead(self._workspaces[0], len(steps))

    def model(self) -> Model:
        return quantise(self._average, self._architecture)

    def state(self) -> Tensors:
        return {name: array.copy() for name, array in self._arrays().items()}

    def restore(self, state: Tensors) -> None:
        for name, array in self._arrays().items():
            array[...] = state[name]

    def close(self) -> None:
        self._helpers.shutdown()
        self._helpers = ThreadPoolExecutor(MAX_SHARDS - 1, "learner")

    def _work(self, plan: RoundPlan, config: Config) -> Work:
        follows_traces = config.td.view == "backward"
        shards = 1 if follows_traces else config.learner.shards  # traces go game by game
        if len(self._gradients) != shards:
            padded = -(-len(self.flat) // 16) * 16  # so that each starts a cache line
            self._gradients = aligned_zeros(shards * padded, np.float32).reshape(shards, padded)
        return Work(
            plan.store,
            plan.new_games,
            plan.games,
            _updates(plan, config),
            plan.rule,
            plan.rule._replace(lam=0.0) if follows_traces else plan.rule,  # G - J is then their δ
            follows_traces,
            self._gradients,
            np.zeros(shards),
        )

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

    def _check_health(self, squared_error: float) -> None:
        if not math.isfinite(squared_error + self._average.flat.sum()):
            raise DivergedError("some weights are not numbers")
        for name, spec in self._architecture.tensors.items():
            at_limit = np.abs(self.tensors[name]) >= np.float32(spec.limit / spec.scale)
            share = np.count_nonzero(at_limit) / spec.size
            if share > _MOST_AT_LIMIT and not spec.may_saturate:
                raise DivergedError(f"{share:.0%} of its {name} are at their limit")

    def _arrays(self) -> Tensors:
        return {"weights": self.flat, "average": self._average.flat} | self._moments


def _updates(plan: RoundPlan, config: Config) -> np.ndarray:
    settings, updates = config.optimiser, np.zeros(len(plan.sizes), UPDATE)
    updates["number"] = plan.steps_before + 1 + np.arange(len(updates))
    updates["end"] = np.cumsum(plan.sizes)
    updates["first"] = updates["end"] - plan.sizes
    updates["positions"] = np.add.reduceat(plan.games["length"], updates["first"])
    updates["rate"], updates["shrink"] = plan.rate, math.exp(-plan.rate * settings.decay)
    # Early on the average is short, so that it does not hold on to untrained weights.
    age = updates["number"] + config.model.experience
    updates["keep"] = np.minimum(settings.average, age / (age + 10))
    return updates
