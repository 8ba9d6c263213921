"""The model file."""

import pkgutil
from pathlib import Path
from typing import Any

from tdleaf.errors import InputError
from tdleaf.models.interface import Architecture, Model
from tdleaf.storage.container import Format
from tdleaf.validation import explained

FILE_NAME = "model.safetensors"
MODEL_FORMAT = Format("tdleaf model", limit_mb=1024)
# By name, so that nothing here depends on a game.
_ARCHITECTURES = {
    "net": "tdleaf.models.nnue.architecture:Nnue",
    "linear": "tdleaf.models.tables.architecture:Tables",
    "spline": "tdleaf.models.tables.architecture:Tables",
    "none": "tdleaf.models.evaluator.weights:EvaluatorAlone",
}
_STOCK_ARCHITECTURES = {
    "net": "tdleaf.models.stock.architecture:FeatureNet",
    "linear": "tdleaf.models.stock.architecture:FeatureTable",
}


def architecture_from(fields: Any) -> Architecture:
    kind = fields.get("kind") if isinstance(fields, dict) else None
    known = _STOCK_ARCHITECTURES if kind and "features" in fields else _ARCHITECTURES
    if not isinstance(kind, str) or kind not in known:
        raise ValueError(f"its kind is {kind!r:.40}, and not one of {', '.join(known)}")
    return pkgutil.resolve_name(known[kind]).model_validate(fields)


def save_model(model: Model, path: Path) -> None:
    header = {"shape": model.architecture.model_dump(), "origin": model.origin}
    MODEL_FORMAT.save(path, header, dict(model.tensors))


def read_model_file(path: Path) -> Model:
    header, tensors = MODEL_FORMAT.load(path)
    try:
        with explained(path):
            architecture = architecture_from(header.get("shape"))
        return Model(architecture, tensors, dict(header.get("origin", {})))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
