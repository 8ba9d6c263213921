"""TD-Leaf(λ) on one game: values from the model, targets from the rule, and the gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tdleaf.jit.decorators import specialised
from tdleaf.learner.returns import Floats, trace_step
from tdleaf.learner.targets import Rule, targets, transitions
from tdleaf.models.interface import ValueFunction

# The loops below are compiled once for each kind of model, with its own passes in place of these.
forward: Callable[..., None] = ValueFunction.forward
backward: Callable[..., None] = ValueFunction.backward


def add_gradient(
    workspace: Any,
    weights: Floats,
    rule: Rule,
    steps: np.ndarray,
    terminated: bool,
    gradient: Floats,
) -> float:
    """The forward view: add Σ (G[t] - J[t]) ∇J[t] to `gradient`, unless that is empty.

    Returns Σ (G[t] - J[t])².
    """
    values, squared_error = np.empty(len(steps)), 0.0
    forward(workspace, weights, steps, values)
    errors = targets(rule, steps, values, terminated)
    for t in range(len(steps)):
        errors[t] -= values[t]
        squared_error += errors[t] ** 2
    if len(gradient):
        backward(workspace, weights, steps, values, errors, gradient)
    return squared_error


def follow_traces(
    workspace: Any,
    weights: Floats,
    rule: Rule,
    steps: np.ndarray,
    terminated: bool,
    alpha: float,
    updated: Floats,
) -> None:
    """The backward view: after each step, add α δ[t] e to `updated`, which may be the weights."""
    values, only_first = np.empty(2), np.array([1.0, 0.0])
    pair = np.empty(2, steps.dtype)  # a leaf and the next
    at_start = np.empty(len(steps))
    forward(workspace, weights, steps, at_start)
    for first in range(rule.stride):
        traces = np.zeros_like(updated)
        rewards = transitions(rule, steps[first:], at_start[first:], terminated)[0]
        for index, reward in enumerate(rewards):
            t = first + index * rule.stride
            is_last = t + rule.stride >= len(steps)
            pair[0], pair[1] = steps[t], steps[t if is_last else t + rule.stride]
            forward(workspace, weights, pair, values)
            error = (0.0 if is_last else rule.gamma * values[1]) - values[0] + reward
            gradient = np.zeros_like(updated)
            backward(workspace, weights, pair[:1], values, only_first, gradient)
            trace_step(updated, traces, gradient, error, alpha, rule.lam, rule.gamma)


def both_views(value_function: ValueFunction) -> dict[str, Callable[..., Any]]:
    """The two loops by name, compiled for this value function."""
    passes = {"forward": value_function.forward, "backward": value_function.backward}
    return {
        "add_gradient": specialised(add_gradient, **passes),
        "follow_traces": specialised(follow_traces, **passes),
    }
