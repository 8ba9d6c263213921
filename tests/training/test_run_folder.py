"""What a run keeps, replaces and reports in its folder. These train in one process."""

import json
import os
import shutil
import threading
from pathlib import Path

import pytest

from tdleaf.cluster.options import ClusterOptions
from tdleaf.config.build import build_config, settings_of, to_toml
from tdleaf.config.schedules import value_at
from tdleaf.config.sources import Source, sources_from
from tdleaf.errors import InputError, TdleafError
from tdleaf.models.lookup import read_model
from tdleaf.tracking.events import EventLog
from tdleaf.training.folder import check_free
from tdleaf.training.inline import run_inline, train_inline
from tdleaf.training.launch import resume, write_config
from tdleaf.training.run import resumed_run
from tests.helpers import fake_engine, free_port, summary_of

SMALL = {"games": 20, "model.kind": "linear", "replay.positions": 10_000, "yardstick.checks": 0}


def typed(**settings):
    return sources_from(
        None, ("--set", {key.replace("__", "."): settings[key] for key in settings})
    )


def train(name, **settings):
    train_inline([Source("small", SMALL), *typed(**settings)], Path(name))
    return Path(name)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs") / "run")


@pytest.fixture
def folder(original):
    return Path(shutil.copytree(original, "run"))


def test_without_checkpoints_the_model_is_left_alone(folder):
    shutil.rmtree(folder / "checkpoints")
    assert resumed_run(folder, []).is_finished
    with pytest.raises(InputError, match=r"no checkpoint to go on from.*model\.init=run"):
        resumed_run(folder, typed(games=40))
    (folder / "summary.json").unlink()
    with pytest.raises(InputError, match="no checkpoint"):
        resumed_run(folder, [])


def test_a_model_that_is_later_than_every_checkpoint_is_kept(folder):
    trained = read_model(folder).sha256
    max(folder.glob("checkpoints/*")).unlink()
    assert resumed_run(folder, []).is_finished
    run_inline(resumed_run(folder, typed(games=30)))
    assert read_model(folder / "model-20.safetensors").sha256 == trained


def test_users_files_in_a_run_folder_outlive_a_resume(folder):
    mine = {
        folder / "games.pgn": "1. e4 *\n",
        folder / "checkpoints" / ".gitignore": "*\n",
        folder / "checkpoints" / "000000000000-keep.safetensors": "a copy",
    }
    for path, text in mine.items():
        path.write_text(text)
    for games in (30, 40):
        run_inline(resumed_run(folder, typed(games=games)))
    assert {path: path.read_text() for path in mine} == mine
    assert {path.name for path in folder.glob("*.p?[ng]")} == {
        "games.pgn",
        "games-2.pgn",
        "piece_squares.png",
    }
    assert "games.pgn" not in list(EventLog(folder).read())[-1][0]["artifacts"]


@pytest.mark.parametrize("name", ["config.toml", "events.jsonl", "tracking.json", "snapshots"])
def test_a_new_run_does_not_start_over_a_users_file(name):
    Path(name).touch()
    with pytest.raises(InputError, match=f"would write over its {name}"):
        check_free(Path())


def test_a_resume_that_never_starts_changes_nothing(folder):
    before = (folder / "config.toml").read_text()
    with pytest.raises(TdleafError, match="cannot join"):
        resume(folder, typed(minutes=600), ClusterOptions.chosen(f"127.0.0.1:{free_port()}"))
    assert (folder / "config.toml").read_text() == before


def test_a_plan_that_was_written_down_is_not_taken_for_the_users(folder):
    expected = resumed_run(folder, typed(minutes=6, td__gamma=0.9))
    write_config(resumed_run(folder, typed(minutes=600, td__gamma=0.9)))
    assert resumed_run(folder, typed(minutes=6)).config == expected.config


def test_nor_is_it_before_the_first_checkpoint():
    Path("config.toml").write_text(to_toml(settings_of(build_config(typed(minutes=600, seed=3)))))
    assert resumed_run(Path(), typed(minutes=6)).config == build_config(typed(minutes=6, seed=3))


def test_a_change_at_a_resume_takes_effect_or_is_refused(folder):
    with pytest.raises(InputError, match=r"td\.n has no effect"):
        resumed_run(folder, typed(games=40, td__n=2))
    with pytest.raises(InputError, match=r"td\.gamma has no effect, since the run has spent"):
        resumed_run(folder, typed(td__gamma=0.9))
    stop = threading.Event()
    stop.set()
    run_inline(resumed_run(folder, typed(games=40)), stop)
    assert value_at(resumed_run(folder, typed(search__nodes=900)).config.search.depth, 1) == 100


@pytest.mark.slow
@pytest.mark.parametrize("rate", [10, 1e6])
def test_a_diverged_run_says_that_it_failed(rate):
    with pytest.raises(TdleafError, match="diverged"):
        train("run", games=200, model__kind="net", optimiser__rate=rate)
    assert summary_of("run")["status"] == "failed"
    assert "diverged" in summary_of("run")["error"]


def test_a_full_disk_is_recorded_as_a_failure(folder, monkeypatch):
    def refuse(descriptor):
        raise OSError(28, "No space left on device")

    def fill_disk(progress):
        monkeypatch.setattr(os, "fsync", refuse)

    with pytest.raises(OSError, match="No space"):
        run_inline(resumed_run(folder, typed(games=40)), on_progress=fill_disk)
    assert summary_of(folder)["status"] == "failed"


def test_an_opponents_arguments_stay_in_the_runs_own_config():
    folder = train("run", games=2, sparring__opponents=[fake_engine("calm") + " --key=SECRET"])
    assert "SECRET" in (folder / "config.toml").read_text()
    end = list(EventLog(folder).read())[-1][0]
    assert "config.toml" in end["upload_as"].values()
    for name in ("events.jsonl", *end["artifacts"]):
        assert b"SECRET" not in (folder / name).read_bytes(), name
    assert "uci:python" in json.dumps(read_model(folder).origin)
