"""TD-Leaf(λ): values from the model, targets from the rule, and the gradient between them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.decorators import specialised
from tdleaf.learner.returns import Floats, trace_step
from tdleaf.learner.targets import Rule, is_unforeseen_gain, reward_from, targets
from tdleaf.models.interface import ValueFunction
from tdleaf.models.parameters import Parameters

# The loops below are compiled once for each kind of model, with its own passes in place of these.
forward: Callable[..., None] = ValueFunction.forward
backward: Callable[..., None] = ValueFunction.backward


def _add_gradient(
    workspace: Any,
    weights: Any,
    rule: Rule,
    games: Trajectories,
    gradient: Any,
    only_measures: bool,
) -> float:
    """The forward view: add Σ (G[t] - J[t]) ∇J[t] to `gradient`. Returns Σ (G[t] - J[t])²."""
    start, squared_error = 0, 0.0
    for episode in games.episodes:
        steps = games.steps[start : start + episode.length]
        start += episode.length
        values = np.empty(len(steps))
        forward(workspace, weights, steps, values)
        errors = targets(rule, steps, values, episode.terminated)
        for t in range(len(steps)):
            errors[t] -= values[t]
            squared_error += errors[t] ** 2
        if not only_measures:
            backward(workspace, weights, steps, values, errors, gradient)
    return squared_error


def _follow_traces(
    workspace: Any,
    weights: Any,
    rule: Rule,
    games: Trajectories,
    gradient: Any,
    flat_gradient: Floats,
    alpha: float,
    updated: Floats,
) -> None:
    """The backward view: after each step, add α δ[t] e to `updated`."""
    start = 0
    values, only_first = np.empty(2), np.array([1.0, 0.0])
    pair = np.empty(2, games.steps.dtype)  # a leaf and the next
    for episode in games.episodes:
        steps = games.steps[start : start + episode.length]
        start += episode.length
        end = len(steps) if episode.terminated else len(steps) - rule.stride
        for first in range(rule.stride):
            traces = np.zeros_like(updated)
            for t in range(first, end, rule.stride):
                is_last = t + rule.stride >= len(steps)
                pair[0], pair[1] = steps[t], steps[t if is_last else t + rule.stride]
                forward(workspace, weights, pair, values)
                error = (0.0 if is_last else rule.gamma * values[1]) - values[0]
                error += reward_from(rule, steps, t)
                if rule.only_foreseen and is_unforeseen_gain(pair[0], error):
                    error = 0.0
                flat_gradient[:] = 0
                backward(workspace, weights, pair[:1], values, only_first, gradient)
                trace_step(updated, traces, flat_gradient, error, alpha, rule.lam, rule.gamma)


class TdGradient:
    """The loops above, for one value function and one set of weights."""

    def __init__(
        self, value_function: ValueFunction, weights: Parameters, gradient: Parameters
    ) -> None:
        self._function, self._flat_gradient = value_function, gradient.flat
        self._weights = value_function.views(weights.tensors)
        self._gradient = value_function.views(gradient.tensors)
        self._workspace, self._room = value_function.workspace(2), 2
        passes = {"forward": value_function.forward, "backward": value_function.backward}
        self._add = specialised(_add_gradient, **passes)
        self._follow = specialised(_follow_traces, **passes)

    def make_room(self, episodes: np.ndarray) -> None:
        """Before any of these episodes is given to the other methods."""
        longest = int(episodes["length"].max(initial=0))
        if longest > self._room:
            self._workspace, self._room = self._function.workspace(longest), longest

    def compute(self, rule: Rule, games: Trajectories) -> None:
        self._flat_gradient.fill(0)
        self._add(self._workspace, self._weights, rule, games, self._gradient, False)

    def squared_error(self, rule: Rule, games: Trajectories) -> float:
        return self._add(self._workspace, self._weights, rule, games, self._gradient, True)

    def follow_traces(self, rule: Rule, games: Trajectories, alpha: float, updated: Floats) -> None:
        """To learn as the game goes on, `updated` is the weights themselves."""
        gradient = self._gradient, self._flat_gradient
        self._follow(self._workspace, self._weights, rule, games, *gradient, alpha, updated)

    def is_dead(self, rule: Rule, games: Trajectories) -> bool:
        """Judged on the last of the games."""
        length = int(games.episodes["length"][-1])
        if not length:
            return False
        self.squared_error(rule, Trajectories(games.steps[-length:], games.episodes[-1:]))
        return self._function.is_dead(self._workspace, length)
