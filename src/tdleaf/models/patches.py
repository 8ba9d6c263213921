"""A sparse model as a chain of changes, so that an actor need only be sent what is new to it."""

import functools
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from tdleaf.models.interface import Model


class Patch(NamedTuple):
    token: int  # that no other patch has
    indices: np.ndarray
    values: np.ndarray  # that those weights take


def new_patch(indices: np.ndarray, values: np.ndarray) -> Patch:
    return Patch(secrets.randbits(63), indices, values)


class Patches(Mapping[str, np.ndarray]):
    """The tensors that the patches come to, from a table of zeros. They are merged when read."""

    def __init__(self, size: int, patches: tuple[Patch, ...]) -> None:
        self.size, self.patches = size, patches

    def __getitem__(self, name: str) -> np.ndarray:
        return self._merged[name]

    def __iter__(self) -> Iterator[str]:
        return iter(("indices", "values"))

    def __len__(self) -> int:
        return 2

    @functools.cached_property
    def _merged(self) -> dict[str, np.ndarray]:
        table = np.zeros(self.size, np.int16)
        for patch in self.patches:
            table[patch.indices] = patch.values
        indices = np.flatnonzero(table != 0)
        return {"indices": indices.astype(np.int32), "values": table[indices]}


def patches_of(model: "Model") -> tuple[Patch, ...]:
    """None, for a model that is not sparse."""
    if isinstance(model.tensors, Patches):
        return model.tensors.patches
    tensors = model.tensors
    return (new_patch(tensors["indices"], tensors["values"]),) if "indices" in tensors else ()


def without_patches(model: "Model") -> tuple["Model", tuple[Patch, ...]]:
    patches = patches_of(model)
    return _holding(model, ()) if patches else model, patches


def with_patches(model: "Model", patches: tuple[Patch, ...]) -> "Model":
    return _holding(model, patches) if patches else model


def _holding(model: "Model", patches: tuple[Patch, ...]) -> "Model":
    size = sum(spec.size for spec in model.architecture.tensors.values())
    return replace(model, tensors=Patches(size, patches))
