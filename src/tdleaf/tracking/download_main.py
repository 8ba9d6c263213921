"""A program that downloads the model file that an MLflow URI names, and prints its path."""

import sys
from contextlib import suppress
from pathlib import Path

from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from tdleaf.errors import InputError
from tdleaf.models.file import FILE_NAME
from tdleaf.tracking.client import client_for
from tdleaf.tracking.programs import answer_with
from tdleaf.tracking.store import store_uri

_IN_MODEL = f"data/{FILE_NAME}"  # where `mlflow.pyfunc.save_model` puts it
_USERS_FAULTS = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


def download(uri: str, folder: str) -> str:
    client_for(store_uri())  # it corrects the paths of a store that was moved
    scheme, _, path = uri.partition(":/")
    first, _, rest = path.rstrip("/").partition("/")
    if scheme.lower() == "models":
        return _first_file(f"models:/{path.rstrip('/')}", [_IN_MODEL], folder)
    if rest == "model":  # an older release logged only the file
        return _first_file(f"runs:/{first}", [f"model/{_IN_MODEL}", FILE_NAME], folder)
    name = rest if rest.endswith(".safetensors") else f"{rest}/{_IN_MODEL}"
    return _first_file(f"runs:/{first}", [name], folder)


def _first_file(root: str, names: list[str], folder: str) -> str:
    try:
        artifacts = get_artifact_repository(root)
    except MlflowException as error:
        if error.error_code in _USERS_FAULTS:
            raise InputError(error.message) from None
        raise
    for name in names:
        with suppress(MlflowException, FileNotFoundError):
            if Path(file := artifacts.download_artifacts(name, folder)).is_file():
                return file
    raise InputError(
        "no tdleaf model could be downloaded from there. A run's is logged when the run ends."
    )


if __name__ == "__main__":
    answer_with(lambda: download(*sys.argv[1:]))
