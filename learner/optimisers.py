"""From gradients to new weights. A gradient points the way to go, so steps add it."""

import math
from typing import NamedTuple

import numpy as np

from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.records import Record, aligned_zeros, record
from tdleaf.jit.simd import add_scaled
from tdleaf.learner.blocks import Blocks, cut_into_blocks, moment_shapes
from tdleaf.models.interface import DenseArchitecture, Tensors

_BETA1, _BETA2, _EPSILON = np.float32(0.9), np.float32(0.999), np.float32(1e-8)
_ONE = np.float32(1)
_TINY = np.float32(1e-30)  # keeps an idle weight's moments from denormal numbers, which are slow

# One step of the optimiser.
UPDATE = record(
    number=np.int64,  # from 1
    first=np.int64,  # of its games, in the round's list of them
    end=np.int64,
    positions=np.int64,
    rate=np.float64,
    shrink=np.float32,  # weight decay multiplies by this
    keep=np.float32,  # the share of the running average that stays
)


class Optimiser(NamedTuple):
    """Adam, or plain SGD if it has no moments. All its vectors are flat."""

    weights: np.ndarray
    average: np.ndarray
    moments: np.ndarray
    layout: Blocks


def new_optimiser(
    architecture: DenseArchitecture, weights: np.ndarray, average: np.ndarray, is_adam: bool
) -> tuple[Optimiser, Tensors]:
    """With its moments by name, for checkpoints."""
    factors = architecture.factors() if is_adam else {}
    shapes = moment_shapes(factors)
    sizes = [math.prod(shape) for shape in shapes.values()]
    moments = aligned_zeros(sum(sizes), np.float32)
    parts = zip(shapes.items(), np.split(moments, np.cumsum(sizes, dtype=int)), strict=False)
    named = {f"adam.{name}": part.reshape(shape) for (name, shape), part in parts}
    return Optimiser(weights, average, moments, cut_into_blocks(architecture, factors)), named


@compiled
def step_block(optimiser: Optimiser, block: Record, gradients: np.ndarray, update: Record) -> None:
    """Move one block of the weights along the sum of `gradients`, and clear that part of them."""
    start, end = block.start, block.end
    weights, gradient = optimiser.weights[start:end], gradients[0][start:end]
    for shard in range(1, len(gradients)):  # always in this order, so that they round alike
        _move_into(gradient, gradients[shard][start:end])
    if len(optimiser.moments):
        for group in optimiser.layout.groups[block.first_group : block.end_group]:
            _adam_step(optimiser, group, gradients[0], update, np.zeros(group.size, np.float32))
    else:
        add_scaled(weights, gradient, update.rate)
    gradient[:] = 0
    shrink = update.shrink if block.decays else _ONE
    _decay_clip_and_average(weights, optimiser.average[start:end], shrink, block.limit, update.keep)


@kernel
def _move_into(total: np.ndarray, part: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += part[i]
        part[i] = 0


@kernel
def _adam_step(
    optimiser: Optimiser, group: Record, gradient: np.ndarray, update: Record, steps: np.ndarray
) -> None:
    """Moves all the members of a group alike, by their summed gradient. `steps` starts at 0."""
    spans, moments = optimiser.layout.spans[group.first_span :], optimiser.moments
    per_position = 1 / max(update.positions, 1)
    for member in range(group.members):
        first, end, start = spans[member, 0], spans[member, 1], spans[member, 2]
        row = group.start + member * group.columns
        add_scaled(steps[start : start + end - first], gradient[row + first :], per_position)
    _slopes_to_steps(steps, moments[group.mean :], moments[group.square :])
    number = np.float64(update.number)
    unbiased = math.sqrt(1 - _BETA2**number) / (1 - _BETA1**number)  # moments start at 0
    rate = update.rate * group.share * unbiased
    for member in range(group.members):
        first, end, start = spans[member, 0], spans[member, 1], spans[member, 2]
        row = group.start + member * group.columns
        add_scaled(optimiser.weights[row + first : row + end], steps[start:], rate)


@kernel
def _slopes_to_steps(slopes: np.ndarray, mean: np.ndarray, square: np.ndarray) -> None:
    for i in range(len(slopes)):
        slope = slopes[i]
        mean[i] = _BETA1 * mean[i] + (_ONE - _BETA1) * slope + _TINY
        square[i] = _BETA2 * square[i] + (_ONE - _BETA2) * slope * slope + _TINY
        slopes[i] = mean[i] / (np.sqrt(square[i]) + _EPSILON)


@kernel
def _decay_clip_and_average(
    weights: np.ndarray,
    average: np.ndarray,
    shrink: np.float32,
    limit: np.float32,
    keep: np.float32,
) -> None:
    for i in range(len(weights)):
        weight = weights[i] * shrink
        weight = limit if weight > limit else -limit if weight < -limit else weight  # keeps NaN
        weights[i], average[i] = weight, weight + keep * (average[i] - weight)
