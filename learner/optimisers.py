"""From a gradient to new weights. The gradient points the way to go, so steps add it."""

from typing import NamedTuple

import numpy as np

from engine.jit import aligned_zeros, compiled, kernel
from engine.model import PIECE_SQUARES, Shape, Tensors
from engine.pieces import PIECES
from learner.parameters import Parameters, add_scaled

_BETA1, _BETA2, _EPSILON = np.float32(0.9), np.float32(0.999), np.float32(1e-8)
_ONE = np.float32(1)
_TINY = np.float32(1e-30)  # keeps an idle weight's moments from denormal numbers, which are slow
_BLOCK = 1024  # columns at a time, which stay in the cache


class Sgd:
    """w ← w + α Σ (G[t] - J[t]) ∇J[t]."""

    def step(
        self, weights: Parameters, gradient: Parameters, rate: float, positions: int, number: int
    ) -> None:
        weights.flat[:] += np.float32(rate) * gradient.flat

    def state(self) -> Tensors:
        return {}


class _Sharing(NamedTuple):
    tensor: str
    view: tuple[int, int, int]  # [group, member, column]: a group's members move together
    share: float  # of the rate


class Adam:
    """Adam, with further steps that whole groups of weights take together.

    It is as if a weight were its own plus one for its piece, one for its rank and one for its file.
    So a knight lost on one square teaches what a knight is worth on every square.
    """

    def __init__(self, shape: Shape) -> None:
        size = sum(spec.size for spec in shape.tensors.values())
        buckets, width = shape.king_buckets, shape.width
        self._sharings = {
            "weight": _Sharing("flat", (1, 1, size), 0.25),
            "piece": _Sharing("inputs", (PIECES, 64 * buckets, width), 1),
            "rank": _Sharing("inputs", (PIECES * 8, 8 * buckets, width), 0.5),
            "file": _Sharing("inputs", (PIECES, 8, 8 * buckets * width), 0.5),
        }
        if buckets > 1:
            self._sharings["square"] = _Sharing("inputs", (PIECE_SQUARES, buckets, width), 0.25)
        if shape.is_net:
            self._sharings["output"] = _Sharing("outputs", (1, shape.output_buckets, 2 * width), 1)
        self._moments = {
            name: aligned_zeros(2 * groups * columns, np.float32).reshape(2, groups, columns)
            for name, (_, (groups, _, columns), _) in self._sharings.items()
        }

    def step(
        self, weights: Parameters, gradient: Parameters, rate: float, positions: int, number: int
    ) -> None:
        rate *= float((1 - _BETA2**number) ** 0.5 / (1 - _BETA1**number))  # moments start at 0
        for name, (tensor, view, share) in self._sharings.items():
            _adam_step(
                getattr(weights, tensor).reshape(view),
                getattr(gradient, tensor).reshape(view),
                self._moments[name],
                np.float32(rate * share),
                np.float32(1 / max(positions, 1)),
            )

    def state(self) -> Tensors:
        return {f"adam.{name}": moments for name, moments in self._moments.items()}


@compiled
def _adam_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    rate: np.float32,
    scale: np.float32,
) -> None:
    """Moves all the members of a group alike, by their summed gradient."""
    groups, members, columns = weights.shape
    block = np.empty(_BLOCK, np.float32)
    for group in range(groups):
        for start in range(0, columns, _BLOCK):
            end = min(start + _BLOCK, columns)
            steps = block[: end - start]
            steps[:] = 0
            for member in range(members):
                add_scaled(steps, gradient[group, member, start:end], scale)
            _slopes_to_steps(steps, moments[0, group, start:end], moments[1, group, start:end])
            for member in range(members):
                add_scaled(weights[group, member, start:end], steps, rate)


@kernel
def _slopes_to_steps(slopes: np.ndarray, mean: np.ndarray, square: np.ndarray) -> None:
    for i in range(len(slopes)):
        slope = slopes[i]
        mean[i] = _BETA1 * mean[i] + (_ONE - _BETA1) * slope + _TINY
        square[i] = _BETA2 * square[i] + (_ONE - _BETA2) * slope * slope + _TINY
        slopes[i] = mean[i] / (np.sqrt(square[i]) + _EPSILON)
