"""J(leaf, w): the evaluation in floats, for White and squashed to (-1, 1), and its gradient."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from tdleaf.games.hooks import FIRST_PLAYER, Step
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.intrinsics import popcount
from tdleaf.jit.records import aligned_zeros, new
from tdleaf.models.board_engine import BoardEngine
from tdleaf.models.board_hooks import (
    Layout,
    add_evaluator_gradient,
    board_words,
    check_evaluator_gradient,
    evaluator_output,
    find_facts,
    leaf_occupied_in,
    output_bucket,
)
from tdleaf.models.evaluator.calls import NO_EVALUATOR, Evaluator, evaluator_of
from tdleaf.models.leaf_accumulators import Layers, accumulate, backpropagate
from tdleaf.models.nnue.attack_head import FACTS, Facts, add_to_rows, sum_rows
from tdleaf.models.nnue.head import are_dead, screlu_backward, screlu_sum
from tdleaf.models.piece_square import PieceSquareArchitecture
from tdleaf.models.sizes import CENTIPAWNS
from tdleaf.models.tables.head import leaf_knot


class Workspace(NamedTuple):
    layout: Layout
    gain: float
    accumulators: np.ndarray  # [side, step, unit]
    facts: np.ndarray  # [step]
    attack_accumulators: np.ndarray  # [step, unit]
    ends: tuple[int, ...]  # of the `Layers`, in a flat vector
    evaluator: Evaluator


@compiled
def forward(
    workspace: Workspace, weights: np.ndarray, steps: np.ndarray, values: np.ndarray
) -> None:
    _forward(workspace, _layers(workspace, weights), steps, values)


@compiled
def backward(
    workspace: Workspace,
    weights: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    gradient: np.ndarray,
) -> None:
    layers, slopes = _layers(workspace, weights), _layers(workspace, gradient)
    _backward(workspace, layers, steps, values, errors, slopes)


@compiled
def _layers(workspace: Workspace, flat: np.ndarray) -> Layers:
    inputs, bias, outputs, offsets, attack_inputs, attack_outputs, end = workspace.ends
    width = max(workspace.layout.width, 1)
    return Layers(
        flat[:inputs].reshape(-1, width),
        flat[inputs:bias],
        flat[bias:outputs].reshape(-1, 2, width),
        flat[outputs:offsets],
        flat[offsets:attack_inputs],
        flat[attack_inputs:attack_outputs].reshape(-1, max(workspace.layout.attack_width, 1)),
        flat[attack_outputs:end],
    )


@kernel
def _forward(workspace: Workspace, weights: Layers, steps: np.ndarray, values: np.ndarray) -> None:
    """J = tanh(gain × output). A terminal leaf is worth its result."""
    layout, gain, accumulators, facts, attack_accumulators, _, evaluator = workspace
    for side in range(2 if layout.width else 0):
        accumulate(layout, weights, steps, side, accumulators[side])
    for t in range(len(steps)):
        step = steps[t]
        own, other = accumulators[step.side, t], accumulators[step.side ^ 1, t]
        if step.terminal:
            values[t] = np.sign(step.score)
        else:
            output = _output(layout, weights, step, own, other)
            if layout.attack_width:
                output += _attack_output(layout, weights, step, facts[t], attack_accumulators[t])
            if len(weights.evaluator):
                output += evaluator_output(evaluator.evaluate, step, weights.evaluator)
            values[t] = math.tanh(gain * output) * _sign_for_white(step)


@kernel
def _backward(
    workspace: Workspace,
    weights: Layers,
    steps: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    gradient: Layers,
) -> None:
    """A terminal leaf has no gradient."""
    layout, gain, accumulators, facts, attack_accumulators, _, (_, add_gradient) = workspace
    for t in range(len(steps)):
        step = steps[t]
        own, other = accumulators[step.side, t], accumulators[step.side ^ 1, t]
        slope = (
            errors[t] * gain * (1 - values[t] ** 2) * _sign_for_white(step) * (not step.terminal)
        )
        _output_slopes(layout, weights, step, own, other, np.float32(slope), gradient)
        if layout.attack_width and slope:
            units, bucket = attack_accumulators[t], _bucket(layout, step)
            outputs = weights.attack_outputs[bucket]
            screlu_backward(units, outputs, np.float32(slope), gradient.attack_outputs[bucket])
            add_to_rows(facts[t], units, len(units), gradient.attack_inputs)
        if len(weights.evaluator) and slope:
            add_evaluator_gradient(add_gradient, step, weights.evaluator, slope, gradient.evaluator)
    check_evaluator_gradient(add_gradient, steps, weights.evaluator, gradient.evaluator)
    for side in range(2 if layout.width else 0):
        backpropagate(layout, gradient, steps, side, accumulators[side])


class LeafValues:
    """The `ValueFunction` of all models over pieces and squares."""

    def __init__(
        self, engine: BoardEngine, architecture: PieceSquareArchitecture, pawn_value: float
    ) -> None:
        self.forward, self.backward = engine.bound(forward), engine.bound(backward)
        self._layout, self._width = new(engine.layout), architecture.width
        architecture.fill_layout(self._layout)
        self._gain = math.atanh(pawn_value) * CENTIPAWNS / 100
        sizes = {name: spec.size for name, spec in architecture.tensors.items()}
        self._ends = tuple(itertools.accumulate(sizes.get(name, 0) for name in Layers._fields))
        plugin = architecture.plugin()
        self._evaluator = evaluator_of(plugin) if plugin else NO_EVALUATOR

    def workspace(self, steps: int) -> Workspace:
        return Workspace(
            self._layout,
            self._gain,
            _floats(2, steps, self._width),
            np.zeros(steps, FACTS),
            _floats(steps, int(self._layout.attack_width)),
            self._ends,
            self._evaluator,
        )

    def is_dead(self, workspace: Workspace, steps: int) -> bool:
        return bool(self._layout.is_nnue) and are_dead(workspace.accumulators[:, :steps])


def _floats(*shape: int) -> np.ndarray:
    return aligned_zeros(math.prod(shape), np.float32).reshape(shape)


@kernel
def _output(
    layout: Layout, weights: Layers, step: Step, own: np.ndarray, other: np.ndarray
) -> float:
    bucket = _bucket(layout, step)
    if layout.is_nnue:
        head = screlu_sum(own, weights.outputs[bucket, 0]) + screlu_sum(
            other, weights.outputs[bucket, 1]
        )
    elif layout.width:
        knot, share = leaf_knot(layout, step)
        head = (1 - share) * (own[knot] - other[knot]) + share * (own[knot + 1] - other[knot + 1])
    else:
        head = np.float32(0)
    return head + weights.offsets[bucket]


@kernel
def _attack_output(
    layout: Layout, weights: Layers, step: Step, facts: Facts, accumulator: np.ndarray
) -> float:
    find_facts(step, facts)
    sum_rows(facts, weights.attack_inputs, len(accumulator), accumulator)
    return float(screlu_sum(accumulator, weights.attack_outputs[_bucket(layout, step)]))


@kernel
def _output_slopes(
    layout: Layout,
    weights: Layers,
    step: Step,
    own: np.ndarray,
    other: np.ndarray,
    slope: np.float32,
    gradient: Layers,
) -> None:
    """Add to the head's gradient, and overwrite each accumulator with the slope at it."""
    bucket = _bucket(layout, step)
    gradient.offsets[bucket] += slope
    if layout.is_nnue:
        screlu_backward(own, weights.outputs[bucket, 0], slope, gradient.outputs[bucket, 0])
        screlu_backward(other, weights.outputs[bucket, 1], slope, gradient.outputs[bucket, 1])
    elif layout.width:
        knot, share = leaf_knot(layout, step)
        own[:] = 0
        own[knot], own[knot + 1] = slope * (1 - share), slope * share
        for unit in range(len(own)):
            other[unit] = -own[unit]


@kernel
def _bucket(layout: Layout, step: Step) -> int:
    pieces = 0
    for word in range(board_words()):
        pieces += popcount(leaf_occupied_in(step, word))
    return output_bucket(layout, pieces)


@kernel
def _sign_for_white(step: Step) -> int:
    return 1 if step.side == FIRST_PLAYER else -1
