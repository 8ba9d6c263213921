"""Every run is rated from its starting weights to its final model."""

import shutil
import threading
from concurrent.futures import Future
from pathlib import Path

import pytest

import tdleaf
from tdleaf.config.build import build_config
from tdleaf.config.sources import Source
from tdleaf.tracking.events import EventLog
from tdleaf.training.inline import InlineActor, run_inline
from tdleaf.training.run import Run, resumed_run
from tests.helpers import summary_of
from tests.training.test_run_folder import SMALL, train, typed

CHECKED = {"rounds__games": 5, "yardstick__checks": 2}


def points(folder):
    events = [event for event, _ in EventLog(Path(folder)).read()]
    return [
        (event["games"], event["values"]) for event in events if "elo" in event.get("values", {})
    ]


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs") / "run", **CHECKED)


def test_the_summary_has_the_final_models_rating_and_rating_changes_no_weight(rated):
    summary, (games, last) = summary_of(rated), points(rated)[-1]
    assert [games for games, _ in points(rated)] == [0, 10, 20]
    assert (games, last["elo"], last["elo_low"]) == (20, summary["elo"], summary["elo_low"])
    assert last["elo/ladder"] == last["elo"] - points(rated)[0][1]["elo"]
    other = tdleaf.rate(rated, margin=60)
    assert other.elo_low < summary["elo_high"] and summary["elo_low"] < other.elo_high
    assert (
        summary_of(train("unrated", rounds__games=5))["weights_sha256"] == summary["weights_sha256"]
    )


def test_checks_that_were_in_play_at_a_stop_are_played_after_it(monkeypatch):
    stop, submit = threading.Event(), InlineActor.submit

    def never_rate(pool, job, *given):
        return submit(pool, job, *given) if job == "rollout" else Future()

    Path("run").mkdir()
    with monkeypatch.context() as patched:
        patched.setattr(InlineActor, "submit", never_rate)
        run = Run(Path("run"), build_config([Source("small", SMALL), *typed(**CHECKED)]), [])
        summary = run_inline(run, stop, lambda progress: progress.games == 20 and stop.set())
    assert (summary["status"], summary["games"], summary["elo"]) == ("stopped", 20, None)
    assert run_inline(resumed_run(Path("run"), []))["rated_after_games"] == 20
    assert [games for games, _ in points("run")] == [0, 10, 20]


def test_going_back_to_a_checkpoint_doubles_no_point(rated):
    folder = Path(shutil.copytree(rated, "run"))
    max(folder.glob("checkpoints/*")).unlink()
    (folder / "summary.json").unlink()
    run_inline(resumed_run(folder, []))
    assert points(folder) == points(rated)


def test_a_kill_during_the_final_rating_leaves_its_point_as_precise(rated):
    folder = Path(shutil.copytree(rated, "run"))
    max(folder.glob("checkpoints/*")).unlink()
    (folder / "summary.json").unlink()
    lines = (folder / "events.jsonl").read_text().splitlines(keepends=True)
    (folder / "events.jsonl").write_text("".join(lines[:-2]))
    assert [games for games, _ in points(folder)] == [0, 10]
    summary = run_inline(resumed_run(folder, []))
    assert points(folder)[-1][1]["yardstick_games"] == summary["rating_games"] > 200


def test_a_run_that_harms_its_model_names_the_better_snapshot(caplog):
    ruinous = {"model__init": "material", "optimiser__rate": 0.01, "optimiser__decay": 100}
    summary = summary_of(train("run", yardstick__checks=1, **ruinous))
    assert summary["better_snapshot"] == "snapshots/000000000000.safetensors"
    assert "clearly weaker than run/snapshots/000000000000.safetensors" in caplog.text
