"""How much of a folder's events MLflow has. Only the sync process writes it."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from tdleaf.storage.files import write_text
from tdleaf.tracking.redaction import without_secrets

_FILE_NAME = "tracking.json"


class Cursor(BaseModel):
    version: int = 1
    uri: str | None = None  # without any secret
    store_created: int | None = None  # tells the store from a new one at the same address
    run_id: str | None = None
    offset: int = 0
    status: str = "RUNNING"  # by the events up to the offset
    uploads: dict[str, str] = {}  # the files still to upload, each with its name in MLflow
    description: str = ""  # as last sent, which tells it from one that the user has written
    is_deleted: bool = False  # the user has deleted the run, so nothing is sent
    problem: str = ""  # why the last attempt failed, if it did


def read_cursor(folder: Path) -> Cursor:
    try:
        return Cursor.model_validate_json((folder / _FILE_NAME).read_bytes())
    except (OSError, ValidationError):
        return Cursor()


def write_cursor(folder: Path, cursor: Cursor) -> None:
    cursor.uri = cursor.uri and without_secrets(cursor.uri)
    write_text(folder / _FILE_NAME, cursor.model_dump_json(indent=2) + "\n")
