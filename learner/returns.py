"""The temporal-difference rules, on plain arrays, for any episodic task.

Step t leads from a state worth V[t] to one worth V[t+1], and earns r[t]. `next_values` holds the
V[t+1]. Its last is 0 if the episode ended, and the value to bootstrap from if it was truncated.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tdleaf.jit.decorators import compiled

Floats: TypeAlias = NDArray[np.floating]


@compiled
def td_errors(rewards: Floats, values: Floats, next_values: Floats, gamma: float) -> Floats:
    """δ[t] = r[t] + γ V[t+1] - V[t]."""
    errors = np.empty_like(rewards)
    for t in range(len(rewards)):
        errors[t] = rewards[t] + gamma * next_values[t] - values[t]
    return errors


@compiled
def n_step_returns(rewards: Floats, next_values: Floats, n: int, gamma: float) -> Floats:
    """G[t] = r[t] + γ r[t+1] + ... + γ^(n-1) r[t+n-1] + γ^n V[t+n], cut at the episode's end."""
    returns = np.empty_like(rewards)
    earned = 0.0  # the discounted rewards of steps t to `last`: a window that slides back
    for t in range(len(rewards) - 1, -1, -1):
        last = min(t + n, len(rewards)) - 1
        discount = gamma ** (last + 1 - t)
        leaving = rewards[last + 1] if last + 1 < len(rewards) else 0.0
        earned = rewards[t] + gamma * earned - discount * leaving
        returns[t] = earned + discount * next_values[last]
    return returns


@compiled
def lambda_returns(rewards: Floats, next_values: Floats, lam: float, gamma: float) -> Floats:
    """The forward view: G[t] = r[t] + γ ((1 - λ) V[t+1] + λ G[t+1])."""
    returns = np.empty_like(rewards)
    later = next_values[-1] if len(rewards) else 0.0
    for t in range(len(rewards) - 1, -1, -1):
        later = rewards[t] + gamma * ((1 - lam) * next_values[t] + lam * later)
        returns[t] = later
    return returns


@compiled
def trace_step(
    weights: Floats,
    traces: Floats,
    gradient: Floats,
    error: float,
    alpha: float,
    lam: float,
    gamma: float,
) -> None:
    """The backward view, in place: e ← γλ e + ∇V[t], and then w ← w + α δ[t] e."""
    for i in range(len(weights)):
        traces[i] = gamma * lam * traces[i] + gradient[i]
        weights[i] += alpha * error * traces[i]


@compiled
def tabular_td_lambda(
    values: Floats,
    states: NDArray[np.int64],
    rewards: Floats,
    alpha: float,
    lam: float,
    gamma: float,
) -> tuple[Floats, Floats]:
    """The values and traces after one episode. A table's gradient is 1 at the state, else 0.

    An episode that ended has one state for each reward. One that was truncated has one more.
    """
    values, traces, gradient = values.copy(), np.zeros_like(values), np.zeros_like(values)
    for t in range(len(rewards)):
        next_value = values[states[t + 1]] if t + 1 < len(states) else 0.0
        error = rewards[t] + gamma * next_value - values[states[t]]
        gradient[states[t]] = 1
        trace_step(values, traces, gradient, error, alpha, lam, gamma)
        gradient[states[t]] = 0
    return values, traces
