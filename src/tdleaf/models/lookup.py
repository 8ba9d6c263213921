"""Finding a model from whatever a user calls it."""

import os
import pkgutil
from pathlib import Path

from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.models.file import FILE_NAME, read_model_file
from tdleaf.models.interface import Model
from tdleaf.models.uris import is_mlflow_uri

SHIPPED = Path(__file__).with_name("shipped.safetensors")
_SHIPPED = {"shipped": SHIPPED, "shipped-xiangqi": SHIPPED.with_name("shipped_xiangqi.safetensors")}


def model_path(source: str | os.PathLike[str] | None) -> Path:
    """The file that holds a model. A user's own model called `shipped` comes before ours."""
    if source is None:
        return SHIPPED
    path = Path(source).expanduser()
    if path.is_dir():
        path /= FILE_NAME
    return path if path.is_file() else _SHIPPED.get(os.fspath(source).lower(), path)


def shipped_name(source: str) -> str | None:
    """If it means a model that ships with tdleaf."""
    return next((name for name, path in _SHIPPED.items() if path == model_path(source)), None)


def read_model(source: str | os.PathLike[str] | None = None, needs_code: bool = True) -> Model:
    """From a model file, a run folder, an MLflow URI, tables as JSON, `material` or `shipped`."""
    model = _read(source)
    try:
        if needs_code:
            model.architecture.plugin()
    except InputError as error:
        raise InputError(f"{source}: its {_code_of(model)} {error}") from None
    return model


def _code_of(model: Model) -> str:
    return "evaluator" if model.game == "chess" else "game"


def _read(source: str | os.PathLike[str] | None) -> Model:
    if is_mlflow_uri(source):  # by name, since tracking lies above the models
        return pkgutil.resolve_name("tdleaf.tracking.download:download_model")(source)
    if isinstance(source, str) and source.lower() == "material":
        return load_game("chess").baseline()
    path = model_path(source)
    if path.suffix.lower() == ".json":  # by name, since only chess has them
        return pkgutil.resolve_name("tdleaf.models.tables.json_file:read_tables")(path)
    return read_model_file(path)
