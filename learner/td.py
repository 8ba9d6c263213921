"""TD-Leaf(λ): the rules of `learner.rules`, applied to the leaves of chess games."""

import math
from typing import NamedTuple

import numpy as np

from engine.features import Layout
from engine.jit import Record, compiled
from engine.model import CENTIPAWNS
from engine.pieces import WHITE
from engine.trajectory import Trajectories
from learner.parameters import Parameters
from learner.rules import Floats, lambda_returns, n_step_returns, td_errors, trace_step
from learner.settings import TdSettings
from learner.value import backward, forward


class Rule(NamedTuple):
    lam: float
    gamma: float
    n: int  # of an n-step return, or 0 for the λ-return
    stride: int  # 2 if a step is a move with its reply, and both sides' leaves are there
    gain: float
    only_foreseen: bool


def rule_for(td: TdSettings, lam: float, has_both_sides: bool) -> Rule:
    n = td.n if td.target == "n-step" else 0
    stride = 2 if td.step == "move" and has_both_sides else 1
    gain = math.atanh(td.pawn) * CENTIPAWNS / 100
    return Rule(float(lam), float(td.gamma), n, stride, gain, td.only_foreseen)


@compiled
def add_gradient(
    layout: Layout,
    weights: Parameters,
    rule: Rule,
    games: Trajectories,
    sums: np.ndarray,
    gradient: Parameters,
    only_measures: bool,
) -> float:
    """The forward view: add Σ (G[t] - J[t]) ∇J[t] to `gradient`. Returns Σ (G[t] - J[t])²."""
    start, squared_error = 0, 0.0
    for episode in games.episodes:
        steps = games.steps[start : start + episode.length]
        start += episode.length
        values = np.empty(len(steps))
        forward(layout, weights, rule.gain, steps, sums, values)
        errors = return_errors(rule, episode, steps, values)
        if not only_measures:
            backward(layout, weights, rule.gain, steps, sums, values, errors, gradient)
        for error in errors:
            squared_error += error * error
    return squared_error


@compiled
def return_errors(rule: Rule, episode: Record, steps: np.ndarray, values: Floats) -> Floats:
    """G[t] - J[t] for each leaf. The last leaf of a game that was cut off has no target."""
    errors = np.zeros(len(steps))
    for first in range(rule.stride):
        own_values = values[first :: rule.stride].copy()
        rewards, next_values = _transitions(rule, episode, steps[first :: rule.stride], own_values)
        if rule.n:
            returns = n_step_returns(rewards, next_values, rule.n, rule.gamma)
        else:
            returns = lambda_returns(rewards, next_values, rule.lam, rule.gamma)
        for t in range(len(returns)):
            errors[first + t * rule.stride] = returns[t] - own_values[t]
    return errors


@compiled
def _transitions(
    rule: Rule, episode: Record, steps: np.ndarray, values: Floats
) -> tuple[Floats, Floats]:
    """The rewards and next values. The only reward is the result, and after it J is 0."""
    count = len(steps) if episode.finished else max(len(steps) - 1, 0)
    rewards, next_values = np.zeros(count), np.zeros(count)
    for t in range(count):
        if t + 1 < len(steps):
            next_values[t] = values[t + 1]
        else:
            rewards[t] = episode.result
    if rule.only_foreseen:
        for t, error in enumerate(td_errors(rewards, values, next_values, rule.gamma)):
            if is_windfall(steps[t], error):
                rewards[t] -= error  # which makes this step's error 0
    return rewards, next_values


@compiled
def is_windfall(step: Record, error: float) -> bool:
    """A gain for the mover, after a reply that its search did not expect."""
    return not step.foreseen and (error > 0 if step.mover == WHITE else error < 0)


@compiled
def follow_traces(
    layout: Layout,
    weights: Parameters,
    rule: Rule,
    games: Trajectories,
    sums: np.ndarray,
    gradient: Parameters,
    alpha: float,
    updated: Floats,
) -> float:
    """The backward view: after each step, add α δ[t] e to `updated`. Returns Σ δ[t]².

    To learn as the game goes on, `updated` is `weights.flat`.
    """
    start, squared_error = 0, 0.0
    values, only_first = np.empty(2), np.array([1.0, 0.0])
    pair = np.empty(2, games.steps.dtype)  # a leaf and the next
    for episode in games.episodes:
        end = start + episode.length
        for first in range(start, start + rule.stride):
            traces = np.zeros_like(updated)
            for t in range(first, end if episode.finished else end - rule.stride, rule.stride):
                is_last = t + rule.stride >= end
                pair[0], pair[1] = games.steps[t], games.steps[t if is_last else t + rule.stride]
                forward(layout, weights, rule.gain, pair, sums, values)
                error = (episode.result if is_last else rule.gamma * values[1]) - values[0]
                if rule.only_foreseen and is_windfall(pair[0], error):
                    error = 0.0
                gradient.flat[:] = 0
                backward(layout, weights, rule.gain, pair[:1], sums, values, only_first, gradient)
                trace_step(updated, traces, gradient.flat, error, alpha, rule.lam, rule.gamma)
                squared_error += error * error
        start = end
    return squared_error
