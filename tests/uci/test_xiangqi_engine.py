"""The shipped xiangqi model as a UCI engine, and against one."""

import re
import shlex
import sys

import pytest

import tdleaf
from tdleaf.models.lookup import model_path
from tests.helpers import needs
from tests.helpers import tdleaf as command

MODEL = "shipped-xiangqi"
MATE_IN_ONE = "4k4/R8/1R7/9/9/9/9/9/9/3K5 w - - 0 1"

pytestmark = [pytest.mark.slow, pytest.mark.own_cache]


def test_it_ships_in_under_five_megabytes_and_beats_counting_material():
    assert tdleaf.match(MODEL, "material", games=40, nodes=500).score > 0.9
    assert model_path(MODEL).stat().st_size < 5_000_000


def test_a_dialogue():
    lines = [
        *("uci", "setoption name UCI_Variant value xiangqi", "isready"),
        *("position startpos moves h3e3 h10g8", "go depth 1"),
        *(f"position fen {MATE_IN_ONE}", "go depth 3"),
    ]
    said = command("uci", MODEL, input="\n".join([*lines, ""])).stdout
    assert "option name UCI_Variant type combo default xiangqi var xiangqi" in said
    assert "score mate 1" in said
    first, mate = re.findall(r"^bestmove (\S+)", said, re.MULTILINE)
    assert re.fullmatch(r"[a-i][1-4][a-i]\d+", first)  # Red is to move
    assert mate == "b8b10"


def test_over_uci_it_plays_as_it_does_in_process():
    program = f"uci:{shlex.quote(sys.executable)} -m tdleaf uci {MODEL}"
    result = tdleaf.match(MODEL, program, games=2, depth=3, pgn="games.pgn")
    assert result.score == 0.5
    assert not any(result.forfeits)


@needs("fairy-stockfish")
def test_fairy_stockfish_reads_our_moves_and_we_read_its():
    result = tdleaf.match("random", "uci:fairy-stockfish", games=2, depth=2, game="xiangqi")
    assert result.score == 0
    assert not any(result.forfeits)
