"""From a gradient to new weights. The gradient points uphill for the value, so steps add it."""

import numpy as np

from engine.jit import aligned_zeros, compiled
from engine.model import PIECE_SQUARES, Shape, Tensors
from engine.pieces import PIECES
from learner.parameters import Parameters

_BETA1, _BETA2, _EPSILON = np.float32(0.9), np.float32(0.999), np.float32(1e-8)
_TINY = np.float32(1e-30)


class Sgd:
    """w ← w + α Σ (G[t] - J[t]) ∇J[t]."""

    def step(
        self, weights: Parameters, gradient: Parameters, rate: float, positions: int, number: int
    ) -> None:
        weights.flat[:] += np.float32(rate) * gradient.flat

    def state(self) -> Tensors:
        return {}


class Adam:
    """Adam, with extra steps that whole groups of weights take together.

    All the squares of a piece share one such step, so that a knight lost on one square teaches what
    a knight is worth on every square. It is as if each weight were its own plus a shared one.
    """

    def __init__(self, shape: Shape) -> None:
        size = sum(spec.size for spec in shape.tensors.values())
        # Each is a tensor of the parameters, viewed as [group, member, column].
        self._groups = {"weight": ("flat", (1, 1, size))}
        self._groups["piece"] = ("inputs", (PIECES, 64 * shape.king_buckets, shape.width))
        if shape.king_buckets > 1:
            self._groups["square"] = ("inputs", (PIECE_SQUARES, shape.king_buckets, shape.width))
        if shape.output_buckets > 1:
            self._groups["output"] = ("outputs", (1, shape.output_buckets, 2 * shape.width))
        self._moments = {
            name: aligned_zeros(2 * groups * columns, np.float32).reshape(2, groups, columns)
            for name, (_, (groups, _, columns)) in self._groups.items()
        }

    def step(
        self, weights: Parameters, gradient: Parameters, rate: float, positions: int, number: int
    ) -> None:
        unbiased_rate = np.float32(rate * (1 - _BETA2**number) ** 0.5 / (1 - _BETA1**number))
        scale = np.float32(1 / max(positions, 1))
        for name, (tensor, view) in self._groups.items():
            grouped = (
                getattr(weights, tensor).reshape(view),
                getattr(gradient, tensor).reshape(view),
            )
            _adam_step(*grouped, self._moments[name], unbiased_rate, scale)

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
    """Moves all the members of a group alike, by their summed gradient. Uses no other memory."""
    groups, members, columns = weights.shape
    block = np.empty(min(columns, 1024), np.float32)
    for group in range(groups):
        for start in range(0, columns, len(block)):
            end = min(start + len(block), columns)
            steps, mean, square = (
                block[: end - start],
                moments[0, group, start:end],
                moments[1, group, start:end],
            )
            steps[:] = 0
            for member in range(members):
                slopes = gradient[group, member, start:end]
                for i in range(len(steps)):
                    steps[i] += slopes[i]
            for i in range(len(steps)):
                # _TINY keeps an idle weight's moments from denormal numbers, which are slow.
                slope = scale * steps[i]
                mean[i] = _BETA1 * mean[i] + (np.float32(1) - _BETA1) * slope + _TINY
                square[i] = _BETA2 * square[i] + (np.float32(1) - _BETA2) * slope * slope + _TINY
                steps[i] = rate * mean[i] / (np.sqrt(square[i]) + _EPSILON)
            for member in range(members):
                moved = weights[group, member, start:end]
                for i in range(len(steps)):
                    moved[i] += steps[i]
