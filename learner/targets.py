"""What each leaf's value should have been: from an episode's rewards and values to targets."""

from typing import NamedTuple

import numpy as np

from tdleaf.config.schema import TdSettings
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.records import Record
from tdleaf.learner.returns import Floats, lambda_returns, n_step_returns, td_errors


class Rule(NamedTuple):
    lam: float
    gamma: float
    n: int  # of an n-step return, or 0 for the λ-return
    stride: int  # 2 if a time step is a move with its reply, and both players' leaves are there
    only_foreseen: bool


def rule_for(td: TdSettings, lam: float, has_both_sides: bool) -> Rule:
    n = td.n if td.target == "n-step" else 0
    stride = 2 if td.step == "move" and has_both_sides else 1
    return Rule(float(lam), float(td.gamma), n, stride, td.only_foreseen)


@compiled
def targets(rule: Rule, steps: np.ndarray, values: Floats, terminated: bool) -> Floats:
    """G[t] for each leaf. The last leaf of a truncated episode is its own target."""
    found = values.copy()
    for first in range(rule.stride):
        rewards, next_values = _transitions(rule, steps[first:], values[first:], terminated)
        if rule.n:
            returns = n_step_returns(rewards, next_values, rule.n, rule.gamma)
        else:
            returns = lambda_returns(rewards, next_values, rule.lam, rule.gamma)
        for t in range(len(returns)):
            found[first + t * rule.stride] = returns[t]
    return found


@compiled
def _transitions(
    rule: Rule, steps: np.ndarray, values: Floats, terminated: bool
) -> tuple[Floats, Floats]:
    """The reward and the next value of each time step. After the episode's end, the value is 0."""
    starts = range(0, len(steps) if terminated else len(steps) - rule.stride, rule.stride)
    rewards, next_values = np.zeros(len(starts)), np.zeros(len(starts))
    for t, start in enumerate(starts):
        rewards[t] = reward_from(rule, steps, start)
        if start + rule.stride < len(steps):
            next_values[t] = values[start + rule.stride]
    if rule.only_foreseen:
        own_values = values[:: rule.stride].copy()
        for t, error in enumerate(td_errors(rewards, own_values, next_values, rule.gamma)):
            if is_unforeseen_gain(steps[t * rule.stride], error):
                rewards[t] -= error  # which makes this step's error 0
    return rewards, next_values


@kernel
def reward_from(rule: Rule, steps: np.ndarray, start: int) -> float:
    """Of the time step that begins there."""
    reward = 0.0
    for index in range(start, min(start + rule.stride, len(steps))):
        reward += steps[index].reward
    return reward


@kernel
def is_unforeseen_gain(step: Record, error: float) -> bool:
    """A gain for the player, after a reply that its search did not expect."""
    return not step.foreseen and (error > 0 if step.player == 0 else error < 0)
