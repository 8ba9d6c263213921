"""The learner's own TD rules, with their arguments checked, for any episodic task."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING

from tdleaf.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tdleaf.learner.returns import Floats


def lambda_returns(
    rewards: ArrayLike, next_values: ArrayLike, *, lam: float, gamma: float = 1.0
) -> Floats:
    """G[t] = r[t] + γ ((1 - λ) V[t+1] + λ G[t+1]).

    `next_values[t]` is V[t+1]. The last is 0 if the episode ended, and the bootstrap if not.
    """
    from tdleaf.learner import returns

    return returns.lambda_returns(
        *_episode(rewards, next_values), _fraction("lam", lam), _fraction("gamma", gamma)
    )


def n_step_returns(
    rewards: ArrayLike, next_values: ArrayLike, *, n: int, gamma: float = 1.0
) -> Floats:
    """G[t] = r[t] + ... + γ^(n-1) r[t+n-1] + γ^n V[t+n]. See `lambda_returns`."""
    from tdleaf.learner import returns

    if operator.index(n) < 1:
        raise InputError(f"n = {n}: should be at least 1")
    earned, values = _episode(rewards, next_values)
    return returns.n_step_returns(
        earned, values, min(int(n), len(earned)), _fraction("gamma", gamma)
    )


def tabular_td_lambda(
    values: ArrayLike,
    states: ArrayLike,
    rewards: ArrayLike,
    *,
    alpha: float,
    lam: float,
    gamma: float = 1.0,
) -> tuple[Floats, Floats]:
    """New values, and the accumulating traces, after one episode of online TD(λ).

    `states` are indices into `values`: one for each reward if the episode ended, and one more,
    to bootstrap from, if it did not.
    """
    import numpy as np

    from tdleaf.learner import returns

    table, earned = _floats("values", values), _floats("rewards", rewards)
    visited = _floats("states", states)
    if len(visited) - len(earned) not in (0, 1):
        raise InputError(
            f"{len(earned)} rewards need as many states or one more, not {len(visited)}"
        )
    if np.any((visited < 0) | (visited >= len(table)) | (visited % 1 != 0)):
        raise InputError(f"states should be whole numbers from 0 to {len(table) - 1}")
    if not 0 <= alpha < math.inf:
        raise InputError(f"alpha = {alpha}: should be 0 or more")
    decay = _fraction("lam", lam), _fraction("gamma", gamma)
    # Only visited states get a trace, so the rest of a large table is left out of each step.
    seen, path = np.unique(visited.astype(np.int64), return_inverse=True)
    traces = np.zeros_like(table)
    table[seen], traces[seen] = returns.tabular_td_lambda(
        table[seen], path, earned, float(alpha), *decay
    )
    return table, traces


def _episode(rewards: ArrayLike, next_values: ArrayLike) -> tuple[Floats, Floats]:
    earned, values = _floats("rewards", rewards), _floats("next_values", next_values)
    if len(earned) != len(values):
        raise InputError(f"there are {len(earned)} rewards but {len(values)} next values")
    return earned, values


def _floats(name: str, numbers: ArrayLike) -> Floats:
    import numpy as np

    array = np.array(numbers, np.float64)
    if array.ndim != 1 or not np.isfinite(array).all():
        raise InputError(f"{name} should be a flat sequence of finite numbers")
    return array


def _fraction(name: str, number: float) -> float:
    if not 0 <= number <= 1:
        raise InputError(f"{name} = {number}: should be from 0 to 1")
    return float(number)
