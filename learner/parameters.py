"""A model's weights as floats: one flat vector, and a view of it for each tensor."""

from typing import NamedTuple

import numpy as np

from engine.jit import aligned_zeros, kernel
from engine.model import Model, Shape, by_piece
from engine.pieces import PIECES
from learner.sharing import FILES, RANKS, REACH, watched_spans


class Parameters(NamedTuple):
    """Weights, or their gradient. A spline's `bias` and `outputs` are empty."""

    flat: np.ndarray
    inputs: np.ndarray
    bias: np.ndarray
    outputs: np.ndarray
    offsets: np.ndarray


def zeros(shape: Shape) -> Parameters:
    flat = aligned_zeros(sum(spec.size for spec in shape.tensors.values()), np.float32)
    views, start = {"bias": flat[:0], "outputs": flat[:0].reshape(0, 2, shape.width)}, 0
    for name, spec in shape.tensors.items():
        views[name] = flat[start : start + spec.size].reshape(spec.dimensions)
        start += spec.size
    return Parameters(flat, **views)


def random_model(shape: Shape, seed: int) -> Model:
    """Small noise, with no knowledge of chess in it."""
    random, weights = np.random.default_rng(seed), zeros(shape)
    if shape.is_net:
        _fill_net(weights, shape, random)
    else:
        by_piece(weights.inputs)[:, 0] = random.normal(0, 0.01, (6, 64, shape.width))
    return to_model(weights, shape)


def _fill_net(weights: Parameters, shape: Shape, random: np.random.Generator) -> None:
    """Buckets start alike, and so do a team's units, so that what one learns suits the others."""
    teams = shape.width // FILES
    inputs = weights.inputs.reshape(PIECES, RANKS, FILES, shape.king_buckets, shape.width)
    inputs[:] = random.normal(0, 0.009, (PIECES, RANKS, FILES, 1, shape.width))
    patterns = random.normal(0, 0.12, (PIECES, 1, 1, (2 * REACH + 1) * teams))
    for file, (first, end, start) in enumerate(watched_spans(shape)):
        inputs[:, :, file, :, first:end] += patterns[..., start : start + end - first]
    weights.bias[:] = 0.25
    weights.outputs[:, 0] = np.tile(random.normal(0, 0.8 / np.sqrt(shape.width), teams), FILES)
    weights.outputs[:, 1] = -weights.outputs[:, 0]


def from_model(model: Model) -> Parameters:
    weights = zeros(model.shape)
    for name, spec in model.shape.tensors.items():
        getattr(weights, name)[:] = model.tensors[name] / spec.scale
    return weights


def to_model(weights: Parameters, shape: Shape) -> Model:
    tensors = {
        name: np.rint(getattr(weights, name) * spec.scale).astype(np.int16)
        for name, spec in shape.tensors.items()
    }
    return Model(shape, tensors)


@kernel
def add_scaled(target: np.ndarray, source: np.ndarray, scale: float | np.float32) -> None:
    factor = np.float32(scale)
    for index in range(len(target)):
        target[index] += factor * source[index]
