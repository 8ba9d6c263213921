"""Dialogues with the engine: through python-chess's client, and line by line."""

import io
import re
import subprocess
import sys
import time
from pathlib import Path

import chess
import chess.engine
import pytest
from chess.engine import Limit
from hypothesis import given, settings
from hypothesis import strategies as st

from tdleaf.models.tables.architecture import material_model
from tdleaf.search.time_management import time_limits_for
from tdleaf.uci.server import UciEngine
from tests.helpers import STARTS, allocating_sets_off_a_full_collection, random_game, wait_for

MATE_IN_TWO = "5r1k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1"


@pytest.fixture(scope="module")
def engine():
    with chess.engine.SimpleEngine.popen_uci(
        str(Path(sys.executable).with_name("tdleaf-uci")), timeout=300
    ) as client:
        yield client


def converse(script):
    """`script(said)` gives the lines to send, and may look at what has been said so far."""
    output = io.StringIO()
    UciEngine(material_model(), output).serve(
        script(output.getvalue) if callable(script) else script
    )
    return output.getvalue()


def best_moves(text):
    return re.findall(r"^bestmove (\S+)", text, re.MULTILINE)


def test_no_full_garbage_collection_can_fall_on_the_clock():
    def script(_):
        yield "isready"
        assert not allocating_sets_off_a_full_collection()

    assert converse(script) == "readyok\n"


@pytest.mark.parametrize(
    "limit",
    [
        Limit(depth=5),
        Limit(nodes=1),
        Limit(time=0.02),
        Limit(mate=1, nodes=10**5),
        Limit(white_clock=0.3, black_clock=0.3, white_inc=0.01, black_inc=0.01),
        Limit(white_clock=0.1, black_clock=0.1, remaining_moves=1),
        Limit(white_clock=0, black_clock=0),
    ],
    ids=str,
)
def test_every_limit_gets_a_legal_move(engine, limit):
    for fen in STARTS:
        assert engine.play(chess.Board(fen), limit).move in chess.Board(fen).legal_moves


def test_info_lines(engine):
    info = engine.analyse(chess.Board(MATE_IN_TWO), Limit(mate=2))
    assert info["score"].white() == chess.engine.Mate(2)
    assert [move.uci() for move in info["pv"]] == ["b3g8", "f8g8", "h6f7"]
    assert info["nodes"] > 0 < info["depth"]


def test_several_lines_are_different_moves_in_order_of_their_scores(engine):
    board = chess.Board("4k3/8/8/q1r5/1P6/8/7K/8 w - - 0 1")
    lines = engine.analyse(board, Limit(depth=6), multipv=3)
    scores = [line["score"].white() for line in lines]
    assert len({line["pv"][0] for line in lines}) == 3
    assert scores == sorted(scores, reverse=True)
    assert len(engine.analyse(board, Limit(depth=3), multipv=200)) == board.legal_moves.count()


def test_lichess_bots_options_are_taken_and_threads_find_the_mate(engine):
    options = {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/"}
    board, options["UCI_ShowWDL"] = chess.Board(MATE_IN_TWO), True
    info = engine.analyse(board, Limit(time=0.3), options=options)
    assert (info["score"].white(), info["wdl"].white().wins) == (chess.engine.Mate(2), 1000)
    level = engine.analyse(chess.Board(), Limit(depth=8), options=options)["wdl"].white()
    assert level.total() == 1000
    assert 0.4 < level.expectation() < 0.7


def test_search_moves(engine):
    only = chess.Move.from_uci("g1g2")
    assert engine.play(chess.Board(MATE_IN_TWO), Limit(depth=6), root_moves=[only]).move == only
    assert engine.play(chess.Board(MATE_IN_TWO), Limit(depth=6)).move != only


def test_a_game_with_pondering(engine):
    board = chess.Board()
    for _ in range(4):
        answer = engine.play(
            board, Limit(white_clock=0.5, black_clock=0.5), ponder=True, game="one"
        )
        board.push(answer.move)
        assert board.is_legal(answer.ponder)
        board.push(answer.ponder)


def test_the_model_and_hash_options(engine):
    options = {"Model": "material", "Hash": 2}
    board = chess.Board("4k3/8/8/8/8/8/8/R3K3 w - - 0 1")
    assert engine.analyse(board, Limit(depth=2), options=options)["score"].white().score() == 500


def test_a_game_of_any_length(engine):
    board = chess.Board()
    for move in ["g1f3", "g8f6", "f3g1", "f6g8"] * 1500:
        board.push_uci(move)
    assert engine.play(board, Limit(depth=3)).move in board.legal_moves


@pytest.mark.parametrize(
    ("go", "release"), [("go infinite", "stop"), ("go ponder depth 2", "ponderhit")]
)
def test_an_endless_search_answers_only_when_it_is_told_to(go, release):
    def script(said):
        yield from (f"position fen {MATE_IN_TWO}", go)
        wait_for(lambda: "info depth 2" in said())
        time.sleep(0.3)
        yield "isready"
        assert "readyok" in said()
        assert not best_moves(said())
        yield release
        wait_for(lambda: best_moves(said()))
        yield "stop"

    assert len(best_moves(converse(script))) == 1


def test_a_stale_stop_does_not_end_the_next_search():
    said = converse(["go depth 1", "stop", "stop", "go depth 9"])
    assert len(best_moves(said)) == 2
    assert "info depth 9 " in said


def test_with_no_legal_move_or_a_bad_position_the_answer_is_the_null_move():
    bad = [
        "fen 7k/5Q2/6K1/8/8/8/8/8 b - - 0 1",
        "fen 8/8/8/8/8/8/8/8 w - - 0 1",
        "startpos moves e2e5",
    ]
    said = converse(line for position in bad for line in (f"position {position}", "go depth 1"))
    assert best_moves(said) == ["0000"] * 3
    assert "missing king" in said
    assert "e2e5 is not a legal move" in said


def test_taking_moves_back():
    said = converse(
        [
            "position startpos moves f2f3 e7e5 g2g3",
            "position startpos moves f2f3 e7e5 g2g4",
            "go depth 3",
        ]
    )
    assert best_moves(said) == ["d8h4"]


@given(st.floats(0, 1e7), st.floats(0, 1e4), st.none() | st.integers(0, 200))
def test_the_clock_is_never_all_spent(remaining, increment, moves_to_go):
    assert 0 <= time_limits_for(remaining, increment, moves_to_go).hard <= 0.8 * remaining


WORDS = """
position startpos fen moves go depth nodes wtime btime movetime movestogo mate searchmoves
ponder ponderhit infinite stop ucinewgame setoption name value Model 0 -1 1e999 nan
99999999999999999999 e2e4 0000 e1h1 a7a8k w KQkq - e3
"""
noise = st.lists(st.sampled_from(WORDS.split() + STARTS) | st.text(max_size=8), max_size=10).map(
    " ".join
)
placements = st.text(
    "pnbrqkPNBRQK1111111111111111111111111111111111111111", min_size=64, max_size=64
)


@settings(max_examples=200)
@given(st.lists(noise, max_size=6), placements, st.integers(0, 1000))
def test_nothing_that_it_reads_breaks_it(lines, placement, seed):
    board = random_game(seed, 10)
    ranks = "/".join(
        re.sub("1+", lambda run: str(len(run[0])), placement[at : at + 8]) for at in range(0, 64, 8)
    )
    script = [*lines, f"position fen {ranks} w KQkq e6 {10**30} 1", "go nodes 500"]
    said = converse([*script, f"position fen {board.fen()}", "go depth 2"])
    assert board.is_game_over() or board.is_legal(chess.Move.from_uci(best_moves(said)[-1]))


def test_it_imports_neither_ray_nor_mlflow():
    command = [sys.executable, "-X", "importtime", "-m", "tdleaf", "uci"]
    done = subprocess.run(
        command, input=b"\xef\xbb\xbfuci\r\n\xff\nisready\ngo depth 2\n", capture_output=True
    )
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert re.search(b"uciok.*readyok.*bestmove", done.stdout, re.DOTALL)
    assert "numba" in imported
    assert not imported & {"ray", "mlflow"}


def test_seldepth_counts_lines_that_were_searched_and_not_chosen(engine):
    """Qxd5 cxd5 is searched and refuted. The line that is left is one move long."""
    board = chess.Board("4k3/8/2p5/3p4/8/8/8/3QK3 w - - 0 1")
    info = engine.analyse(board, Limit(depth=1), options={"Model": "material"}, game=object())
    assert (info["depth"], len(info["pv"])) == (1, 1)
    assert info["seldepth"] >= 2
