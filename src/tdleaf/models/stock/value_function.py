"""J(leaf, w) for a stock game's net, in floats, and its gradient."""

from typing import NamedTuple

import numpy as np

from tdleaf.games.stock.hooks import active_features
from tdleaf.jit.binding import Binding
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.records import aligned_zeros
from tdleaf.jit.simd import add_scaled
from tdleaf.models.nnue.head import are_dead, screlu_sum
from tdleaf.models.stock.architecture import FeatureNet
from tdleaf.models.stock.evaluation import squashed

_ZERO, _ONE = np.float32(0), np.float32(1)


class Workspace(NamedTuple):
    active: np.ndarray  # [step, place]
    counts: np.ndarray
    accumulators: np.ndarray  # [step, unit]
    slopes: np.ndarray  # [step, head]: of J, by each head's output
    scratch: np.ndarray  # [unit]
    is_squashed: bool
    points: float


class Layers(NamedTuple):
    inputs: np.ndarray
    bias: np.ndarray
    outputs: np.ndarray
    offsets: np.ndarray


@compiled
def select_features(steps: np.ndarray, active: np.ndarray, counts: np.ndarray) -> None:
    """A leaf that ends the game has none."""
    for t in range(len(steps)):
        counts[t] = 0 if steps[t].terminal else active_features(steps[t].state, active[t])


@compiled
def forward(
    workspace: Workspace, weights: np.ndarray, steps: np.ndarray, values: np.ndarray
) -> None:
    select_features(steps, workspace.active, workspace.counts)
    _forward(workspace, _layers(workspace, weights, len(weights)), steps, values)


@compiled
def backward(
    workspace: Workspace,
    weights: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    gradient: np.ndarray,
) -> None:
    size = len(weights)
    layers, slopes = _layers(workspace, weights, size), _layers(workspace, gradient, size)
    _backward(workspace, layers, errors[: len(steps)], slopes)


@compiled
def _layers(workspace: Workspace, flat: np.ndarray, size: int) -> Layers:
    width, heads = len(workspace.scratch), workspace.slopes.shape[1]
    offsets = size - heads
    outputs = offsets - heads * width
    return Layers(
        flat[: outputs - width].reshape(-1, width),
        flat[outputs - width : outputs],
        flat[outputs:offsets].reshape(heads, width),
        flat[offsets:size],
    )


@kernel
def _forward(workspace: Workspace, weights: Layers, steps: np.ndarray, values: np.ndarray) -> None:
    for t in range(len(steps)):
        sums, step = workspace.accumulators[t], steps[t]
        for unit in range(len(sums)):
            sums[unit] = weights.bias[unit]
        for place in range(workspace.counts[t]):
            add_scaled(sums, weights.inputs[workspace.active[t, place]], 1)
        sign, values[t] = (1 - 2 * step.side) * (not step.terminal), step.gain
        for head in range(len(weights.offsets)):
            output = screlu_sum(sums, weights.outputs[head]) + weights.offsets[head]
            if workspace.is_squashed:
                share, value = sign * (0.5 if head else 1.0), squashed(output)
                values[t] += share * value
                workspace.slopes[t, head] = share * (1 - value**2)
            else:
                values[t] += sign * workspace.points * output
                workspace.slopes[t, head] = sign * workspace.points


@kernel
def _backward(workspace: Workspace, weights: Layers, errors: np.ndarray, gradient: Layers) -> None:
    at_units = workspace.scratch
    for t in range(len(errors)):
        sums = workspace.accumulators[t]
        at_units[:] = 0
        for head in range(len(weights.offsets)):
            slope = np.float32(errors[t] * workspace.slopes[t, head])
            gradient.offsets[head] += slope
            _through_head(sums, weights.outputs[head], slope, gradient.outputs[head], at_units)
        add_scaled(gradient.bias, at_units, 1)
        for place in range(workspace.counts[t]):
            add_scaled(gradient.inputs[workspace.active[t, place]], at_units, 1)


@kernel
def _through_head(
    sums: np.ndarray,
    outputs: np.ndarray,
    slope: np.float32,
    gradient: np.ndarray,
    at_units: np.ndarray,
) -> None:
    for unit in range(len(sums)):
        clipped = min(max(sums[unit], _ZERO), _ONE)
        gradient[unit] += slope * clipped * clipped
        at_units[unit] += (slope + slope) * outputs[unit] * (clipped if clipped < _ONE else _ZERO)


class NetValues:
    def __init__(self, bound: Binding, architecture: FeatureNet) -> None:
        self.forward, self.backward = bound(forward), bound(backward)
        self._architecture = architecture

    def workspace(self, steps: int) -> Workspace:
        net = self._architecture
        return Workspace(
            np.zeros((steps, net.most_active), np.int32),
            np.zeros(steps, np.int32),
            aligned_zeros(steps * net.width, np.float32).reshape(steps, net.width),
            np.zeros((steps, net.heads)),
            aligned_zeros(net.width, np.float32),
            net.is_squashed,
            float(net.points),
        )

    def is_dead(self, workspace: Workspace, steps: int) -> bool:
        return are_dead(workspace.accumulators[:steps])
