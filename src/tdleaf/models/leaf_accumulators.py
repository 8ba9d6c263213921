"""The input layer for a run of leaves, forward and backward.

One leaf differs from the next on a few squares, so each accumulator is the one before it with a few
rows added or taken away. The gradient goes back along the same chain.
"""

from typing import NamedTuple

import numpy as np

from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import pop_lowest
from tdleaf.jit.simd import add_scaled
from tdleaf.models.board_hooks import (
    Layout,
    board_words,
    changed_squares,
    input_row,
    leaf_king_square,
    leaf_occupied_in,
    leaf_piece_square,
    owner,
)


class Layers(NamedTuple):
    """Float weights, or their gradient. Those that a model lacks are empty."""

    inputs: np.ndarray
    bias: np.ndarray
    outputs: np.ndarray
    offsets: np.ndarray
    attack_inputs: np.ndarray
    attack_outputs: np.ndarray
    evaluator: np.ndarray


@kernel
def accumulate(
    layout: Layout, weights: Layers, steps: np.ndarray, side: int, accumulators: np.ndarray
) -> None:
    """`accumulators[t]` is the bias plus a row for each piece of leaf t, as `side` sees them."""
    for t in range(len(steps)):
        if _follows_on(layout, steps, t, side):
            _copy(accumulators[t], accumulators[t - 1])
        elif layout.is_nnue:
            _copy(accumulators[t], weights.bias)
        else:
            accumulators[t][:] = 0
        _for_changed_rows(layout, steps, t, side, weights.inputs, accumulators[t], False)


@kernel
def backpropagate(
    layout: Layout, gradient: Layers, steps: np.ndarray, side: int, slopes: np.ndarray
) -> None:
    """Add `slopes[t]`, the gradient at accumulator t, to all that went into it. Uses them up."""
    for t in range(len(steps) - 1, -1, -1):
        _for_changed_rows(layout, steps, t, side, gradient.inputs, slopes[t], True)
        if _follows_on(layout, steps, t, side):
            add_scaled(slopes[t - 1], slopes[t], 1)
        elif layout.is_nnue:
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
    perspective = _perspective(layout, steps, t, side)
    follows_on = _follows_on(layout, steps, t, side)
    for word in range(board_words()):
        changed = changed_squares(steps[t - 1], steps[t], word) if follows_on else -1
        for back in range(1 + follows_on):
            step, sign = steps[t - back], 1 - 2 * back
            squares = changed & leaf_occupied_in(step, word)
            while squares:
                square, squares = pop_lowest(squares)
                piece_square = leaf_piece_square(step, 64 * word + square)
                if layout.is_nnue or owner(piece_square) == side:
                    row = rows[input_row(layout, perspective, piece_square)]
                    if is_backward:
                        add_scaled(row, units, sign)
                    else:
                        add_scaled(units, row, sign)


@kernel
def _follows_on(layout: Layout, steps: np.ndarray, t: int, side: int) -> bool:
    return t > 0 and _perspective(layout, steps, t, side) == _perspective(
        layout, steps, t - 1, side
    )


@kernel
def _perspective(layout: Layout, steps: np.ndarray, t: int, side: int) -> int:
    return layout.perspectives[side, leaf_king_square(steps[t], side)]


@kernel
def _copy(target: np.ndarray, source: np.ndarray) -> None:
    for unit in range(len(target)):
        target[unit] = source[unit]
