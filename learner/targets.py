"""What each step's value should have been, by each of the rules."""

import math
from typing import NamedTuple

import numpy as np

from tdleaf.config.schema import TdSettings
from tdleaf.games.trajectory import AT_LEAST, AT_MOST, EXACTLY
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.pointers import Pointer
from tdleaf.learner.returns import Floats, td_errors
from tdleaf.learner.target_functions import apply, target_function


class Rule(NamedTuple):
    function: Pointer  # from rewards and values to returns; it may use the next three
    lam: float
    gamma: float
    n: int
    stride: int  # 2 if a time step is a move with its reply, and both players' leaves are there
    only_foreseen: bool
    score_gain: float  # tanh(this × score) is a score's value. 0 unless scores are the targets


def rule_for(td: TdSettings, lam: float, has_both_sides: bool) -> Rule:
    stride = 2 if td.step == "move" and has_both_sides else 1
    gain = math.atanh(td.pawn) / 100 if td.learns_scores else 0.0
    function = target_function(td.target)
    return Rule(function, float(lam), float(td.gamma), td.n, stride, td.only_foreseen, gain)


@compiled
def targets(rule: Rule, steps: np.ndarray, values: Floats, terminated: bool) -> Floats:
    """G[t] for each step. The last step of a truncated episode is its own target."""
    if rule.score_gain:
        return _score_targets(steps, values, rule.score_gain)
    found = values.copy()
    for first in range(rule.stride):
        rewards, own, later = transitions(rule, steps[first:], values[first:], terminated)
        if len(rewards):
            returns = apply(rule.function, rewards, own, later, rule.lam, rule.gamma, rule.n)
            for t in range(len(returns)):
                found[first + t * rule.stride] = returns[t]
    return found


@compiled
def _score_targets(steps: np.ndarray, values: Floats, gain: float) -> Floats:
    """RootStrap and TreeStrap: the search's score. A value within its bound is left as it is."""
    found = values.copy()
    for t, step in enumerate(steps):
        searched = math.tanh(gain * step.score)
        if step.bound == EXACTLY:
            found[t] = searched
        elif step.bound == AT_LEAST:
            found[t] = max(values[t], searched)
        elif step.bound == AT_MOST:
            found[t] = min(values[t], searched)
    return found


@compiled
def transitions(
    rule: Rule, steps: np.ndarray, values: Floats, terminated: bool
) -> tuple[Floats, Floats, Floats]:
    """Each time step's reward, value and next value. After the episode's end, the value is 0."""
    starts = range(0, len(steps) if terminated else len(steps) - rule.stride, rule.stride)
    rewards, own_values = np.zeros(len(starts)), np.empty(len(starts))
    next_values = np.zeros(len(starts))
    for t, start in enumerate(starts):
        own_values[t] = values[start]
        for index in range(start, min(start + rule.stride, len(steps))):
            rewards[t] += steps[index].reward
        if start + rule.stride < len(steps):
            next_values[t] = values[start + rule.stride]
    if rule.only_foreseen and len(rewards):
        errors = td_errors(rewards, own_values, next_values, rule.gamma)
        _spread_unforeseen_gains(steps[:: rule.stride], errors, rewards)
    return rewards, own_values, next_values


@kernel
def _spread_unforeseen_gains(steps: np.ndarray, errors: Floats, rewards: Floats) -> None:
    """A gain after a reply that the search did not expect is shared among all the game's steps.

    To drop it, and keep every loss, would push all values down for as long as training lasts.
    """
    total = 0.0
    for t in range(len(rewards)):
        is_gain = errors[t] > 0 if steps[t].player == 0 else errors[t] < 0
        if is_gain and not steps[t].foreseen:
            rewards[t] -= errors[t]
            total += errors[t]
    for t in range(len(rewards)):
        rewards[t] += total / len(rewards)
