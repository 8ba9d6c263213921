"""Backgammon's compiled rules against a plain oracle, and its notation."""

import base64
import itertools
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tests.games.oracles import plays

GAME = load_game("backgammon")
START = "4HPwATDgc/ABMA"  # as GNU Backgammon writes it


def board_of(own, other, dice):
    """Each side's checkers by their points, from 1, with 25 for the bar."""
    bits = "".join("1" * side.get(at, 0) + "0" for side in (other, own) for at in range(1, 26))
    key = int(bits[::-1], 2).to_bytes(10, "little")
    return GAME.engine.board(f"{base64.b64encode(key).decode()[:14]} {dice}")


def sides_of(board, side):
    checkers = board.state.position.state.checkers
    return tuple(tuple(checkers[each, :25].tolist()) for each in (side, 1 - side))


def names(board):
    return sorted(map(str, board.legal_moves))


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_legal_plays_agree_all_through_a_game(seed):
    board, rng = GAME.engine.board(seed=seed), random.Random(seed)
    while moves := board.legal_moves:
        side, dice = int(not board.turn), [int(die) for die in board.fen()[-2:]]
        reached = []
        for move in moves:
            (after := board.copy()).push(move)
            reached.append(sides_of(after, side))
        assert sorted(reached) == sorted(plays(*sides_of(board, side), dice))
        assert names(GAME.engine.board(board.fen())) == names(board)
        move = rng.choice(moves)
        assert board.parse_uci(str(move)) == move
        board.push(move)


def test_the_start_has_447_plays():
    rolls = itertools.combinations_with_replacement("654321", 2)
    counts = {a + b: len(GAME.engine.board(f"{START} {a}{b}").legal_moves) for a, b in rolls}
    assert (sum(counts.values()), counts["31"], counts["11"], counts["55"]) == (447, 16, 42, 4)


def test_a_game_opens_with_no_double_and_then_one_roll_in_six_is():
    first, second = Counter(), Counter()
    for seed in range(3000):
        board = GAME.engine.board(seed=seed)
        first[board.fen()] += 1
        board.push(board.legal_moves[0])
        second[board.fen()[-1] == board.fen()[-2]] += 1
    assert {*first} == {f"{START} {a}{b}" for a, b in itertools.combinations("654321", 2)}
    assert second[True] / 3000 == pytest.approx(1 / 6, abs=0.025)


def test_if_only_one_die_can_be_played_it_is_the_higher():
    assert names(board_of({24: 1}, {12: 2}, "65")) == ["24/18"]


def test_a_closed_board_leaves_only_a_pass():
    assert names(board_of({25: 1, 8: 3}, dict.fromkeys(range(1, 7), 2), "43")) == ["pass"]


@pytest.mark.parametrize(
    ("loser", "points"), [({6: 14}, 1), ({6: 14, 18: 1}, 2), ({6: 14, 19: 1}, 3), ({25: 15}, 3)]
)
def test_gammons_and_backgammons(loser, points):
    board = board_of({1: 1}, loser, "21")
    board.push_uci("1/off")
    assert (board.state.position.points, board.legal_moves) == (points, [])


@pytest.mark.parametrize(
    ("dice", "typed", "play"),
    [
        ("31", "6/5 8/5", "8/5 6/5"),
        ("65", "24/13", "24/18 18/13"),
        ("33", "8/5(2), 6/3(2)", "8/5 8/5 6/3 6/3"),
    ],
)
def test_plays_as_people_type_them(dice, typed, play):
    assert str(GAME.engine.board(f"{START} {dice}").parse_uci(typed)) == play


@pytest.mark.parametrize("text", [START, f"{START} 71", "////////////// 31", "AAAAAAAAAAAAAA 31"])
def test_a_wrong_position_is_refused(text):
    with pytest.raises(InputError, match="position"):
        GAME.engine.board(text)
