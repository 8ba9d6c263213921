"""Every member of the TD family is a setting of the one training loop."""

from pathlib import Path

import chess
import pytest

import tdleaf
from tdleaf.config.sources import parse_assignments, sources_from
from tdleaf.tracking.events import EventLog
from tdleaf.training.inline import train_inline
from tests.helpers import fake_engine

COMMON = "games=600 search.depth=2 model.kind=linear replay.positions=100000 yardstick.checks=0"
VARIANTS = [
    "td.lambda=0",
    "td.lambda=1",
    "td.gamma=0.95",
    "td.rule=td",
    "td.target=n-step",
    "td.step=move",
    "optimiser.kind=sgd",
    "td.view=backward",
    "td.view=backward model.kind=spline",
]
QUEEN_UP = chess.Board("rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")


def train(name, assignments="", **more):
    settings = parse_assignments(f"{COMMON} {assignments}".split()) | more
    return train_inline(sources_from(None, (name, settings)), Path(name))


@pytest.mark.slow
@pytest.mark.before_release
def test_each_setting_changes_the_weights_and_still_learns_what_a_queen_is_for():
    hashes = set()
    for number, variant in enumerate(["", *VARIANTS]):
        hashes.add(train(str(number), variant)["weights_sha256"])
        model = tdleaf.load_model(str(number))
        assert model.evaluate(QUEEN_UP) - model.evaluate(chess.Board()) > 20, variant
    assert len(hashes) == 1 + len(VARIANTS)


def test_a_material_start_that_learns_nothing_is_material():
    train("spline", "games=2 model.kind=spline model.init=material optimiser.rate=0")
    assert tdleaf.load_model("spline").evaluate(QUEEN_UP) == 900


def test_a_beaten_sparring_partner_gets_more_nodes():
    partner = {"sparring.opponents": [fake_engine("calm")], "sparring.nodes": 100}
    train("run", "games=4 model.init=material search.depth=5", **partner)
    last = list(EventLog(Path("run")).read())[-2][0]["values"]
    wins = 4 * (2 * last["win_rate/sparring"] - 1)
    assert wins > 0
    assert last["sparring.nodes"] == pytest.approx(100 * 1.03**wins)
