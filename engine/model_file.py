"""Saving models, and finding one from whatever a user calls it."""

import os
from pathlib import Path

from engine import storage
from engine.errors import InputError
from engine.model import Model, Shape, material_model
from engine.tables import read_tables
from engine.validation import explained

FORMAT, VERSION = "tdleaf model", 1
FILE_NAME = "model.safetensors"
SHIPPED = Path(__file__).with_name("shipped.safetensors")
_LIMIT_MB = 16


def save_model(model: Model, path: Path) -> None:
    header = {"shape": model.shape.model_dump(), "origin": model.origin}
    storage.save(path, FORMAT, VERSION, header, model.tensors)


def model_path(source: str | os.PathLike[str] | None) -> Path:
    """The file that holds a model. A user's own model called `shipped` comes before ours."""
    if source is None:
        return SHIPPED
    path = Path(source).expanduser()
    if path.is_dir():
        path /= FILE_NAME
    return SHIPPED if os.fspath(source).lower() == "shipped" and not path.is_file() else path


def read_model(source: str | os.PathLike[str] | None = None) -> Model:
    """From a model file, a run folder, tables as JSON, `material` or `shipped`, the default."""
    if isinstance(source, str) and source.lower() == "material":
        return material_model()
    path = model_path(source)
    if path.suffix.lower() == ".json":
        return read_tables(path)
    header, tensors = storage.load(path, FORMAT, VERSION, _LIMIT_MB)
    with explained(path):
        shape = Shape.model_validate(header.get("shape"))
    try:
        return Model(shape, tensors, dict(header.get("origin", {})))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
