"""An evaluator's weights, and the model that has nothing else."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from tdleaf.models.interface import Factor, Model, Tensors, TensorSpec
from tdleaf.models.piece_square import PieceSquareArchitecture
from tdleaf.models.sizes import CENTIPAWNS, EVALUATOR_SCALE, MAX_EVALUATOR_WEIGHTS
from tdleaf.plugins.allowed import Reference, find
from tdleaf.plugins.plugin import Plugin

_LIMIT = 32767 / EVALUATOR_SCALE


class EvaluatorAlone(PieceSquareArchitecture):
    """`model.kind = "none"`: no accumulators, and just a bonus for the side to move."""

    is_nnue = False

    width: Literal[0] = Field(0)

    @property
    def own_tensors(self) -> dict[str, TensorSpec]:
        return {"offsets": TensorSpec((1,), CENTIPAWNS, 32767 // 16)}

    @property
    def own_settings(self) -> dict[str, Any]:
        return {"kind": self.kind}

    def initialise(self, weights: Tensors, rng: np.random.Generator) -> None:
        pass

    def factors(self) -> dict[str, Factor]:
        return {"weight": Factor.of(None, (1, 1, 1 + self.evaluator_size), 1)}

    @property
    def own_description(self) -> str:
        return "no built-in model"


def with_evaluator(model: Model, evaluator: str, seed: int) -> Model:
    """`model`, and the starting weights of the evaluator that the setting names."""
    reference = Reference.parse(evaluator)
    if not reference or "evaluator" in model.tensors:
        return model
    weights = initial_weights(find(reference), seed)
    shape = {"evaluator": evaluator, "evaluator_size": len(weights)}
    tensors = {**model.tensors} | {"evaluator": np.rint(weights * EVALUATOR_SCALE).astype(np.int16)}
    return Model(model.architecture.model_copy(update=shape), tensors, model.origin)


def initial_weights(plugin: Plugin, seed: int) -> np.ndarray:
    function = plugin.function("initial_weights")
    with plugin.blamed():
        weights = np.asarray(function(np.random.default_rng([seed, 1])), np.float64)
    if weights.ndim != 1 or not 1 <= len(weights) <= MAX_EVALUATOR_WEIGHTS:
        raise plugin.fault(
            f"initial_weights returned the shape {weights.shape}, and not a flat array of 1 to "
            f"{MAX_EVALUATOR_WEIGHTS:,} numbers"
        )
    if not (fits := np.abs(weights) <= _LIMIT).all():
        raise plugin.fault(
            f"initial_weights returned {weights[fits.argmin()]}, but a weight lies within "
            f"±{_LIMIT:.4f}"
        )
    return weights
