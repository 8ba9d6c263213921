"""Reading the model that a `runs:/` or `models:/` URI names, without importing MLflow here."""

import functools
import re
import tempfile
from pathlib import Path

from tdleaf.errors import InputError, TdleafError
from tdleaf.models.file import read_model_file
from tdleaf.models.interface import Model
from tdleaf.tracking.programs import run_program
from tdleaf.tracking.redaction import without_secrets_within
from tdleaf.tracking.store import existing_store_uri

_FORMS = "runs:/RUN_ID/model, models:/NAME/VERSION or models:/NAME@ALIAS"
_WELL_FORMED = re.compile(r"runs:/\w+/.+|models:/([^/]+[/@][^/]+|m-\w+)/?", re.I)


def download_model(uri: str) -> Model:
    """Only the weights are fetched, so nothing in the store is ever run."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            if not _WELL_FORMED.fullmatch(uri):
                raise InputError(f"write it as {_FORMS}")
            existing_store_uri()
            file = Path(run_program("download_main", uri, folder))
        except TdleafError as error:
            raise type(error)(f"{without_secrets_within(uri)}: {error}") from None
        try:
            return read_model_file(file)
        except InputError as error:
            raise InputError(str(error).replace(str(file), uri)) from None


# A run, or a whole sweep, asks once: that takes seconds, and an alias may move meanwhile.
starting_model = functools.cache(download_model)
