"""What an embedded store holds after folders are resumed, copied, moved and killed."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient
from mlflow.entities import ViewType
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from tdleaf.tracking.cursor import read_cursor
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.follower import Follower
from tdleaf.tracking.store import sqlite_uri, store_uri
from tdleaf.tracking.sync_process import SyncProcess
from tests.helpers import TESTS, wait_for
from tests.tracking.folders import sync, train


def curve(mlflow, run_id, key="loss"):
    return sorted((point.step, point.value) for point in mlflow.get_metric_history(run_id, key))


def artifacts(mlflow, run_id):
    return Path(mlflow.get_run(run_id).info.artifact_uri.removeprefix("file://"))


def active_runs(mlflow):
    experiments = [found.experiment_id for found in mlflow.search_experiments(ViewType.ALL)]
    return {run.info.run_id for run in mlflow.search_runs(experiments)}


def test_an_end_gives_its_reason_and_renames_a_file(mlflow):
    run = train("a", {}, status="failed", reason="it diverged", upload_as={"model": "last"})
    assert mlflow.get_run(run).data.tags["tdleaf.reason"] == "it diverged"
    assert [artifact.path for artifact in mlflow.list_artifacts(run)] == ["last"]
    assert "tdleaf.reason" not in mlflow.get_run(train("a", {})).data.tags


def test_a_copy_is_a_new_run_with_its_history(mlflow):
    a = train("a", {1: 1})
    shutil.copytree("a", "../elsewhere/b")
    assert sync("../elsewhere/b") == a  # it has not gone its own way yet
    b = train("../elsewhere/b", {2: 20}, lam=1)
    assert train("a", {2: 2}) == a != b
    assert (artifacts(mlflow, a) / "model").read_text() == "{2: 2}"
    shutil.rmtree("a")
    assert train("../elsewhere/b", {3: 30}, lam=1) == b
    assert (curve(mlflow, a), curve(mlflow, b)) == ([(1, 1), (2, 2)], [(1, 1), (2, 20), (3, 30)])
    run = mlflow.get_run(b)
    assert (run.info.run_name, run.data.params) == ("b", {"td.lambda": "1"})
    assert run.data.tags["tdleaf.copied_from"] == a
    assert "mlflow.parentRunId" not in run.data.tags


def test_a_moved_folder_is_the_same_run(mlflow):
    a = train("a", {1: 1})
    Path("a").rename("b")
    assert train("b", {2: 2}) == a
    shutil.copytree("b", "c")  # as a move to another file system does
    shutil.rmtree("b")
    assert train("c", {3: 3}) == a
    assert active_runs(mlflow) == {a}


def test_a_backup_that_is_put_back_does_not_write_into_the_run_that_went_on(mlflow):
    a = train("a", {1: 1})
    shutil.copytree("a", "backup")
    train("a", {2: 2})
    shutil.rmtree("a")
    Path("backup").rename("a")
    again = train("a", {3: 30})
    assert (curve(mlflow, a), curve(mlflow, again)) == ([(1, 1), (2, 2)], [(1, 1), (3, 30)])
    assert train("a", {}) == again


def test_a_folder_of_the_first_format_is_told_from_its_copy(mlflow):
    shutil.copytree(TESTS / "samples" / "v1" / "run", "a")
    a = sync("a")
    shutil.copytree("a", "b")
    b = train("b", {8: 1})
    assert train("a", {8: 2}) == a != b
    assert curve(mlflow, b, "game_length") == [(4, 40)]


def test_a_copied_sweep_has_its_own_cells(mlflow):
    sweep, cell = train("sweeps/a", {}), train("sweeps/a/cell", {1: 1}, parent="sweeps/a")
    shutil.copytree("sweeps/a", "sweeps/b")
    copied_sweep = train("sweeps/b", {})
    EventLog(Path("sweeps/b/cell")).metrics(1, {"rating/elo": 5})
    copied_cell = sync("sweeps/b/cell")
    parents = [mlflow.get_run(run).data.tags["mlflow.parentRunId"] for run in (cell, copied_cell)]
    assert parents == [sweep, copied_sweep]
    assert curve(mlflow, cell, "rating/elo") == []


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_project_takes_its_store_and_artifacts_along(carry, mlflow, tmp_path, monkeypatch):
    a, idle = train("runs/a", {1: 1}), train("runs/idle", {})
    monkeypatch.chdir(tmp_path)
    carry("project", "new")
    _artifact_repos_cache.clear()  # a new command has a new sync process
    assert train("new/runs/a", {2: 2}) == a
    monkeypatch.chdir("new")
    later, moved = train("runs/later", {}), MlflowClient(store_uri())
    for run in (a, idle, later):
        assert artifacts(moved, run).is_relative_to(tmp_path / "new")
        assert (artifacts(moved, run) / "model").exists()
    assert curve(moved, a) == [(1, 1), (2, 2)]
    if carry is shutil.move:
        assert not (tmp_path / "project").exists()
    else:
        assert curve(mlflow, a) == [(1, 1)]
        assert (artifacts(mlflow, a) / "model").read_text() == "{1: 1}"


def test_a_deleted_experiment_stays_deleted(mlflow):
    mlflow.delete_experiment(mlflow.get_run(train("a", {1: 1})).info.experiment_id)
    b = train("b", {})
    sync("a")
    assert active_runs(mlflow) == {b}
    assert mlflow.get_experiment(mlflow.get_run(b).info.experiment_id).name == "lab"


@pytest.mark.parametrize("is_purged", [False, True])
def test_a_deleted_run_goes_on_as_a_new_one_without_its_past(is_purged, mlflow):
    a = train("a", {1: 1})
    mlflow.delete_run(a)
    if is_purged:
        SqlAlchemyStore(store_uri(), "unused")._hard_delete_run(a)  # as `mlflow gc` does
    sync("a")
    assert active_runs(mlflow) == set()
    later = train("a", {2: 2})
    assert train("a", {3: 3}) == later != a
    assert (active_runs(mlflow), curve(mlflow, later)) == ({later}, [(2, 2), (3, 3)])


def test_a_renamed_experiment_keeps_its_run(mlflow):
    a = train("a", {})
    mlflow.rename_experiment(mlflow.get_run(a).info.experiment_id, "other")
    assert train("a", {}) == a


def test_a_failed_upload_holds_nothing_up_and_is_tried_again(mlflow):
    Path("mlartifacts").touch()
    a = train("a", {1: 1})
    train("a", {2: 2})
    assert (curve(mlflow, a), mlflow.get_run(a).info.status) == ([(1, 1), (2, 2)], "FINISHED")
    assert "NotADirectoryError" in read_cursor(Path("a")).problem
    Path("mlartifacts").unlink()
    sync("a")
    assert (artifacts(mlflow, a) / "model").read_text() == "{2: 2}"
    assert read_cursor(Path("a")).problem == ""


def test_an_upload_that_hangs_holds_up_no_metric(mlflow, monkeypatch):
    Path("mlartifacts").touch()
    a, released = train("a", {1: 1}), threading.Event()
    monkeypatch.setattr(MlflowClient, "log_artifact", lambda *_: released.wait(10))
    with ThreadPoolExecutor(1) as uploader:
        follower = Follower(Path("a"), uploader)
        for games in (2, 3):
            EventLog(Path("a")).metrics(games, {"loss": games})
            follower.catch_up(is_last=False)
            follower.start_upload()
        assert (len(curve(mlflow, a)), bool(read_cursor(Path("a")).uploads)) == (3, True)
        released.set()


def test_no_step_has_two_points(mlflow):
    a = train("a", {10: 1, 30: 3}, status=None)
    assert mlflow.get_run(a).info.status == "KILLED"
    cursor = json.loads(Path("a/tracking.json").read_text())
    train("a", {30: 4, 40: 4, 20: 2})
    expected = [(10, 1), (20, 2), (30, 3), (40, 4)]
    assert curve(mlflow, a) == expected
    Path("a/tracking.json").write_text(json.dumps(cursor))  # it crashed before it saved the cursor
    EventLog(Path("a")).metrics(40, {"loss": 5})
    assert curve(mlflow, sync("a")) == expected


@pytest.mark.slow
def test_sigterm_marks_the_run_before_sigkill_follows(mlflow, monkeypatch):
    folder, others = Path.cwd(), set(psutil.Process().children())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(folder / "mlflow.db"))
    EventLog(folder).start("lab", "job", {})
    with SyncProcess(folder) as mlflow_sync:
        (process,) = set(psutil.Process().children()) - others
        mlflow_sync.follow(folder)
        wait_for(lambda: read_cursor(folder).offset)
        run = read_cursor(folder).run_id
        assert mlflow.get_run(run).info.status == "RUNNING"
        process.terminate()
        wait_for(lambda: mlflow.get_run(run).info.status == "KILLED", seconds=3)
