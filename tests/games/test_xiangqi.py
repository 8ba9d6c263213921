"""Xiangqi's rules. The perft counts are the Chess Programming Wiki's, and the rulings pyffish's."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdleaf.errors import InputError
from tdleaf.games.hooks import points
from tdleaf.games.interface import load_game
from tdleaf.games.perft import perft_by_move

GAME = load_game("xiangqi")
START = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR"


def after(fen, moves=""):
    board = GAME.engine.board(fen)
    for move in moves.split():
        assert not board.state.ending
        board.push_uci(move)
    return board


def outcome(board):
    return GAME.engine.endings[board.state.ending], GAME.engine.bound(points)(board.state)


@pytest.mark.parametrize(
    ("fen", "leaves"),
    [
        (START, 3290240),
        ("r1ba1a3/4kn3/2n1b4/pNp1p1p1p/4c4/6P2/P1P2R2P/1CcC5/9/2BAKAB2", 1339047),
        ("1cbak4/9/n2a5/2p1p3p/5cp2/2n2N3/6PCP/3AB4/2C6/3A1K1N1", 326201),
        ("5a3/3k5/3aR4/9/5r3/5n3/9/3A1A3/5K3/2BC2B2", 202884),
        ("CRN1k1b2/3ca4/4ba3/9/2nr5/9/9/4B4/4A4/4KA3", 395483),
        ("C1nNk4/9/9/9/9/9/n1pp5/B3C4/9/3A1K3", 64971),
        ("1C2ka3/9/C1Nab1n2/p3p3p/6p2/9/P3P3P/3AB4/3p2c2/c1BAK4", 649866),
    ],
)
def test_perft_to_depth_four(fen, leaves):
    assert sum(perft_by_move(GAME.engine, after(f"{fen} w - - 0 1"), 4).values()) == leaves


@pytest.mark.parametrize(
    ("fen", "moves", "ending", "result"),
    [
        ("4k4/R8/1R7/9/9/9/9/9/9/3K5 w", "b8b10", "checkmate", 1),
        ("3k5/9/R8/9/9/9/9/9/9/4K4 w", "a8a9", "stalemate", 1),
        ("3k5/9/9/9/9/9/9/9/R8/4K4 w - - 119 80", "a2b2", "120 plies without a capture", 0),
        (f"{START} w", "b1c3 b10c8 c3b1 c8b10 " * 2, "repetition", 0),
        ("3k5/R8/9/9/9/9/9/9/9/5K3 w", "a9a10 d10d9 a10a9 d9d10 " * 2, "perpetual check", -1),
        ("3k5/9/c8/9/9/1R7/9/9/9/5K3 w", "b5a5 a8b8 a5b5 b8a8 " * 2, "perpetual chase", -1),
        ("3k5/9/c7r/9/9/1R7/9/9/9/5K3 w", "b5a5 a8b8 a5b5 b8a8 " * 2, "repetition", 0),
        ("3k5/9/9/c8/1P7/9/9/9/9/5K3 w", "b6a6 a7b7 a6b6 b7a7 " * 2, "repetition", 0),
        ("5k3/9/9/9/1r7/9/9/C8/9/3K5 b", "b6a6 a3b3 a6b6 b3a3 " * 2, "perpetual chase", 1),
    ],
    ids=[
        *("mate", "no move", "no capture", "idle", "checks"),
        *("chase", "protected", "a soldier may chase", "Black chases"),
    ],
)
def test_endings(fen, moves, ending, result):
    assert outcome(after(fen, moves)) == (ending, result)


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_a_position_that_is_written_and_read_is_the_same(seed):
    board, rng = after(None), random.Random(seed)
    while not board.state.ending:
        again = after(board.fen())
        assert again.state.position.key == board.state.position.key
        assert {*again.legal_moves} == {*board.legal_moves}
        board.push(rng.choice(board.legal_moves))


def test_the_board_shows_the_usual_characters():
    rows = GAME.engine.show(after(None), True, False).plain.replace(" ", "").split()
    assert (rows[0], rows[-2]) == ("10車馬象士將士象馬車", "1俥傌相仕帥仕相傌俥")


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("4k4/9/9/9/9/9/9/9/9/4K4 w", "generals face"),
        ("3k5/9/9/9/9/9/9/9/9/K8 w", "no general of that side can be on a1"),
        ("3k5/9/9/9/9/9/9/9/4K4 w", "10 ranks"),
        ("3k5/9/9/9/9/9/9/9/RRR6/4K4 w", "Red has 3 chariots"),
        ("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - - 0 1", "letters"),
    ],
)
def test_a_wrong_position_is_refused(fen, cause):
    with pytest.raises(InputError, match=cause):
        after(fen)
