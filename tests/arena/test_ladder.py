import json

import numpy as np
import pytest

import tdleaf
from tdleaf.arena.ladder.games import fingerprint
from tdleaf.arena.ladder.rungs import SCALE_FILE, fixed_chess_net
from tests.helpers import CHESS, fake_engine
from tests.helpers import tdleaf as command


def test_the_scale_has_not_moved():
    stored = json.loads((CHESS.ladder().folder / SCALE_FILE).read_text())["fingerprint"]
    assert fingerprint(CHESS) == stored, (
        "the rungs play other moves now: see benchmarks/calibrate.py"
    )


def test_every_strength_on_the_ladder_has_two_rungs_within_25_to_75_percent():
    elos = np.array(list(CHESS.scale().rungs.values()))
    assert (elos[0], np.all(np.diff(elos) > 0)) == (0, True)
    assert np.diff(elos).max() <= 400 * np.log10(3)
    assert elos[-1] > tdleaf.rate("shipped", margin=50).elo_high + 400


@pytest.mark.parametrize("name", ["fixed", "shipped"])
def test_two_ratings_differ_as_a_direct_match_says(name):
    """The weaker net is rated where intervals are narrower, so it is the stricter check."""
    model = tdleaf.Player(fixed_chess_net()) if name == "fixed" else name
    weaker, stronger = (tdleaf.rate(model, margin=50, nodes=nodes) for nodes in (100, 500))
    match = tdleaf.match(model, model, nodes=500, nodes_b=100, games=200)
    assert match.elo_low > 100
    assert stronger.elo_low - weaker.elo_high < match.elo < stronger.elo_high - weaker.elo_low


def test_the_command_prints_an_object_for_each_model():
    one = json.loads(command("rate", "random", "--margin", 80, "--json").stdout)
    assert one["elo_low"] < 0 < one["elo_high"]
    assert 0 < one["win_rate_low"] < one["win_rate"] < one["win_rate_high"] < 0.2
    both = json.loads(command("rate", "random", "material", "--margin", 200, "--json").stdout)
    assert [(each["model"], each["nodes"]) for each in both] == [("random", 150), ("material", 150)]


def test_an_engine_that_forfeits_gets_no_rating():
    with pytest.raises(tdleaf.TdleafError, match="forfeited"):
        tdleaf.rate(fake_engine("crash"), depth=1, threads=1)
