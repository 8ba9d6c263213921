"""Opening an MLflow store and its experiments."""

import functools
from pathlib import Path

import platformdirs
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.store.db.utils import _initialize_tables
from sqlalchemy import create_engine

from engine.files import replacing
from tracking.store import sqlite_file, sqlite_uri

# Without it, the UI opens the experiment on its view for language models.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}


@functools.cache
def client_for(uri: str) -> MlflowClient:
    file = sqlite_file(uri)
    if file and not file.exists():
        _create_database(file)
    return MlflowClient(uri)


def experiment_id(uri: str, name: str) -> str:
    """Made if need be. MLflow keeps a deleted experiment's name taken, so that one is restored."""
    client, file = client_for(uri), sqlite_file(uri)
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        artifacts = (file.parent / "mlartifacts").as_uri() if file else None
        return client.create_experiment(name, artifacts, _EXPERIMENT_TAGS)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def _create_database(file: Path) -> None:
    """Whole or not at all: MLflow cannot open a database whose making was cut short."""
    with FileLock(platformdirs.user_cache_path("tdleaf") / "new-store.lock"):
        if not file.exists():
            with replacing(file) as partial:
                partial.write_bytes(b"")
                engine = create_engine(sqlite_uri(partial))
                _initialize_tables(engine)
                engine.dispose()
