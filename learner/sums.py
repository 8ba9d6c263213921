"""The input layer for a run of leaves, forward and backward.

One leaf differs from the next on a few squares, so each sum is the one before it with a few rows
added or taken away. The gradient goes back along the same chain.
"""

import numpy as np

from engine.features import Layout, input_row
from engine.intrinsics import lowest, pop_lowest
from engine.jit import kernel
from engine.trajectory import changed_squares, filled_squares, piece_at, squares_of_king
from learner.parameters import Parameters, add_scaled


@kernel
def sum_inputs(
    layout: Layout, weights: Parameters, steps: np.ndarray, side: int, sums: np.ndarray
) -> None:
    """Fill `sums[t]` with the bias plus one row for each piece of leaf t, as `side` sees them."""
    for t in range(len(steps)):
        if _follows_on(layout, steps, t, side):
            _copy(sums[t], sums[t - 1])
        elif layout.is_net:
            _copy(sums[t], weights.bias)
        else:
            sums[t][:] = 0
        _for_changed_rows(layout, steps, t, side, weights.inputs, sums[t], False)


@kernel
def spread_to_inputs(
    layout: Layout, gradient: Parameters, steps: np.ndarray, side: int, slopes: np.ndarray
) -> None:
    """Add `slopes[t]`, the gradient at `sums[t]`, to all that went into it. Uses `slopes` up."""
    for t in range(len(steps) - 1, -1, -1):
        _for_changed_rows(layout, steps, t, side, gradient.inputs, slopes[t], True)
        if _follows_on(layout, steps, t, side):
            add_scaled(slopes[t - 1], slopes[t], 1)
        elif layout.is_net:
            add_scaled(gradient.bias, slopes[t], 1)


@kernel
def _for_changed_rows(
    layout: Layout,
    steps: np.ndarray,
    t: int,
    side: int,
    rows: np.ndarray,
    units: np.ndarray,
    is_backward: bool,
) -> None:
    """Add to `units` each row that leaf t gains and subtract each that it loses, or the reverse."""
    view, follows_on = _view(layout, steps, t, side), _follows_on(layout, steps, t, side)
    changed = changed_squares(steps[t - 1], steps[t]) if follows_on else -1
    for back in range(1 + follows_on):
        step, sign = steps[t - back], 1 - 2 * back
        squares = changed & filled_squares(step)
        while squares:
            square, squares = pop_lowest(squares)
            piece = piece_at(step, square)
            if layout.is_net or piece & 1 == side:
                row = rows[input_row(layout, view, piece, square)]
                if is_backward:
                    add_scaled(row, units, sign)
                else:
                    add_scaled(units, row, sign)


@kernel
def _follows_on(layout: Layout, steps: np.ndarray, t: int, side: int) -> bool:
    return t > 0 and _view(layout, steps, t, side) == _view(layout, steps, t - 1, side)


@kernel
def _view(layout: Layout, steps: np.ndarray, t: int, side: int) -> int:
    return layout.views[side, lowest(squares_of_king(steps[t], side))]


@kernel
def _copy(target: np.ndarray, source: np.ndarray) -> None:
    for unit in range(len(target)):
        target[unit] = source[unit]
