"""Evaluation in integers, for the search, from accumulators that are updated move by move."""

import math
from typing import TypeAlias

import numpy as np

from tdleaf.games.hooks import Position, pack
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import pop_lowest, popcount
from tdleaf.jit.pointers import Pointer
from tdleaf.jit.records import Record, record
from tdleaf.jit.simd import SHORTS, load, store, total
from tdleaf.models.board_hooks import (
    NO_PIECE,
    board_words,
    evaluator_output,
    find_facts,
    input_row,
    king_square,
    occupied_in,
    output_bucket,
    piece_square_on,
    vacated,
)
from tdleaf.models.evaluator.calls import evaluate_pointer
from tdleaf.models.interface import Model
from tdleaf.models.nnue.attack_head import FACTS, sum_rows
from tdleaf.models.nnue.head import centipawns, nnue_terms, weighted_squares
from tdleaf.models.piece_square import PieceSquareArchitecture
from tdleaf.models.sizes import (
    CENTIPAWNS,
    EVALUATOR_SCALE,
    FACT_SHAPE,
    MAX_ATTACK_WIDTH,
    MAX_BUCKETS,
    MAX_EVALUATOR_WEIGHTS,
    MAX_WIDTH,
)
from tdleaf.models.tables.head import tapered_score

Weights: TypeAlias = Record
MAX_EVALUATION = 20_000


def weights_record(layout: np.dtype, step: np.dtype, piece_squares: int) -> np.dtype:
    """Sized for the largest model, so that one compiled search serves them all."""
    return record(
        bias=(np.int16, MAX_WIDTH),
        outputs=(np.int16, MAX_BUCKETS * 2 * MAX_WIDTH),
        inputs=(np.int16, MAX_BUCKETS * piece_squares * MAX_WIDTH),
        attack_inputs=(np.int16, math.prod(FACT_SHAPE) * MAX_ATTACK_WIDTH),
        attack_outputs=(np.int16, MAX_BUCKETS * MAX_ATTACK_WIDTH),
        attack_accumulator=(np.int16, MAX_ATTACK_WIDTH),
        facts=FACTS,
        offsets=(np.int16, MAX_BUCKETS),
        layout=layout,
        stride=np.uint16,  # the width, rounded up to whole vectors
        evaluator_size=np.int64,  # 0 if the model has no evaluator of the user's
        evaluate=(np.int64, 2),  # a `Pointer`
        evaluated=step,  # the position that it is given
        evaluator=(np.float32, MAX_EVALUATOR_WEIGHTS),
        padded=True,
    )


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
    perspective = perspective_of(weights, position, side)
    for unit in range(0, weights.stride, SHORTS):
        store(accumulator, unit, load(weights.bias, unit))
    for word in range(board_words()):
        pieces = occupied_in(position, word)
        while pieces:
            square, pieces = pop_lowest(pieces)
            row = _row(weights, perspective, piece_square_on(position, 64 * word + square))
            for unit in range(0, weights.stride, SHORTS):
                store(accumulator, unit, load(accumulator, unit) + load(weights.inputs, row + unit))


@kernel
def update_accumulator(
    weights: Weights,
    before: Position,
    move: int,
    arrival: int,
    perspective: int,
    parent: np.ndarray,
    accumulator: np.ndarray,
) -> None:
    """For a move of one piece, to the piece-square `arrival`, that keeps the perspective."""
    inputs, (mover, captured) = weights.inputs, vacated(before, move)
    left, arrived = _row(weights, perspective, mover), _row(weights, perspective, arrival)
    taken = _row(weights, perspective, max(captured, 0))
    for unit in range(0, weights.stride, SHORTS):
        vector = load(parent, unit) + load(inputs, arrived + unit) - load(inputs, left + unit)
        if captured != NO_PIECE:
            vector -= load(inputs, taken + unit)
        store(accumulator, unit, vector)


@kernel
def copy_accumulator(weights: Weights, parent: np.ndarray, accumulator: np.ndarray) -> None:
    for unit in range(0, weights.stride, SHORTS):
        store(accumulator, unit, load(parent, unit))


@kernel
def output_score(weights: Weights, position: Position, own: np.ndarray, other: np.ndarray) -> int:
    """Centipawns for the side to move, whose accumulator is `own`."""
    pieces = 0
    for word in range(board_words()):
        pieces += popcount(occupied_in(position, word))
    bucket = output_bucket(weights.layout, pieces)
    if weights.layout.is_nnue:
        terms = nnue_terms(weights.outputs, weights.stride, bucket, own, other)
        if weights.layout.attack_width:
            terms += _attack_terms(weights, position, bucket)
        score = centipawns(terms)
    else:
        score = tapered_score(weights.layout, position, own, other) if weights.stride else 0
    if weights.evaluator_size:
        score += _evaluator_score(weights, position)
    return max(-MAX_EVALUATION, min(score + weights.offsets[bucket], MAX_EVALUATION))


@subroutine
def _attack_terms(weights: Weights, position: Position, bucket: int) -> int:
    width, accumulator = weights.layout.attack_width + 0, weights.attack_accumulator
    pack(position, weights.evaluated)
    find_facts(weights.evaluated, weights.facts)
    sum_rows(weights.facts, weights.attack_inputs, width, accumulator)
    return total(weighted_squares(accumulator, width, weights.attack_outputs, bucket * width))


@subroutine
def _evaluator_score(weights: Weights, position: Position) -> int:
    pack(position, weights.evaluated)
    evaluate = Pointer(weights.evaluate[0], weights.evaluate[1])
    output = evaluator_output(
        evaluate, weights.evaluated, weights.evaluator[: weights.evaluator_size]
    )
    return round(max(-MAX_EVALUATION, min(output * CENTIPAWNS, MAX_EVALUATION)))


@kernel
def _row(weights: Weights, perspective: int, piece_square: int) -> int:
    return input_row(weights.layout, perspective, piece_square) * weights.stride
