import json
from pathlib import Path

import chess
import pytest

from tdleaf.arena.suite import read_suite
from tdleaf.errors import InputError
from tests.helpers import tdleaf

BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3 w - -"


def points(line):
    Path("suite.epd").write_text(line)
    return {move.uci(): earned for move, earned in read_suite(Path("suite.epd"))[0].points.items()}


def test_each_kind_of_answer():
    assert (
        points(f"{BACK_RANK} bm Ra8# Kd1;")
        == points(f"{BACK_RANK} 0 1 BM Ra8 Kd1")
        == {"a1a8": 1, "e1d1": 1}
    )
    assert len(points(f"{BACK_RANK} am Ra2;")) == chess.Board(BACK_RANK).legal_moves.count() - 1
    graded = {"a1a8": 10, "a1a7": 3}
    assert points(f'{BACK_RANK} bm Ra8; c8 "10 3 2"; c9 "a1a8 a1a7 a1a8";') == graded
    assert points(f'{BACK_RANK} bm Ra8; c0 "Ra8#=10, Ra7=3";') == graded
    assert points(f'{BACK_RANK} bm Ra8; c0 "depth=10";') == {"a1a8": 1}


@pytest.mark.parametrize(
    ("operations", "cause"),
    [("bm Qh5;", "illegal san"), ('id "x";', "no bm or am"), ('c8 "1 2"; c9 "a1a8";', "c9 has 1")],
)
def test_bad_lines_are_named(operations, cause):
    with pytest.raises(InputError, match=f"suite.epd, line 2: .*{cause}"):
        points(f"\n{BACK_RANK} {operations}")


def test_points_by_theme():
    Path("suite.epd").write_text(
        f'{BACK_RANK} bm Ra8; id "Mates.001";\r\n{BACK_RANK} am Ra8; id "Mates.002";\r\n'
        f'{BACK_RANK} bm Ra7; id "[Other] 1"; c8 "10 4"; c9 "a1a7 a1a8";\r\n'
    )
    figures = json.loads(tdleaf("suite", "material", "suite.epd", "--depth", 3, "--json").stdout)
    assert (figures["points"], figures["max_points"]) == (5, 12)
    assert figures["themes"]["Mates"] == {"points": 1, "max_points": 2, "positions": 2}
    assert "[Other]" in tdleaf("suite", "material", "suite.epd", "--seconds", 0.01).stdout


@pytest.mark.parametrize(
    "operations",
    ["bm Ra8#; id rank.1;", "bm Ra8;\0", "id 1st try; bm Ra8!", 'id "a" bm Ra8; c0 mate in 1;'],
)
def test_lines_as_well_known_suites_write_them(operations):
    assert points(f"{BACK_RANK} {operations}") == {"a1a8": 1}


@pytest.mark.parametrize("counters", ["90 55", "hmvc 90; fmvn 55;"])
def test_a_problem_keeps_its_counters(counters):
    points(f"{BACK_RANK} {counters} bm Ra8;")
    assert read_suite(Path("suite.epd"))[0].board.fen() == f"{BACK_RANK} 90 55"
