"""All that the learner, the training loop and checkpoints know of a model."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tdleaf.models.patches import Patches
from tdleaf.plugins.allowed import admit
from tdleaf.plugins.plugin import Plugin

Tensors: TypeAlias = dict[str, np.ndarray]


@dataclass(frozen=True)
class TensorSpec:
    dimensions: tuple[int, ...]
    scale: float  # integer steps per unit of the learner's floats
    limit: int  # of the integers' magnitude
    decays: bool = False  # weight decay applies to it
    may_saturate: bool = False  # many weights at the limit are no sign of divergence

    @property
    def size(self) -> int:
        return math.prod(self.dimensions)


class Factor(NamedTuple):
    """Groups of weights that also take a step together, as if they shared a hidden part."""

    tensor: str | None  # None for all of them, as one flat vector
    view: tuple[int, int, int]  # of the tensor, as [group, member, column]
    share: float  # of the rate
    # [member]: the first and the end of its columns that move, and their start in the group's step.
    spans: np.ndarray

    @classmethod
    def of(cls, tensor: str | None, view: tuple[int, int, int], share: float) -> "Factor":
        """One in which every member moves all its columns."""
        _, members, columns = view
        return cls(tensor, view, share, np.tile([0, columns, 0], (members, 1)))

    @property
    def step_size(self) -> int:
        first, end, start = self.spans.T
        return int(max(start + end - first))


class ValueFunction(Protocol):
    """J(leaf, w) in floats, for the first player, and its gradient.

    Both passes are compiled. Weights and gradients are flat vectors, with the tensors in order.
    """

    def forward(
        self, workspace: Any, weights: np.ndarray, steps: np.ndarray, values: np.ndarray
    ) -> None:
        """Fill `values` for the steps of one episode."""

    def backward(
        self,
        workspace: Any,
        weights: np.ndarray,
        steps: np.ndarray,
        values: np.ndarray,
        errors: np.ndarray,
        gradient: np.ndarray,
    ) -> None:
        """Add Σ errors[t] ∇J(leaf t) to `gradient`, straight after `forward`."""

    def workspace(self, steps: int) -> Any:
        """What `forward` needs, with room for what it leaves for `backward`."""

    def is_dead(self, workspace: Any, steps: int) -> bool:
        """After `forward`: whether the value no longer depends on the position."""


class Architecture(BaseModel):
    """A kind of model and its sizes. Its fields are the `shape` in a model file."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    game: str = Field(max_length=300)

    @property
    @abstractmethod
    def tensors(self) -> dict[str, TensorSpec]:
        """The limits are such that no legal position can overflow an accumulator."""

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The `model` settings that give it."""

    @property
    def is_costly(self) -> bool:
        """Whether an evaluation takes longer than to fetch one from a large cache."""
        return False

    def weight_name(self, tensor: str, index: tuple[int, ...]) -> str:
        """What it stands for, in words."""
        return f"{tensor} {list(index)}"

    def plugin(self) -> Plugin | None:
        """The user's code that it needs. It is an error if the user has not named that code."""
        return None

    def __getstate__(self) -> dict[str, Any]:
        """The user's code goes with the weights to the actors."""
        return super().__getstate__() | {"plugin": self.plugin()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state["plugin"]:
            admit(state["plugin"])

    @property
    @abstractmethod
    def stored_names(self) -> list[str]:
        """Of a model's tensors."""

    @abstractmethod
    def check(self, tensors: Mapping[str, np.ndarray]) -> None: ...


class DenseArchitecture(Architecture):
    """Its model stores every weight, and the optimiser steps them all."""

    @abstractmethod
    def initialise(self, weights: Tensors, rng: np.random.Generator) -> None:
        """Fill float weights with small noise, which has no knowledge of the game in it."""

    @abstractmethod
    def factors(self) -> dict[str, Factor]:
        """The groups that Adam steps in."""

    @abstractmethod
    def value_function(self, unit_value: float) -> ValueFunction:
        """With a lead of one unit, such as a pawn, squashed to `unit_value`."""

    @property
    def stored_names(self) -> list[str]:
        return list(self.tensors)

    def check(self, tensors: Mapping[str, np.ndarray]) -> None:
        specs = self.tensors
        if tensors.keys() != specs.keys():
            raise ValueError(f"it has the tensors {sorted(tensors)}, not {sorted(specs)}")
        for name, spec in specs.items():
            tensor = tensors[name]
            if tensor.dtype != np.int16 or tensor.shape != spec.dimensions:
                raise ValueError(f"its {name} are not int16 of shape {spec.dimensions}")
            if tensor.min() < -spec.limit or tensor.max() > spec.limit:
                raise ValueError(f"its {name} go beyond ±{spec.limit}")


class SparseArchitecture(Architecture):
    """One huge table, of which a position sums a few weights.

    A model stores those that are not 0, as `indices` in rising order and their `values`.
    """

    most_active: int = Field(ge=1, le=1024)  # weights in one position

    @abstractmethod
    def selector(self) -> Callable[[np.ndarray, np.ndarray, np.ndarray], None]:
        """Compiled. For some steps, it fills a row of indices for each, and their counts."""

    @property
    def stored_names(self) -> list[str]:
        return ["indices", "values"]

    def check(self, tensors: Mapping[str, np.ndarray]) -> None:
        if isinstance(tensors, Patches):  # the learner has made them
            return
        if sorted(tensors) != self.stored_names:
            raise ValueError(f"it has the tensors {sorted(tensors)}, not {self.stored_names}")
        (spec,), indices, values = self.tensors.values(), tensors["indices"], tensors["values"]
        if (indices.dtype, values.dtype) != (np.int32, np.int16) or not (
            indices.shape == values.shape == (indices.size,)
        ):
            raise ValueError("its indices and values are not int32 and int16, of one length")
        ends_fit = not len(indices) or (indices[0] >= 0 and indices[-1] < spec.size)
        if not (ends_fit and np.all(indices[1:] > indices[:-1])):
            raise ValueError(f"its indices do not rise from 0 to below {spec.size:,}")


@dataclass(frozen=True, eq=False)
class Model:
    """Quantised weights. They are checked when it is made, since compiled code trusts them."""

    architecture: Architecture
    tensors: Mapping[str, np.ndarray]
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.architecture.check(self.tensors)

    @property
    def game(self) -> str:
        return self.architecture.game

    @property
    def sha256(self) -> str:
        weights = b"".join(self.tensors[name].tobytes() for name in self.architecture.stored_names)
        return hashlib.sha256(weights).hexdigest()
