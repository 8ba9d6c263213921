"""Whole runs, on real Ray and the real embedded MLflow."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient

import tdleaf
from tdleaf.config.sources import KEYS
from tdleaf.models.lookup import read_model
from tests.helpers import ROOT, TDLEAF, summary_of, wait_for
from tests.helpers import tdleaf as command

GAMES = 5000
# The replay is small enough to wrap around, and checkpoints come often.
RUN = f"--games {GAMES} --seed 11 --set replay.positions=50000 --set checkpoint.seconds=0.2".split()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A working folder with an awkward name, and files that could shadow our packages."""
    folder = tmp_path_factory.mktemp("runs") / "my café 100%"
    folder.mkdir()
    for name in ("learner", "cluster", "chess"):
        (folder / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    return folder


@pytest.fixture(scope="module")
def whole(home):
    """An undisturbed run on two actors, and what it printed."""
    return home / "whole", command("train", *RUN, "--actors", 2, "--out", "whole", cwd=home)


@pytest.fixture(scope="module")
def mlflow(home, whole):
    return MlflowClient(f"sqlite:///{home}/mlflow.db".replace("%", "%25"))


def checkpointed_games(folder):
    return max((int(path.stem) for path in folder.glob("checkpoints/[0-9]*")), default=0)


@contextlib.contextmanager
def running(*arguments, cwd):
    """On leaving, the command has ended and so has every process that it started."""
    marker = f"{os.getpid()}-{os.urandom(4).hex()}"
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
        "start_new_session": True,
    }
    env = os.environ | {"TDLEAF_TEST": marker, "SPT_NOENV": "1"}
    with subprocess.Popen([*TDLEAF, *map(str, arguments)], cwd=cwd, env=env, **options) as process:
        try:
            yield process
        finally:
            process.kill()

    def survivors():
        processes = psutil.process_iter(["environ"])
        return [
            other
            for other in processes
            if (other.info["environ"] or {}).get("TDLEAF_TEST") == marker
        ]

    wait_for(lambda: not survivors(), 30)


def test_a_run_leaves_a_model_that_has_learned(whole):
    folder, printed = whole
    summary = summary_of(folder)
    assert (summary["status"], summary["games"]) == ("finished", GAMES)
    assert summary["weights_sha256"] == read_model(folder).sha256
    assert "resumed_from_games" not in summary
    assert len(list(folder.glob("checkpoints/*"))) == 2
    assert "whole/model.safetensors" in printed.stdout
    assert "\x1b" not in printed.stdout + printed.stderr
    assert tdleaf.match(folder, min(folder.glob("snapshots/*")), games=100, nodes=300).elo_low > 100


def test_mlflow_has_the_run(whole, mlflow, home):
    run_id = summary_of(whole[0])["mlflow_run_id"]
    run = mlflow.get_run(run_id)
    assert (run.info.status, run.info.run_name) == ("FINISHED", "whole")
    assert run.data.params.keys() == KEYS.keys() - {"minutes"}
    assert (run.data.params["seed"], run.data.params["td.rule"]) == ("11", "td-leaf")
    win_rates = mlflow.get_metric_history(run_id, "win_rate/material")
    assert len(win_rates) == len(mlflow.get_metric_history(run_id, "elo")) == 11
    assert run.data.metrics["elo"] == summary_of(whole[0])["elo"] > 1200
    assert max(metric.step for metric in win_rates) == GAMES
    assert run.data.metrics["piece_value/queen"] > run.data.metrics["piece_value/pawn"]
    assert {"model.safetensors", "config.toml", "games.pgn", "piece_squares.png"} == {
        artifact.path for artifact in mlflow.list_artifacts(run_id)
    }
    assert [path.name for path in home.rglob("*.db")] == ["mlflow.db"]


def test_every_metric_is_documented(whole, mlflow):
    text = (ROOT / "docs" / "metrics.md").read_text()
    for name in mlflow.get_run(summary_of(whole[0])["mlflow_run_id"]).data.metrics:
        assert f"`{name}`" in text or f"`{name.partition('/')[0]}/<" in text


def test_a_folder_that_holds_a_run_is_refused(whole):
    assert "holds a run already" in command("train", "--out", whole[0], status=2).stderr
    assert (
        "td.rule cannot change"
        in command("resume", whole[0], "--set", "td.rule=td", status=2).stderr
    )
    assert "past it already" in command("resume", whole[0], "--games", 10, status=2).stderr


@pytest.mark.slow
def test_stops_crashes_and_damage_change_no_weight(whole, home, mlflow, tmp_path):
    """On one actor and three threads, without rating games, and resumed from another folder."""
    folder = home / "broken"
    with running(
        *("train", *RUN, "--set", "yardstick.checks=0", "--set", "learner.threads=3"),
        *("--actors", 1, "--out", folder),
        cwd=home,
    ) as first:
        wait_for(lambda: checkpointed_games(folder) > 0)
        assert "another tdleaf command" in command("resume", folder, status=2).stderr
        os.killpg(first.pid, signal.SIGINT)
        assert "tdleaf resume" in first.communicate(timeout=30)[0]
    stopped = summary_of(folder)
    assert stopped["status"] == "stopped"
    assert read_model(folder).origin["games"] == stopped["games"] == checkpointed_games(folder)

    with running(
        "resume", folder, "--actors", 1, "--set", "checkpoint.seconds=0.1", cwd=tmp_path
    ) as second:
        wait_for(lambda: checkpointed_games(folder) > stopped["games"] + 100)
        for actor in psutil.Process(second.pid).children(recursive=True):
            if actor.cmdline()[0].startswith("ray::Worker"):
                actor.kill()
        assert any("played again" in line for line in second.stdout)
    (run,) = mlflow.search_runs(
        [mlflow.get_experiment_by_name("tdleaf").experiment_id], "run_name = 'broken'"
    )
    assert run.info.status == "KILLED"

    older, newest = sorted(folder.glob("checkpoints/[0-9]*"))[-2:]
    newest.write_bytes(newest.read_bytes()[:-100])
    assert f"Using {older.name} instead" in command("resume", folder).stderr
    summary = summary_of(folder)
    assert summary["weights_sha256"] == summary_of(whole[0])["weights_sha256"]
    assert summary["resumed_from_games"] == int(older.stem)
    assert summary["mlflow_run_id"] == run.info.run_id
    run = mlflow.get_run(run.info.run_id)
    assert (run.info.status, run.data.tags["changed.checkpoint.seconds"]) == ("FINISHED", "0.1")
    assert not (tmp_path / "mlflow.db").exists()


@pytest.mark.slow
def test_a_finished_run_is_extended_until_sigterm(whole, home):
    folder = Path(
        shutil.copytree(
            whole[0], "longer", ignore=shutil.ignore_patterns("events.jsonl", "tracking.json")
        )
    )
    with running("resume", folder.absolute(), "--minutes", 30, cwd=home) as process:
        wait_for(lambda: checkpointed_games(folder) > GAMES)
        process.terminate()
        assert process.wait(30) == 1
    summary, settings = summary_of(folder), read_model(folder).origin["settings"]
    assert (summary["status"], summary["resumed_from_games"]) == ("stopped", GAMES)
    assert summary["games"] == checkpointed_games(folder) > GAMES
    assert (settings["minutes"], settings["replay.positions"]) == (30, 50000)
    assert "games" not in settings


@pytest.mark.slow
def test_a_sweep_goes_on_past_a_diverged_cell_and_is_not_played_twice(home, mlflow):
    (home / "rates.toml").write_text(
        "games = 300\nreplay.positions = 10000\nyardstick.checks = 1\nrating.games = 10\n"
        '[sweep]\n"optimiser.rate" = [0, 0.004, 1e6]\nseed = [1, 2]\n'
    )
    first = command("sweep", "rates.toml", cwd=home, status=1)
    folder = home / "sweeps" / "rates"
    assert "optimiser.rate=1000000 seed=2 failed: training diverged" in first.stderr
    assert [line.split()[:2] for line in first.stdout.splitlines()[1:3]] == [
        ["0.004", "2"],
        ["0", "2"],
    ]
    assert len((folder / "results.csv").read_text().splitlines()) == 3
    diverged = next(folder.glob("*1000000*"))
    assert (checkpointed_games(diverged), read_model(diverged).origin["games"]) == (0, 0)

    written = {path: path.stat().st_mtime_ns for path in folder.glob("*0.004*/model.safetensors")}
    assert command("sweep", "rates.toml", cwd=home, status=1).stdout == first.stdout
    assert written == {path: path.stat().st_mtime_ns for path in written}
    assert (
        "begun with games = 300"
        in command("sweep", "rates.toml", "--set", "games=9", cwd=home, status=2).stderr
    )

    parent = mlflow.get_run(json.loads((folder / "tracking.json").read_text())["run_id"])
    children = mlflow.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    )
    assert sorted(child.info.status for child in children) == ["FAILED"] * 2 + ["FINISHED"] * 4
    assert sum("rating/elo" in child.data.metrics for child in children) == 4
    assert {artifact.path for artifact in mlflow.list_artifacts(parent.info.run_id)} == {
        *(f"{table}.csv" for table in ("results", "seeds", "curves", "mean_curves")),
        *(
            f"{figure}.{kind}"
            for figure in ("heat_map", "learning_curves")
            for kind in ("png", "svg")
        ),
    }


@pytest.mark.slow
def test_the_api_trains_from_a_model_and_restores_the_environment(whole, home, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{home}/mlflow.db".replace("%", "%25"))
    before = dict(os.environ)
    run = tdleaf.train(games=32, actors=1, settings={"model.init": whole[0], "optimiser.rate": 0})
    assert run.summary["weights_sha256"] == summary_of(whole[0])["weights_sha256"]
    assert run.folder.parent == Path("runs").absolute()
    assert tdleaf.load_model(run).model.origin["started_from"]["games"] == GAMES
    assert tdleaf.resume(run, games=64, actors=1).summary["games"] == 64
    assert os.environ == before
