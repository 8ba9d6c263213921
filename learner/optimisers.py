"""From a gradient to new weights. The gradient points the way to go, so steps add it."""

import math

import numpy as np

from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.records import aligned_zeros
from tdleaf.jit.simd import add_scaled
from tdleaf.models.interface import Factor, Tensors
from tdleaf.models.parameters import Parameters

_BETA1, _BETA2, _EPSILON = np.float32(0.9), np.float32(0.999), np.float32(1e-8)
_ONE = np.float32(1)
_TINY = np.float32(1e-30)  # keeps an idle weight's moments from denormal numbers, which are slow


class Sgd:
    """w ← w + α Σ (G[t] - J[t]) ∇J[t]."""

    def step(
        self, weights: Parameters, gradient: Parameters, rate: float, positions: int, number: int
    ) -> None:
        weights.flat[:] += np.float32(rate) * gradient.flat

    def state(self) -> Tensors:
        return {}


class Adam:
    """Adam, with one step for each weight and one for each group of weights in a factor."""

    def __init__(self, factors: dict[str, Factor]) -> None:
        self._factors = factors
        self._moments = {name: _moments_for(factor) for name, factor in self._factors.items()}

    def step(
        self, weights: Parameters, gradient: Parameters, rate: float, positions: int, number: int
    ) -> None:
        rate *= float((1 - _BETA2**number) ** 0.5 / (1 - _BETA1**number))  # moments start at 0
        for name, (tensor, view, share, spans) in self._factors.items():
            _adam_step(
                (weights.tensors[tensor] if tensor else weights.flat).reshape(view),
                (gradient.tensors[tensor] if tensor else gradient.flat).reshape(view),
                spans,
                self._moments[name],
                np.float32(rate * share),
                np.float32(1 / max(positions, 1)),
            )

    def state(self) -> Tensors:
        return {f"adam.{name}": moments for name, moments in self._moments.items()}


def _moments_for(factor: Factor) -> np.ndarray:
    size = 2, factor.view[0], factor.step_size
    return aligned_zeros(math.prod(size), np.float32).reshape(size)


@compiled
def _adam_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    spans: np.ndarray,
    moments: np.ndarray,
    rate: np.float32,
    scale: np.float32,
) -> None:
    """Moves all the members of a group alike, by their summed gradient."""
    steps = np.empty(moments.shape[2], np.float32)
    for group in range(len(weights)):
        steps[:] = 0
        _gather(steps, gradient[group], spans, scale)
        _slopes_to_steps(steps, moments[0, group], moments[1, group])
        _scatter(steps, weights[group], spans, rate)


@kernel
def _gather(steps: np.ndarray, members: np.ndarray, spans: np.ndarray, scale: np.float32) -> None:
    for member in range(len(members)):
        first, end, start = spans[member, 0], spans[member, 1], spans[member, 2]
        add_scaled(steps[start : start + end - first], members[member][first:end], scale)


@kernel
def _scatter(steps: np.ndarray, members: np.ndarray, spans: np.ndarray, rate: np.float32) -> None:
    for member in range(len(members)):
        first, end, start = spans[member, 0], spans[member, 1], spans[member, 2]
        add_scaled(members[member][first:end], steps[start:], rate)


@kernel
def _slopes_to_steps(slopes: np.ndarray, mean: np.ndarray, square: np.ndarray) -> None:
    for i in range(len(slopes)):
        slope = slopes[i]
        mean[i] = _BETA1 * mean[i] + (_ONE - _BETA1) * slope + _TINY
        square[i] = _BETA2 * square[i] + (_ONE - _BETA2) * slope * slope + _TINY
        slopes[i] = mean[i] / (np.sqrt(square[i]) + _EPSILON)
