"""Evaluation in integers, for the search, from accumulators that are updated move by move."""

from typing import TypeAlias

import numpy as np

from tdleaf.games.chess.features import LAYOUT, input_row, output_bucket
from tdleaf.games.chess.rules.moves import captured_square, source_of, target_of
from tdleaf.games.chess.rules.pieces import EMPTY, PIECE_SQUARES
from tdleaf.games.chess.rules.position import (
    Position,
    captured_piece,
    king_square,
    occupied,
    piece_on,
)
from tdleaf.games.chess.steps import STEP, pack
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import pop_lowest, popcount
from tdleaf.jit.pointers import Pointer
from tdleaf.jit.records import Record, record
from tdleaf.jit.simd import SHORTS, load, store
from tdleaf.models.evaluator.calls import evaluate_pointer, evaluator_output
from tdleaf.models.interface import Model
from tdleaf.models.nnue.head import nnue_score
from tdleaf.models.piece_square import PieceSquareArchitecture
from tdleaf.models.sizes import (
    CENTIPAWNS,
    EVALUATOR_SCALE,
    MAX_BUCKETS,
    MAX_EVALUATOR_WEIGHTS,
    MAX_WIDTH,
)
from tdleaf.models.tables.head import tapered_score

# Sized for the largest model, so that one compiled search serves them all.
Weights: TypeAlias = Record
WEIGHTS = record(
    bias=(np.int16, MAX_WIDTH),
    outputs=(np.int16, MAX_BUCKETS * 2 * MAX_WIDTH),
    inputs=(np.int16, MAX_BUCKETS * PIECE_SQUARES * MAX_WIDTH),
    offsets=(np.int16, MAX_BUCKETS),
    layout=LAYOUT,
    stride=np.uint16,  # the width, rounded up to whole vectors
    evaluator_size=np.int64,  # 0 if the model has no evaluator of the user's
    evaluate=(np.int64, 2),  # a `Pointer`
    evaluated=STEP,  # the position that it is given
    evaluator=(np.float32, MAX_EVALUATOR_WEIGHTS),
    padded=True,
)

MAX_EVALUATION = 20_000


def set_weights(weights: Weights, model: Model) -> None:
    architecture = model.architecture
    assert isinstance(architecture, PieceSquareArchitecture)
    architecture.fill_layout(weights.layout)
    stride = weights.stride = architecture.width + -architecture.width % SHORTS
    weights.bias[:], weights.evaluator_size = 0, architecture.evaluator_size
    for name, tensor in model.tensors.items():
        if name == "inputs":
            rows, width = tensor.shape
            weights.inputs[: rows * stride].reshape(rows, stride)[:, :width] = tensor
        else:
            weights[name][: tensor.size] = tensor.ravel()
    if plugin := architecture.plugin():
        weights.evaluator[: architecture.evaluator_size] /= EVALUATOR_SCALE
        weights.evaluate[:] = evaluate_pointer(plugin)


@kernel
def perspective_of(weights: Weights, position: Position, side: int) -> int:
    return weights.layout.perspectives[side, king_square(position, side)]


@kernel
def refresh_accumulator(
    weights: Weights, position: Position, side: int, accumulator: np.ndarray
) -> None:
    perspective, pieces = perspective_of(weights, position, side), occupied(position)
    for unit in range(0, weights.stride, SHORTS):
        store(accumulator, unit, load(weights.bias, unit))
    while pieces:
        square, pieces = pop_lowest(pieces)
        row = _row(weights, perspective, piece_on(position, square), square)
        for unit in range(0, weights.stride, SHORTS):
            store(accumulator, unit, load(accumulator, unit) + load(weights.inputs, row + unit))


@kernel
def update_accumulator(
    weights: Weights,
    before: Position,
    move: int,
    arriving: int,
    perspective: int,
    parent: np.ndarray,
    accumulator: np.ndarray,
) -> None:
    """For any move but castling that leaves the perspective as it was."""
    inputs, captured = weights.inputs, captured_piece(before, move)
    left = _row(weights, perspective, piece_on(before, source_of(move)), source_of(move))
    arrived = _row(weights, perspective, arriving, target_of(move))
    taken = _row(weights, perspective, captured, captured_square(move))
    for unit in range(0, weights.stride, SHORTS):
        vector = load(parent, unit) + load(inputs, arrived + unit) - load(inputs, left + unit)
        if captured != EMPTY:
            vector -= load(inputs, taken + unit)
        store(accumulator, unit, vector)


@kernel
def copy_accumulator(weights: Weights, parent: np.ndarray, accumulator: np.ndarray) -> None:
    for unit in range(0, weights.stride, SHORTS):
        store(accumulator, unit, load(parent, unit))


@kernel
def output_score(weights: Weights, position: Position, own: np.ndarray, other: np.ndarray) -> int:
    """Centipawns for the side to move, whose accumulator is `own`."""
    bucket = output_bucket(weights.layout, popcount(occupied(position)))
    if weights.layout.is_nnue:
        score = nnue_score(weights.outputs, weights.stride, bucket, own, other)
    else:
        score = tapered_score(weights.layout, position, own, other) if weights.stride else 0
    if weights.evaluator_size:
        score += _evaluator_score(weights, position)
    return max(-MAX_EVALUATION, min(score + weights.offsets[bucket], MAX_EVALUATION))


@subroutine
def _evaluator_score(weights: Weights, position: Position) -> int:
    pack(position, weights.evaluated)
    evaluate = Pointer(weights.evaluate[0], weights.evaluate[1])
    output = evaluator_output(
        evaluate, weights.evaluated, weights.evaluator[: weights.evaluator_size]
    )
    return round(max(-MAX_EVALUATION, min(output * CENTIPAWNS, MAX_EVALUATION)))


@kernel
def _row(weights: Weights, perspective: int, piece: int, square: int) -> int:
    return input_row(weights.layout, perspective, piece, square) * weights.stride
