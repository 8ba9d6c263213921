"""Plug-ins in runs: who may name code, and what a resume or a fault does."""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

import tdleaf
from tdleaf.config.build import build_config
from tdleaf.config.sources import merge, sources_from
from tdleaf.plugins import allowed
from tdleaf.sweeps.grid import read_grid
from tdleaf.training.inline import run_inline
from tdleaf.training.run import Run, resumed_run
from tdleaf.workbench.callbacks import Callback
from tests.helpers import EXAMPLES, summary_of
from tests.helpers import tdleaf as command

SMALL = {
    "games": 64,
    "rounds.games": 16,
    "search.depth": 1,
    "model.kind": "linear",
    "replay.positions": 10_000,
    "yardstick.checks": 0,
}
RULE = "def rule(rewards, next_values):\n    return rewards + next_values\n"
TELLTALE = f"open('ran', 'w').close()\n{RULE}"


def train(folder="run", callback=None, **settings):
    sources = sources_from(None, ("test", SMALL | settings))
    Path(folder).mkdir()
    run = Run(Path(folder), build_config(sources), list(merge(sources)))
    return run_inline(run, on_round=callback and Callback(callback))


def resume(folder="run", **settings):
    return run_inline(resumed_run(Path(folder), sources_from(None, ("test", settings))))


def stopping_at(games):
    return lambda played: played.stop() if played.metrics["games"] >= games else None


@pytest.mark.parametrize(
    "setting",
    [
        'td.target = "theirs.py:rule"',
        'model.evaluator = "theirs.py"',
        'sparring.opponents = ["uci:python theirs.py"]',
        'sparring.opponents = ["uci:make"]',
    ],
)
def test_a_config_runs_no_code_that_the_command_does_not_name(setting):
    Path("theirs.py").write_text(TELLTALE)
    Path("theirs.toml").write_text(setting)
    with pytest.raises(tdleaf.InputError, match="--allow"):
        tdleaf.train("theirs.toml")
    assert sorted(path.name for path in Path().iterdir()) == ["theirs.py", "theirs.toml"]


def test_a_sweep_takes_plug_ins_that_are_named():
    Path("mine.py").write_text(TELLTALE)
    Path("s.toml").write_text(
        '[sweep]\n"td.target" = ["lambda", "mine.py:rule"]\n"td.lambda" = [0, 1]'
    )
    with pytest.raises(tdleaf.InputError, match=r"--allow mine\.py"):
        read_grid("s.toml", {})
    assert not Path("ran").exists()
    tdleaf.allow("mine.py")
    assert [cell.name for cell in read_grid("s.toml", {}).cells] == [
        "td.target=lambda td.lambda=0",
        "td.target=lambda td.lambda=1",
        "td.target=mine.py:rule",
    ]


@pytest.mark.slow
def test_a_resume_needs_the_same_code_named_again(caplog):
    Path("mine.py").write_text(TELLTALE)
    whole = train("whole", **{"td.target": "mine.py:rule"})
    train(callback=stopping_at(32), **{"td.target": "mine.py:rule"})
    shutil.copytree("run", "edited")
    Path("ran").unlink()
    allowed._plugins.clear()
    with pytest.raises(tdleaf.InputError, match=r"--allow mine\.py"):
        tdleaf.resume("run")
    assert not Path("ran").exists()

    Path("mine.py").write_text(RULE.replace("+", "+ 0.9 *"))
    tdleaf.allow("mine.py")
    with pytest.raises(tdleaf.InputError, match=r"edited.* in plugins/\w+") as refusal:
        tdleaf.resume("run")
    tdleaf.allow(Path("run", str(refusal.value).split()[-1].rstrip("."), "mine.py"))
    assert resume()["weights_sha256"] == whole["weights_sha256"]

    assert (
        resume("edited", **{"td.target": "mine.py:rule"})["weights_sha256"]
        != whole["weights_sha256"]
    )
    assert "mine.py:rule has been edited" in caplog.text


def test_a_rule_that_fails_later_leaves_the_last_checkpoint():
    train(callback=stopping_at(32))
    saved = {path: path.read_bytes() for path in Path("run").glob("**/*.safetensors")}
    Path("mine.py").write_text(
        "def rule(values, lam):  # the warm-up has 0.5\n    return values / (lam == 0.5)"
    )
    with pytest.raises(tdleaf.PluginError, match=r"mine\.py: rule returned -?(nan|inf)"):
        resume(**{"td.target": f"{Path.cwd()}/mine.py:rule"})
    assert {path: path.read_bytes() for path in Path("run").glob("**/*.safetensors")} == saved
    assert summary_of("run")["error"].startswith("mine.py: ")
    assert resume(**{"td.target": "lambda"})["status"] == "finished"


def test_a_callback_sees_every_round_and_changes_no_weight():
    seen = []

    def note(played):
        seen.append((played.metrics["games"], played.games.to_pandas().game.unique().tolist()))
        played.log(draws=(played.games.results == 0).mean())
        seen[-1] += (
            played.model.model.sha256,
            played.metrics["draw_rate"] + played.metrics["cut_off_rate"],
        )

    final = train(callback=note)["weights_sha256"]
    assert [each[:2] for each in seen] == [
        (end, [*range(end - 16, end)]) for end in (16, 32, 48, 64)
    ]
    assert seen[-1][2] == final == train("plain")["weights_sha256"]
    events = map(json.loads, Path("run/events.jsonl").read_text().splitlines())
    logged = [(e["games"], e["values"]["draws"]) for e in events if "draws" in e.get("values", {})]
    assert logged == [(games, share) for games, *_, share in seen]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda played: 1 / 0, "ZeroDivisionError"),
        (lambda played: played.log(elo_low=1), "tdleaf's own"),
        (lambda played: played.log({"a/../b": 1}), "a metric's name"),
        (lambda played: played.log(mine=float("nan")), "finite"),
    ],
)
def test_a_faulty_callback_is_named_and_its_round_is_saved(fault, message):
    with pytest.raises(tdleaf.PluginError, match=rf"test_runs\.py, line \d+: .*{message}"):
        train(callback=fault)
    assert (summary_of("run")["status"], summary_of("run")["games"]) == ("failed", 16)


def test_kept_games_are_there_once_each_after_a_lost_checkpoint():
    keep = {"keep.formats": "parquet, PGN", "keep.every": 2}
    train("whole", **keep)
    train(callback=stopping_at(16), **keep)
    earlier = {path: path.read_bytes() for path in Path("run/checkpoints").iterdir()}
    resume()
    shutil.rmtree("run/checkpoints")
    Path("run/checkpoints").mkdir()
    for path, contents in earlier.items():
        path.write_bytes(contents)
    Path("run/games/000000000016.parquet").rename("run/games/000000000020.parquet")
    resume()
    plies = pd.read_parquet("run/games")
    assert plies.equals(pd.read_parquet("whole/games"))
    assert plies.game.unique().tolist() == [*range(0, 64, 2)]
    assert sum(path.read_text().count("[Event ") for path in Path("run/pgn").iterdir()) == 32


def test_a_run_keeps_its_openings_when_the_book_goes():
    Path("book.pgn").write_text("1. e4 e5 *\n\n1. d4 d5 *\n\n1. c4 *\n")
    whole = train("whole", **{"play.book": "book.pgn"})
    train(callback=stopping_at(16), **{"play.book": "book.pgn"})
    Path("book.pgn").unlink()
    assert resume()["weights_sha256"] == whole["weights_sha256"] != train("plain")["weights_sha256"]
    assert tdleaf.load_model("run").model.origin["settings"]["play.book"] == "book.pgn"


@pytest.mark.slow
def test_the_callback_example_stops_its_run_and_logs_to_mlflow(capsys):
    run = runpy.run_path(str(EXAMPLES / "callback.py"), run_name="__main__")["run"]
    assert (run.summary["status"], run.summary["games"] < 20_000) == ("stopped", True)
    points = MlflowClient("sqlite:///mlflow.db").get_metric_history(
        run.summary["mlflow_run_id"], "my/queen_odds"
    )
    assert max(points, key=lambda point: point.step).value < -300
    assert len(points) == capsys.readouterr().out.count("queen odds")


@pytest.mark.slow
@pytest.mark.before_release
def test_a_sweep_on_ray_trains_and_rates_with_both_kinds_of_plug_in():
    for name in ("rule.py", "evaluator.py"):
        shutil.copy(EXAMPLES / name, name)
    Path("s.toml").write_text(
        'games = 300\nmodel.kind = "linear"\nmodel.evaluator = "evaluator.py"\n'
        'yardstick.checks = 1\n[sweep]\n"td.target" = ["rule.py:targets", "rule.py:clipped"]'
    )
    allowing = "--allow", "rule.py", "--allow", "evaluator.py"
    assert "rule.py:clipped" in command("sweep", "s.toml", *allowing).stdout
    cell = next(Path("sweeps/s").glob("*clipped*"))
    assert "--allow evaluator.py" in command("rate", cell, status=2).stderr
    assert "weights" in command("inspect", cell, "--allow", "evaluator.py").stdout
    Path("rule.py").write_text(Path("rule.py").read_text().replace("0.5", "0.4"))
    assert "was begun with td.target" in command("sweep", "s.toml", *allowing, status=2).stderr
