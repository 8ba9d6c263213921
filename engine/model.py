"""A model: the integer weights of an evaluator, and what their numbers mean.

Both evaluators sum one row of `inputs` for each piece on the board, once from each side's view.
They differ in the head that turns the two sums into a score:

- `net`: squared clipped ReLU, then a weighted sum chosen by the number of pieces.
- `spline`: each column is a knot of a curve over game phase. `linear` has two knots.
"""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from engine.pieces import PIECES

Kind: TypeAlias = Literal["net", "linear", "spline"]
KingBuckets: TypeAlias = Literal[1, 2, 4, 8]
Tensors: TypeAlias = dict[str, np.ndarray]

PIECE_SQUARES = PIECES * 64
WIDTH_STEP = 32  # a net is a whole number of vectors wide
MAX_WIDTH = 1024
MAX_BUCKETS = 8

FULL_PHASE = 24
MAX_KNOTS = FULL_PHASE + 1  # one for each phase

CENTIPAWNS = 400  # per unit of an evaluator's output
ACTIVATION_SCALE = 255
OUTPUT_SCALE = 512
USUAL_VALUES = (100, 300, 300, 500, 900, 0)


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    kind: Kind
    width: int = Field(ge=2, le=MAX_WIDTH)  # hidden units per side, or knots
    king_buckets: KingBuckets = 1
    output_buckets: int = Field(1, ge=1, le=MAX_BUCKETS)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.is_net and self.width % WIDTH_STEP:
            raise ValueError(f"a net's width is a multiple of {WIDTH_STEP}")
        most_knots = 2 if self.kind == "linear" else MAX_KNOTS
        has_buckets = self.king_buckets > 1 or self.output_buckets > 1
        if not self.is_net and (self.width > most_knots or has_buckets):
            raise ValueError(f"a {self.kind} model has at most {most_knots} knots and no buckets")
        return self

    @property
    def is_net(self) -> bool:
        return self.kind == "net"

    @property
    def tensors(self) -> dict[str, "TensorSpec"]:
        """The limits are such that no legal position can overflow a sum."""
        if not self.is_net:
            return {
                "inputs": TensorSpec((PIECE_SQUARES, self.width), CENTIPAWNS, 32767 // 16),
                "offsets": TensorSpec((1,), CENTIPAWNS, 32767 // 16),
            }
        rows = PIECE_SQUARES * self.king_buckets
        return {
            "inputs": TensorSpec((rows, self.width), ACTIVATION_SCALE, 32767 // 33),
            "bias": TensorSpec((self.width,), ACTIVATION_SCALE, 32767 // 33),
            "outputs": TensorSpec((self.output_buckets, 2, self.width), OUTPUT_SCALE, 511),
            "offsets": TensorSpec((self.output_buckets,), CENTIPAWNS, 32767 // 16),
        }

    def __str__(self) -> str:
        if not self.is_net:
            return f"{self.kind} with {self.width} knots"
        return (
            f"net {self.width} wide, king buckets {self.king_buckets}, "
            f"output buckets {self.output_buckets}"
        )


@dataclass(frozen=True)
class TensorSpec:
    dimensions: tuple[int, ...]
    scale: int  # integer steps per unit of the learner's floats
    limit: int  # of the integers' magnitude

    @property
    def size(self) -> int:
        return math.prod(self.dimensions)


@dataclass(frozen=True, eq=False)
class Model:
    """Checked when it is made, since compiled code trusts it."""

    shape: Shape
    tensors: Tensors
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        specs = self.shape.tensors
        if self.tensors.keys() != specs.keys():
            raise ValueError(f"it has the tensors {sorted(self.tensors)}, not {sorted(specs)}")
        for name, spec in specs.items():
            tensor = self.tensors[name]
            if tensor.dtype != np.int16 or tensor.shape != spec.dimensions:
                raise ValueError(f"its {name} are not int16 of shape {spec.dimensions}")
            if tensor.min() < -spec.limit or tensor.max() > spec.limit:
                raise ValueError(f"its {name} go beyond ±{spec.limit}")
        if not self.shape.is_net and by_piece(self.tensors["inputs"])[:, 1].any():
            raise ValueError("its rows for the opponent's pieces are not zero")

    @property
    def sha256(self) -> str:
        weights = b"".join(self.tensors[name].tobytes() for name in self.shape.tensors)
        return hashlib.sha256(weights).hexdigest()


def by_piece(inputs: np.ndarray) -> np.ndarray:
    """A spline's inputs as [kind, own or opponent's, square, knot]. Each side sums its own only."""
    return inputs.reshape(6, 2, 64, -1)


def spline_model(tables: np.ndarray, tempo: int = 0) -> Model:
    """From White's centipawns as [kind, square, knot], with the endgame's knot first."""
    knots = tables.shape[-1]
    inputs = np.zeros((PIECE_SQUARES, knots), np.int16)
    by_piece(inputs)[:, 0] = tables
    shape = Shape(kind="linear" if knots == 2 else "spline", width=knots)
    return Model(shape, {"inputs": inputs, "offsets": np.array([tempo], np.int16)})


def material_model(knots: int = 2) -> Model:
    return spline_model(np.broadcast_to(np.array(USUAL_VALUES)[:, None, None], (6, 64, knots)))
