"""The NNUE's output layer: squared clipped ReLU (SCReLU), then a weighted sum.

The search runs it in integers, and the learner in floats.
"""

from typing import Any

import numpy as np

from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import divide
from tdleaf.jit.simd import SHORTS, half_clipped_square, load, multiply_pairs, total, zero_ints
from tdleaf.models.sizes import ACTIVATION_SCALE, CENTIPAWNS, OUTPUT_SCALE

_SCALE = ACTIVATION_SCALE**2 * OUTPUT_SCALE // 2
_ZERO, _ONE = np.float32(0), np.float32(1)
_LEAST_ACTIVE = 0.001  # the share of activations that are not clipped; 0.1 or more is usual


@kernel
def weighted_squares(accumulator: np.ndarray, width: int, outputs: np.ndarray, first: int) -> Any:
    """A vector of terms of the output, whose weights start at `outputs[first]`."""
    products = zero_ints()
    for unit in range(0, width, SHORTS):
        products += multiply_pairs(
            half_clipped_square(load(accumulator, unit)), load(outputs, first + unit)
        )
    return products


@kernel
def centipawns(terms: int) -> int:
    return divide(terms * CENTIPAWNS, _SCALE)


@kernel
def nnue_terms(
    outputs: np.ndarray, width: int, bucket: int, own: np.ndarray, other: np.ndarray
) -> int:
    first = bucket * 2 * width
    return total(
        weighted_squares(own, width, outputs, first)
        + weighted_squares(other, width, outputs, first + width)
    )


@kernel
def screlu_sum(accumulator: np.ndarray, outputs: np.ndarray) -> np.float32:
    output = _ZERO
    for unit in range(len(accumulator)):
        clipped = min(max(accumulator[unit], _ZERO), _ONE)
        output += clipped * clipped * outputs[unit]
    return output


@kernel
def screlu_backward(
    accumulator: np.ndarray, outputs: np.ndarray, slope: np.float32, gradient: np.ndarray
) -> None:
    """Add to the outputs' gradient, and overwrite the accumulator with the gradient at it."""
    for unit in range(len(accumulator)):
        clipped, weight = min(max(accumulator[unit], _ZERO), _ONE), outputs[unit]
        gradient[unit] += slope * clipped * clipped
        accumulator[unit] = (slope + slope) * weight * (clipped if clipped < _ONE else _ZERO)


def are_dead(accumulators: np.ndarray) -> bool:
    return bool(np.mean((accumulators > 0) & (accumulators < 1)) < _LEAST_ACTIVE)
