"""A run's model as an MLflow model, and MLflow's URIs as models."""

import gc
import os
import shutil
from pathlib import Path

import chess
import pandas as pd
import pytest
from mlflow import MlflowClient, pyfunc, register_model

import tdleaf
from tdleaf.config.build import build_config, settings_of
from tdleaf.config.privacy import public_settings
from tdleaf.config.sources import Source
from tdleaf.games.interface import load_game
from tdleaf.models.file import FILE_NAME, save_model
from tdleaf.models.lookup import read_model
from tdleaf.pyfunc import TablePlayer
from tdleaf.tracking.download_main import download
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.store import store_uri
from tests import helpers
from tests.helpers import LINEAR, noisy_model
from tests.tracking.folders import sync

FIRST, SECOND = noisy_model(LINEAR, seed=1), noisy_model(LINEAR, seed=2)
MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
MATED, STALEMATED = "R5k1/5ppp/8/8/8/8/8/4K3 b - - 0 1", "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"


@pytest.fixture
def store(mlflow, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store_uri())
    yield mlflow
    gc.collect()  # MLflow's download threads end only with the object that started them


def finish(model):
    Path("a").mkdir(exist_ok=True)
    save_model(model, Path("a", FILE_NAME))
    log = EventLog(Path("a").absolute())
    log.start("lab", "a", {})
    log.end("finished", [FILE_NAME])
    return f"runs:/{sync('a')}/model"


def weights_at(uri, tmp_path):
    return read_model(download(uri, str(tmp_path))).sha256


def test_mlflow_loads_the_model_and_it_answers_a_table(store):
    uri = finish(FIRST)
    table = pd.DataFrame({"position": [chess.STARTING_FEN, MATE_IN_ONE, MATED, STALEMATED]})
    model = pyfunc.load_model(uri)
    assert model.metadata.signature.outputs.input_names() == ["value", "move"]
    answers = model.predict(table.set_axis(list("abcd")), {"depth": 2})
    search = tdleaf.load_model("a").search(chess.Board(), depth=2)
    assert answers.to_dict("index") == {
        "a": {"value": search.score, "move": search.move.uci()},
        "b": {"value": 29_999, "move": "a1a8"},
        "c": {"value": -30_000, "move": "0000"},
        "d": {"value": 0, "move": "0000"},
    }
    assert {path.suffix for path in Path("mlartifacts").rglob("*.*")} == {
        ".safetensors",
        ".txt",
        ".yaml",
    }


def test_a_bad_position_or_limit_is_named():
    player = TablePlayer("material")
    with pytest.raises(tdleaf.InputError, match="row 1: FEN 'e4'"):
        player.predict(pd.DataFrame({"position": [MATED, "e4"]}))
    with pytest.raises(tdleaf.InputError, match="depth"):
        player.predict(pd.DataFrame({"position": [MATE_IN_ONE]}), {"depth": -1})


def test_a_resume_gives_the_run_a_new_model_and_leaves_a_registered_one(store, tmp_path):
    register_model(finish(FIRST), "best")
    store.set_registered_model_alias("best", "champion", "1")
    uri = finish(SECOND)
    EventLog(Path("a")).end("finished", [FILE_NAME])  # the same file is not logged again
    register_model(uri, "best")
    assert len(store.get_run(sync("a")).outputs.model_outputs) == 2
    uris = [uri, f"{uri}.safetensors", "models:/best/2", "models:/best/1", "models:/best@champion"]
    assert [weights_at(uri, tmp_path) for uri in uris] == 3 * [SECOND.sha256] + 2 * [FIRST.sha256]
    for unknown in ("runs:/0/model", f"{uri}2", "models:/best/3", "models:/best@no", "models:/a/1"):
        with pytest.raises(tdleaf.InputError):
            download(unknown, str(tmp_path))


def test_a_model_whose_upload_failed_is_completed_and_not_doubled(store, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "log_model_artifacts", lambda *_: 1 / 0)
        uri = finish(FIRST)
    assert weights_at(uri, tmp_path) == FIRST.sha256  # by its file, as an older release's run is
    (output,) = store.get_run(sync("a")).outputs.model_outputs
    assert weights_at(f"models:/{output.model_id}", tmp_path) == FIRST.sha256


@pytest.mark.parametrize(
    ("uri", "cause"), [("models:/best@champion", "no such store"), ("models:/best", "NAME/VERSION")]
)
def test_a_uri_that_cannot_work_is_refused_at_once(uri, cause):
    with pytest.raises(tdleaf.InputError, match=f"{uri}: .*{cause}"):
        tdleaf.load_model(uri)
    assert not Path("mlflow.db").exists()


@pytest.mark.slow
def test_a_uri_is_a_model_even_in_a_project_that_was_moved(store, monkeypatch, tmp_path):
    register_model(finish(FIRST), "best")
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.chdir(shutil.move(tmp_path / "project", tmp_path / "moved"))
    before = dict(os.environ)
    config = build_config([Source("test", {"model.init": "models:/best/1"})])
    assert load_game("chess").initial_model(config).sha256 == FIRST.sha256
    assert public_settings(settings_of(config))["model.init"] == "models:/best/1"
    assert dict(os.environ) == before
    refusal = helpers.tdleaf("export", "models:/best/2", "out.json", status=2).stderr
    assert "models:/best/2" in refusal and "not found" in refusal
