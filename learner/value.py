"""J(leaf, w): the evaluation in floats, for White and squashed to (-1, 1), and its gradient."""

import math

import numpy as np

from engine.features import Layout, knot_below, output_bucket, phase_of
from engine.intrinsics import popcount
from engine.jit import kernel
from engine.model import FULL_PHASE
from engine.pieces import BISHOP, KNIGHT, QUEEN, ROOK, WHITE
from engine.trajectory import Step, filled_squares, squares_of_kind
from learner.parameters import Parameters
from learner.sums import spread_to_inputs, sum_inputs

_ZERO, _ONE = np.float32(0), np.float32(1)


@kernel
def forward(
    layout: Layout,
    weights: Parameters,
    gain: float,
    steps: np.ndarray,
    sums: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill `values` with J = tanh(gain × output), and `sums` with what `backward` needs."""
    for side in range(2):
        sum_inputs(layout, weights, steps, side, sums[side])
    for t in range(len(steps)):
        step = steps[t]
        own, other = sums[step.side, t], sums[step.side ^ 1, t]
        if step.settled:
            values[t] = np.sign(step.score)
        else:
            output = _output(layout, weights, step, own, other)
            values[t] = math.tanh(gain * output) * _sign_for_white(step)


@kernel
def backward(
    layout: Layout,
    weights: Parameters,
    gain: float,
    steps: np.ndarray,
    sums: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    gradient: Parameters,
) -> None:
    """Add Σ errors[t] ∇J(leaf t) to `gradient`, after `forward`. A settled leaf has no gradient."""
    for t in range(len(steps)):
        step = steps[t]
        own, other = sums[step.side, t], sums[step.side ^ 1, t]
        slope = errors[t] * gain * (1 - values[t] ** 2) * _sign_for_white(step) * (not step.settled)
        _output_slopes(layout, weights, step, own, other, np.float32(slope), gradient)
    for side in range(2):
        spread_to_inputs(layout, gradient, steps, side, sums[side])


@kernel
def _output(
    layout: Layout, weights: Parameters, step: Step, own: np.ndarray, other: np.ndarray
) -> float:
    bucket = output_bucket(layout, popcount(filled_squares(step)))
    if layout.is_net:
        head = _activate(own, weights.outputs[bucket, 0]) + _activate(
            other, weights.outputs[bucket, 1]
        )
    else:
        knot, share = _knot_and_share(layout, step)
        head = (1 - share) * (own[knot] - other[knot]) + share * (own[knot + 1] - other[knot + 1])
    return head + weights.offsets[bucket]


@kernel
def _output_slopes(
    layout: Layout,
    weights: Parameters,
    step: Step,
    own: np.ndarray,
    other: np.ndarray,
    slope: np.float32,
    gradient: Parameters,
) -> None:
    """Add to the head's gradient, and overwrite each sum with the slope at it."""
    bucket = output_bucket(layout, popcount(filled_squares(step)))
    gradient.offsets[bucket] += slope
    if layout.is_net:
        _activation_slopes(own, weights.outputs[bucket, 0], slope, gradient.outputs[bucket, 0])
        _activation_slopes(other, weights.outputs[bucket, 1], slope, gradient.outputs[bucket, 1])
    else:
        knot, share = _knot_and_share(layout, step)
        own[:] = 0
        own[knot], own[knot + 1] = slope * (1 - share), slope * share
        for unit in range(len(own)):
            other[unit] = -own[unit]


@kernel
def _activate(sums: np.ndarray, outputs: np.ndarray) -> np.float32:
    total = _ZERO
    for unit in range(len(sums)):
        clipped = min(max(sums[unit], _ZERO), _ONE)
        total += clipped * clipped * outputs[unit]
    return total


@kernel
def _activation_slopes(
    sums: np.ndarray, outputs: np.ndarray, slope: np.float32, gradient: np.ndarray
) -> None:
    for unit in range(len(sums)):
        clipped, weight = min(max(sums[unit], _ZERO), _ONE), outputs[unit]
        gradient[unit] += slope * clipped * clipped
        sums[unit] = (slope + slope) * weight * (clipped if clipped < _ONE else _ZERO)


@kernel
def _knot_and_share(layout: Layout, step: Step) -> tuple[int, float]:
    minors = popcount(squares_of_kind(step, KNIGHT) | squares_of_kind(step, BISHOP))
    rooks, queens = popcount(squares_of_kind(step, ROOK)), popcount(squares_of_kind(step, QUEEN))
    knot, share = knot_below(layout, phase_of(minors, rooks, queens))
    return knot, share / FULL_PHASE


@kernel
def _sign_for_white(step: Step) -> int:
    return 1 if step.side == WHITE else -1
