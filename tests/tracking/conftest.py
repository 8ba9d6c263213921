import os
import shutil

import pytest
from mlflow import MlflowClient

from tdleaf.tracking.client import client_for
from tdleaf.tracking.store import store_uri


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Made where the home cannot be written, from an address with an option."""
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("XDG_CACHE_HOME", os.devnull)
        patch.setenv("MLFLOW_TRACKING_URI", "sqlite:///store.db?timeout=30")
        client_for(store_uri())
    assert [path.name for path in folder.iterdir()] == ["store.db"]
    return folder / "store.db"


@pytest.fixture
def mlflow(empty_store, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    shutil.copy(empty_store, "mlflow.db")
    return MlflowClient(store_uri())
