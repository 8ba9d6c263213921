"""Opening an MLflow store and its experiments."""

import functools
import itertools
import os
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient

from tdleaf.storage.files import replacing
from tdleaf.system.user_folders import cache_folder
from tdleaf.tracking.database import (
    ARTIFACTS,
    EXPERIMENT_TAG,
    free_deleted_name,
    relocate_artifacts,
)
from tdleaf.tracking.store import sqlite_file, sqlite_uri


@functools.cache
def client_for(uri: str) -> MlflowClient:
    file = sqlite_file(uri)
    if file and not file.exists():
        _create_database(file)
    client = MlflowClient(uri)
    if file and os.access(file, os.W_OK):
        relocate_artifacts(file)
    return client


def experiment_id(uri: str, name: str) -> str:
    """Made if need be. A deleted one stays deleted, and on a server it keeps its name taken."""
    client, file = client_for(uri), sqlite_file(uri)
    if file:
        free_deleted_name(file, name)
    for number in itertools.count(1):
        numbered = name if number == 1 else f"{name}-{number}"
        experiment = client.get_experiment_by_name(numbered)
        if experiment is None:
            break
        if experiment.lifecycle_stage == "active":
            return experiment.experiment_id
    artifacts = (file.parent / ARTIFACTS).as_uri() if file else None
    return client.create_experiment(numbered, artifacts, dict([EXPERIMENT_TAG]))


def _create_database(file: Path) -> None:
    """Whole or not at all: MLflow cannot open a database whose making was cut short."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "new-store.lock"):
        if not file.exists():
            with replacing(file) as partial:
                partial.write_bytes(b"")
                MlflowClient(sqlite_uri(partial))
