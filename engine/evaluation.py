"""Evaluation in integers, from sums of input rows that are updated move by move."""

from typing import TypeAlias

import numpy as np

from engine.features import LAYOUT, input_row, knot_below, output_bucket, phase_of, set_layout
from engine.intrinsics import divide, pop_lowest, popcount
from engine.jit import Record, kernel, record
from engine.lanes import SHORTS, half_clipped_square, load, multiply_pairs, store, total, zero_ints
from engine.model import (
    ACTIVATION_SCALE,
    CENTIPAWNS,
    FULL_PHASE,
    MAX_BUCKETS,
    MAX_WIDTH,
    OUTPUT_SCALE,
    PIECE_SQUARES,
    Model,
)
from engine.moves import captured_square, source_of, target_of
from engine.pieces import BISHOP, EMPTY, KNIGHT, QUEEN, ROOK
from engine.position import Position, captured_piece, king_square, occupied, piece_on

# Sized for the largest model, so that one compiled search serves them all.
Weights: TypeAlias = Record
WEIGHTS = record(
    bias=(np.int16, MAX_WIDTH),
    outputs=(np.int16, MAX_BUCKETS * 2 * MAX_WIDTH),
    inputs=(np.int16, MAX_BUCKETS * PIECE_SQUARES * MAX_WIDTH),
    offsets=(np.int16, MAX_BUCKETS),
    layout=LAYOUT,
    stride=np.uint16,  # the width, rounded up to whole vectors
    padded=True,
)

MAX_EVALUATION = 20_000
_NET_SCALE = ACTIVATION_SCALE**2 * OUTPUT_SCALE // 2


def set_weights(weights: Weights, model: Model) -> None:
    set_layout(weights.layout, model.shape)
    rows, width = model.tensors["inputs"].shape
    stride = weights.stride = width + -width % SHORTS
    weights.inputs[: rows * stride].reshape(rows, stride)[:, :width] = model.tensors["inputs"]
    weights.bias[:] = 0
    for name in model.tensors.keys() - {"inputs"}:
        weights[name][: model.tensors[name].size] = model.tensors[name].ravel()


@kernel
def view_of(weights: Weights, position: Position, side: int) -> int:
    return weights.layout.views[side, king_square(position, side)]


@kernel
def sum_afresh(weights: Weights, position: Position, side: int, sums: np.ndarray) -> None:
    view, pieces = view_of(weights, position, side), occupied(position)
    for unit in range(0, weights.stride, SHORTS):
        store(sums, unit, load(weights.bias, unit))
    while pieces:
        square, pieces = pop_lowest(pieces)
        row = _row(weights, view, piece_on(position, square), square)
        for unit in range(0, weights.stride, SHORTS):
            store(sums, unit, load(sums, unit) + load(weights.inputs, row + unit))


@kernel
def sum_after_move(
    weights: Weights,
    before: Position,
    move: int,
    arriving: int,
    view: int,
    old_sums: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For any move but castling that leaves the view as it was."""
    inputs, captured = weights.inputs, captured_piece(before, move)
    left = _row(weights, view, piece_on(before, source_of(move)), source_of(move))
    arrived = _row(weights, view, arriving, target_of(move))
    taken = _row(weights, view, captured, captured_square(move))
    for unit in range(0, weights.stride, SHORTS):
        lanes = load(old_sums, unit) + load(inputs, arrived + unit) - load(inputs, left + unit)
        if captured != EMPTY:
            lanes -= load(inputs, taken + unit)
        store(sums, unit, lanes)


@kernel
def copy_sums(weights: Weights, old_sums: np.ndarray, sums: np.ndarray) -> None:
    for unit in range(0, weights.stride, SHORTS):
        store(sums, unit, load(old_sums, unit))


@kernel
def score_from_sums(
    weights: Weights, position: Position, own: np.ndarray, other: np.ndarray
) -> int:
    """Centipawns for the side to move, whose sums are `own`."""
    bucket = output_bucket(weights.layout, popcount(occupied(position)))
    if weights.layout.is_net:
        score = _net_head(weights, bucket, own, other)
    else:
        score = _spline_head(weights, position, own, other)
    return max(-MAX_EVALUATION, min(score + weights.offsets[bucket], MAX_EVALUATION))


@kernel
def _net_head(weights: Weights, bucket: int, own: np.ndarray, other: np.ndarray) -> int:
    width, outputs = weights.stride, weights.outputs
    first, products = bucket * 2 * width, zero_ints()
    for unit in range(0, width, SHORTS):
        products += multiply_pairs(
            half_clipped_square(load(own, unit)), load(outputs, first + unit)
        )
        products += multiply_pairs(
            half_clipped_square(load(other, unit)), load(outputs, first + width + unit)
        )
    return divide(total(products) * CENTIPAWNS, _NET_SCALE)


@kernel
def _spline_head(weights: Weights, position: Position, own: np.ndarray, other: np.ndarray) -> int:
    kinds = position.kinds
    minors = popcount(kinds[KNIGHT] | kinds[BISHOP])
    phase = phase_of(minors, popcount(kinds[ROOK]), popcount(kinds[QUEEN]))
    knot, share = knot_below(weights.layout, phase)
    below, above = own[knot] - other[knot], own[knot + 1] - other[knot + 1]
    return divide(below * (FULL_PHASE - share) + above * share, FULL_PHASE)


@kernel
def _row(weights: Weights, view: int, piece: int, square: int) -> int:
    return input_row(weights.layout, view, piece, square) * weights.stride
