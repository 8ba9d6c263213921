"""The shapes of a stock game's models."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from pydantic import Field

from tdleaf.games.interface import load_game
from tdleaf.games.stock.rules import MOST_NET_FEATURES
from tdleaf.models.interface import (
    Architecture,
    DenseArchitecture,
    Factor,
    SparseArchitecture,
    Tensors,
    TensorSpec,
    ValueFunction,
)
from tdleaf.models.sizes import ACTIVATION_SCALE, CENTIPAWNS, MAX_WIDTH, OUTPUT_SCALE, WIDTH_STEP
from tdleaf.plugins.plugin import Plugin

MOST_TABLE_FEATURES = 2**28
MOST_HEADS = 5
_STARTING_OFFSETS = (0, -1, 1, -2, 2)  # larger wins and losses are rarer
_INPUT_BLOCKS = 4  # so that threads can share the optimiser's step


class _OfStockGame(Architecture):
    points: float = Field(gt=0, le=1e12)

    def plugin(self) -> Plugin | None:
        return load_game(self.game).plugin


class FeatureNet(_OfStockGame, DenseArchitecture):
    """One hidden layer, with a row of `inputs` for each feature.

    If a game is won by 1, 2 or 3 points, the net has heads as TD-Gammon had: one for the win, and
    two for each further point, won or lost. The value is their sum, each squashed by tanh. In any
    other game, one head gives the value in units of `points`.
    """

    kind: Literal["net"]
    features: int = Field(ge=1, le=MOST_NET_FEATURES)
    most_active: int = Field(ge=1, le=1024)
    width: int = Field(ge=WIDTH_STEP, le=MAX_WIDTH, multiple_of=WIDTH_STEP)
    is_squashed: bool

    @property
    def heads(self) -> int:
        return min(2 * int(self.points) - 1, MOST_HEADS) if self.is_squashed else 1

    @property
    def tensors(self) -> dict[str, TensorSpec]:
        limit = 32767 // (self.most_active + 1)
        return {
            "inputs": TensorSpec((self.features, self.width), ACTIVATION_SCALE, limit, decays=True),
            "bias": TensorSpec((self.width,), ACTIVATION_SCALE, limit, may_saturate=True),
            "outputs": TensorSpec(
                (self.heads, self.width), OUTPUT_SCALE, 1023, decays=True, may_saturate=True
            ),
            "offsets": TensorSpec((self.heads,), CENTIPAWNS, 32767, may_saturate=True),
        }

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": self.kind, "width": self.width}

    def initialise(self, weights: Tensors, rng: np.random.Generator) -> None:
        limit = self.tensors["inputs"].limit / ACTIVATION_SCALE
        spread = 0.3 / np.sqrt(self.most_active)
        weights["inputs"][:] = rng.normal(0, spread, weights["inputs"].shape).clip(-limit, limit)
        weights["bias"][:] = min(0.25, limit)
        weights["outputs"][:] = rng.normal(0, 0.5 / np.sqrt(self.width), weights["outputs"].shape)
        weights["offsets"][:] = _STARTING_OFFSETS[: self.heads]

    def factors(self) -> dict[str, Factor]:
        """Each weight steps alone."""
        return {
            name: Factor.of(name, (blocks, 1, spec.size // blocks), 1)
            for name, spec in self.tensors.items()
            for blocks in [_INPUT_BLOCKS if name == "inputs" else 1]
        }

    def value_function(self, unit_value: float) -> ValueFunction:
        from tdleaf.models.stock.value_function import NetValues  # Numba is slow to import

        return NetValues(load_game(self.game).engine.bound, self)

    def weight_name(self, tensor: str, index: tuple[int, ...]) -> str:
        names = {
            "inputs": "feature {}, to unit {}",
            "bias": "bias of unit {}",
            "outputs": "head {}, from unit {}",
            "offsets": "bias of head {}",
        }
        return names[tensor].format(*index)

    def __str__(self) -> str:
        return f"net {self.width} wide, over {self.features:,} features"


class FeatureTable(_OfStockGame, SparseArchitecture):
    """The value is the sum of one weight for each feature, as in an n-tuple network."""

    kind: Literal["linear"]
    features: int = Field(ge=1, le=MOST_TABLE_FEATURES)

    @property
    def tensors(self) -> dict[str, TensorSpec]:
        """Each weight can reach eight times an even share of `points`."""
        return {"table": TensorSpec((self.features,), 4096 * self.most_active / self.points, 32767)}

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": self.kind}

    def selector(self) -> Callable[[np.ndarray, np.ndarray, np.ndarray], None]:
        from tdleaf.models.stock.value_function import select_features

        return load_game(self.game).engine.bound(select_features)

    def weight_name(self, tensor: str, index: tuple[int, ...]) -> str:
        return f"feature {index[0]}"

    def __str__(self) -> str:
        return f"table of {self.features:,} weights"
