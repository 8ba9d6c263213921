"""A model's weights as floats, which is how they are learned."""

from typing import NamedTuple

import numpy as np

from tdleaf.jit.records import aligned_zeros
from tdleaf.models.interface import DenseArchitecture, Model, Tensors


class Parameters(NamedTuple):
    """Weights, or their gradient: one flat vector, and a view of it for each tensor."""

    flat: np.ndarray
    tensors: Tensors


def zeros(architecture: DenseArchitecture) -> Parameters:
    flat = aligned_zeros(sum(spec.size for spec in architecture.tensors.values()), np.float32)
    tensors, start = {}, 0
    for name, spec in architecture.tensors.items():
        tensors[name] = flat[start : start + spec.size].reshape(spec.dimensions)
        start += spec.size
    return Parameters(flat, tensors)


def random_model(architecture: DenseArchitecture, seed: int) -> Model:
    weights = zeros(architecture)
    architecture.initialise(weights.tensors, np.random.default_rng(seed))
    return quantise(weights, architecture)


def dequantise(model: Model) -> Parameters:
    assert isinstance(model.architecture, DenseArchitecture)
    weights = zeros(model.architecture)
    for name, spec in model.architecture.tensors.items():
        weights.tensors[name][:] = model.tensors[name] / spec.scale
    return weights


def quantise(weights: Parameters, architecture: DenseArchitecture) -> Model:
    tensors = {
        name: np.rint(weights.tensors[name] * spec.scale).astype(np.int16)
        for name, spec in architecture.tensors.items()
    }
    return Model(architecture, tensors)
