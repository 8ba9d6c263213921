"""Finding a model from whatever a user calls it."""

import os
import pkgutil
from pathlib import Path

from tdleaf.errors import InputError
from tdleaf.models.file import FILE_NAME, read_model_file
from tdleaf.models.interface import Model
from tdleaf.models.tables.architecture import material_model
from tdleaf.models.tables.json_file import read_tables
from tdleaf.models.uris import is_mlflow_uri

SHIPPED = Path(__file__).with_name("shipped.safetensors")


def model_path(source: str | os.PathLike[str] | None) -> Path:
    """The file that holds a model. A user's own model called `shipped` comes before ours."""
    if source is None:
        return SHIPPED
    path = Path(source).expanduser()
    if path.is_dir():
        path /= FILE_NAME
    return SHIPPED if os.fspath(source).lower() == "shipped" and not path.is_file() else path


def read_model(source: str | os.PathLike[str] | None = None, needs_code: bool = True) -> Model:
    """From a model file, a run folder, an MLflow URI, tables as JSON, `material` or `shipped`."""
    model = _read(source)
    try:
        if needs_code:
            model.architecture.plugin()
    except InputError as error:
        raise InputError(f"{source}: its evaluator {error}") from None
    return model


def _read(source: str | os.PathLike[str] | None) -> Model:
    if is_mlflow_uri(source):  # by name, since tracking lies above the models
        return pkgutil.resolve_name("tdleaf.tracking.download:download_model")(source)
    if isinstance(source, str) and source.lower() == "material":
        return material_model()
    path = model_path(source)
    return read_tables(path) if path.suffix.lower() == ".json" else read_model_file(path)
