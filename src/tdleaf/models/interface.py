"""All that the learner, the training loop and checkpoints know of a model."""

import hashlib
import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict

from tdleaf.plugins.plugin import Plugin

Tensors: TypeAlias = dict[str, np.ndarray]


@dataclass(frozen=True)
class TensorSpec:
    dimensions: tuple[int, ...]
    scale: int  # integer steps per unit of the learner's floats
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

    @property
    @abstractmethod
    def tensors(self) -> dict[str, TensorSpec]:
        """The limits are such that no legal position can overflow an accumulator."""

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The `model` settings that give it."""

    @abstractmethod
    def initialise(self, weights: Tensors, rng: np.random.Generator) -> None:
        """Fill float weights with small noise, which has no knowledge of the game in it."""

    @abstractmethod
    def factors(self) -> dict[str, Factor]:
        """The groups that Adam steps in."""

    @abstractmethod
    def value_function(self, unit_value: float) -> ValueFunction:
        """With a lead of one unit, such as a pawn, squashed to `unit_value`."""

    def plugin(self) -> Plugin | None:
        """The user's code that it needs. It is an error if the user has not named that code."""
        return None

    def check(self, tensors: Tensors) -> None:
        specs = self.tensors
        if tensors.keys() != specs.keys():
            raise ValueError(f"it has the tensors {sorted(tensors)}, not {sorted(specs)}")
        for name, spec in specs.items():
            tensor = tensors[name]
            if tensor.dtype != np.int16 or tensor.shape != spec.dimensions:
                raise ValueError(f"its {name} are not int16 of shape {spec.dimensions}")
            if tensor.min() < -spec.limit or tensor.max() > spec.limit:
                raise ValueError(f"its {name} go beyond ±{spec.limit}")


@dataclass(frozen=True, eq=False)
class Model:
    """Quantised weights. They are checked when it is made, since compiled code trusts them."""

    architecture: Architecture
    tensors: Tensors
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.architecture.check(self.tensors)

    @property
    def sha256(self) -> str:
        weights = b"".join(self.tensors[name].tobytes() for name in self.architecture.tensors)
        return hashlib.sha256(weights).hexdigest()
