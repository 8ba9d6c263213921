"""What the UI's table and a run's page are given to show."""

import time
from pathlib import Path

import pytest

from tdleaf.config.build import build_config, settings_of
from tdleaf.config.sources import Source
from tdleaf.system.provenance import provenance
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.names import name_by_settings
from tdleaf.tracking.tags import ORDER, tags_of
from tests.tracking.folders import sync, train

DESCRIPTION = "mlflow.note.content"


def start(folder, name, settings):
    Path(folder).mkdir(exist_ok=True)
    log = EventLog(Path(folder).absolute())
    log.start("lab", name, settings)
    return log


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({"seed": 0, "minutes": 2, "td.gamma": 1, "tracking.experiment": "x"}, "defaults"),
        ({"seed": 3, "games": 500, "td.lambda": 0}, "td.lambda=0 games=500 seed=3"),
        ({"search.depth": [[0, 1], [0.25, 3]]}, "search.depth=1→3@25%"),
        ({"games": 10**7, "model.width": 512}, "games=10000000"),
    ],
)
def test_a_default_name_says_what_differs(given, name):
    assert name_by_settings(settings_of(build_config([Source("test", given)])), given) == name


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"td.lambda": [[0, 0.4], [1, 0.7]], "search.depth": [[0, 1], [0.1, 2]]}, "0.4→0.7; 1→2"),
        ({"td.lambda": 1.0, "search.depth": 100, "search.nodes": 50}, "1; 50 nodes"),
        ({"td.lambda": 1.0, "td.target": "n-step", "td.n": 4, "search.depth": 2}, "n=4; 2"),
    ],
)
def test_lambda_and_depth_are_short(settings, shown):
    tags = tags_of([event for event, _ in start("a", "a", settings).read()], is_live=True)
    assert f"{tags['lambda']}; {tags['depth']}" == shown


def test_a_resume_shows_its_changes_but_leaves_the_users_own_words(mlflow):
    start("a", "td.lambda=0", {"td.lambda": 0.0}).end("finished")
    run_id = sync("a")
    experiments = [mlflow.get_run(run_id).info.experiment_id]
    assert len(mlflow.search_runs(experiments, 'params.td.lambda = "0"')) == 1
    start("a", "td.lambda=0.5", {"td.lambda": 0.5}).end("finished")
    run = mlflow.get_run(sync("a"))
    assert (run.info.run_name, run.data.tags["lambda"]) == ("td.lambda=0.5", "0.5")
    assert run.data.tags[DESCRIPTION] == "A resume changed `td.lambda` from `0` to `0.5`."
    assert run.data.tags["version.numba"] == provenance()["numba"]

    mlflow.update_run(run_id, name="mine")
    mlflow.set_tag(run_id, DESCRIPTION, "my notes")
    start("a", "td.lambda=1", {"td.lambda": 1.0}).end("finished")
    run = mlflow.get_run(sync("a"))
    assert (run.info.run_name, run.data.tags[DESCRIPTION]) == ("mine", "my notes")
    assert run.data.tags["changed.td.lambda"] == "1"


def test_a_parameter_that_an_older_release_wrote_has_not_changed(mlflow):
    start("a", "a", {})
    mlflow.log_param(sync("a"), "td.lambda", "0.0")
    assert "changed.td.lambda" not in mlflow.get_run(train("a", {}, lam=0.0)).data.tags


def test_the_description_leads_with_what_went_wrong(mlflow):
    log = start("a", "a", {})
    rates = {"win_rate": 0.5, "win_rate_low": 0.4, "win_rate_high": 0.55}
    log.metrics(3000, {"elo": 900, "elo_low": 870, "elo_high": 940} | rates)
    log.end("failed", reason="no `move`\n![x](y)")
    run = mlflow.get_run(sync("a"))
    failure, strength = run.data.tags[DESCRIPTION].split("\n\n")
    assert failure == "Failed: `` no `move` ![x](y) ``"
    assert strength.startswith("Elo 900 [870, 940], win rate 50.0% [40.0%, 55.0%] after 3,000")
    assert run.data.metrics["_strength/elo"] == 900
    tags = mlflow.get_run(train("a", {}, better_snapshot="snapshots/1")).data.tags
    assert tags[DESCRIPTION].startswith("Ended weaker than its snapshot `snapshots/1`.")


def test_live_runs_come_first_then_the_newest_and_a_sweep_by_its_standings(mlflow):
    start("live", "live", {})
    sync("live", is_last=False)
    train("old", {})
    sweep = train("sweep", {})
    for cell in ("best", "worst"):
        train(f"sweep/{cell}", {}, parent="sweep")
    now = time.time()
    for place, folder in enumerate(["sweep/best", "sweep/worst", "sweep"]):
        EventLog(Path(folder)).standing(now, place)
        sync(folder)
    train("new", {})
    experiments = [mlflow.get_run(sweep).info.experiment_id]
    runs = mlflow.search_runs(experiments, order_by=[f"tags.`{ORDER}` DESC"])
    assert [run.info.run_name for run in runs] == ["live", "new", "best", "worst", "sweep", "old"]
    assert [run.data.tags.get("sweep") for run in runs[1:4]] == [None, "sweep", "sweep"]
