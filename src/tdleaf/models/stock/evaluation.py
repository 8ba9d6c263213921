"""A stock game's models in integers, for the search."""

import math
from typing import TypeAlias

import numpy as np

from tdleaf.games.stock.hooks import active_features
from tdleaf.games.stock.rules import MOST_NET_FEATURES, Sizes, State
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.intrinsics import prefetch_at
from tdleaf.jit.records import Record, record
from tdleaf.jit.simd import (
    SHORTS,
    half_clipped_square,
    load,
    multiply_pairs,
    store,
    total,
    zero_ints,
)
from tdleaf.models.interface import Model
from tdleaf.models.patches import patches_of
from tdleaf.models.sizes import ACTIVATION_SCALE, CENTIPAWNS, MAX_WIDTH, OUTPUT_SCALE
from tdleaf.models.stock.architecture import MOST_HEADS, FeatureNet

Weights: TypeAlias = Record
SLOTS = 4  # positions whose features are held at once
_SCALE = ACTIVATION_SCALE**2 * OUTPUT_SCALE / 2


def weights_record(sizes: Sizes) -> np.dtype:
    """With room for either kind. Memory that is never written costs nothing."""
    rows = sizes.features if sizes.features <= MOST_NET_FEATURES else 1
    return record(
        bias=(np.int16, MAX_WIDTH),
        activations=(np.int16, MAX_WIDTH),
        outputs=(np.int16, MOST_HEADS * MAX_WIDTH),
        inputs=(np.int16, rows * MAX_WIDTH),
        offsets=(np.int16, MOST_HEADS),
        active=(np.int32, (SLOTS, sizes.most_active)),
        counts=(np.int64, SLOTS),
        width=np.int64,  # 0 for a table
        heads=np.int64,
        is_squashed=np.bool_,
        unit=np.float64,  # of an output that is not squashed
        patch_count=np.int64,  # that the table has had
        last_patch=np.int64,
        table=(np.int16, sizes.features),
        padded=True,
    )


def set_weights(weights: Weights, model: Model) -> None:
    architecture = model.architecture
    if isinstance(architecture, FeatureNet):
        weights.width, weights.heads = architecture.width, architecture.heads
        weights.is_squashed, weights.unit = architecture.is_squashed, architecture.points
        for name, tensor in model.tensors.items():
            weights[name][: tensor.size] = tensor.ravel()
        return
    weights.width, weights.is_squashed = 0, False
    weights.unit = 1 / architecture.tensors["table"].scale
    patches, had = patches_of(model), int(weights.patch_count)
    if had and not (had <= len(patches) and patches[had - 1].token == weights.last_patch):
        weights.table[:], had = 0, 0
    for patch in patches[had:]:
        _apply(weights.table, patch.indices, patch.values)
    weights.patch_count, weights.last_patch = len(patches), patches[-1].token


@compiled
def _apply(table: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    for place, index in enumerate(indices):
        table[index] = values[place]


@kernel
def look_at(weights: Weights, slot: int, state: State) -> None:
    """A table is far larger than the cache, so its weights are sent for before they are needed."""
    weights.counts[slot] = count = active_features(state, weights.active[slot])
    for place in range(0 if weights.width else count):
        prefetch_at(weights.table, weights.active[slot, place])


@kernel
def expected_points(weights: Weights, slot: int) -> float:
    """Of the position in that slot, for the player who moves next."""
    output = raw_output(weights, slot)
    if not weights.is_squashed:
        return output
    value = squashed(output)
    for head in range(1, weights.heads):
        value += 0.5 * squashed(_head(weights, head))
    return value


@kernel
def raw_output(weights: Weights, slot: int) -> float:
    """The first head's, before it is squashed."""
    active, count = weights.active[slot], weights.counts[slot]
    if weights.width == 0:
        summed = 0
        for place in range(count):
            summed += weights.table[active[place]]
        return summed * weights.unit
    for unit in range(0, weights.width, SHORTS):
        sums = load(weights.bias, unit)
        for place in range(count):
            sums += load(weights.inputs, active[place] * weights.width + unit)
        store(weights.activations, unit, half_clipped_square(sums))
    return _head(weights, 0) * (1.0 if weights.is_squashed else weights.unit)


@kernel
def squashed(output: float) -> float:
    """tanh, by way of exp, which is several times as quick."""
    return 1 - 2 / (1 + math.exp(2 * output))


@kernel
def _head(weights: Weights, head: int) -> float:
    products, first = zero_ints(), head * weights.width
    for unit in range(0, weights.width, SHORTS):
        products += multiply_pairs(
            load(weights.activations, unit), load(weights.outputs, first + unit)
        )
    return total(products) / _SCALE + weights.offsets[head] / CENTIPAWNS
