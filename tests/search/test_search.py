import os
import subprocess
import sys

import chess
import pytest
from hypothesis import given, settings

from tdleaf.games.chess.rules.notation import game_from_board
from tdleaf.models.lookup import read_model
from tdleaf.models.tables.architecture import material_model
from tdleaf.search.quiescence import FREE_PLIES
from tdleaf.search.scores import MATE
from tdleaf.search.searcher import Searcher
from tests.helpers import SHAPES, noisy_model, open_boards


def search(searcher, board, **limits):
    searcher.new_game()
    searcher.set_limits(**limits)
    return searcher.search(game_from_board(board))


def is_drawn(board, ply):
    """The search also counts a position that comes twice within its own tree."""
    twice_in_tree = ply > 4 and board.copy(stack=ply - 1).is_repetition(2)
    return (
        board.is_insufficient_material()
        or board.is_fifty_moves()
        or board.is_repetition()
        or twice_in_tree
    )


def value_of_leaf(searcher, root, line):
    """For the side to move at the root."""
    board, sign = root.copy(), (-1) ** len(line)
    for move in line:
        assert board.is_legal(move)
        board.push(move)
    if not searcher.state.line.terminal:
        return sign * searcher.evaluate(board)
    if board.is_checkmate():
        return sign * (len(line) - MATE)
    assert board.is_stalemate() or is_drawn(board, len(line))
    return 0


def minimax(board, depth, evaluate, ply=0, captures=True):
    if ply and is_drawn(board, ply):
        return 0
    moves, scores = list(board.legal_moves), []
    if depth <= 0 and not board.is_check():
        scores = [evaluate(board)]
        moves = [move for move in moves if captures and (board.is_capture(move) or move.promotion)]
        if depth <= -FREE_PLIES:
            moves = [move for move in moves if move.to_square == board.peek().to_square]
    for move in moves:
        board.push(move)
        scores.append(-minimax(board, depth - 1, evaluate, ply + 1, captures))
        board.pop()
    return max(scores, default=ply - MATE if board.is_check() else 0)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("depth", "captures", "most_pieces"), [(1, False, 32), (2, True, 10), (3, False, 6)]
)
def test_without_pruning_it_is_minimax(shape, depth, captures, most_pieces):
    searcher = Searcher(noisy_model(shape), hash_mb=1)
    judge = Searcher(noisy_model(shape), hash_mb=1)
    searcher.state.selective, searcher.state.quiescent = False, captures

    def evaluate(board):
        return judge.evaluate(board.copy(stack=False))

    @settings(max_examples=5)
    @given(open_boards.filter(lambda board: board.piece_count() <= most_pieces))
    def check(board):
        assert search(searcher, board, depth=depth).score == minimax(
            board, depth, evaluate, 0, captures
        )

    check()


@pytest.mark.parametrize(
    "model", [*map(noisy_model, SHAPES), read_model()], ids=lambda model: model.architecture.kind
)
@pytest.mark.parametrize("limit", [{"depth": 1}, {"depth": 5}, {"nodes": 30_000}])
def test_the_leaf_evaluates_to_the_score(model, limit):
    """The search's sums are updated move by move, and `evaluate` makes them afresh."""
    searcher = Searcher(model, hash_mb=1)

    @given(open_boards)
    def check(board):
        result = search(searcher, board, **limit)
        assert result.score == value_of_leaf(searcher, board, result.line)

    check()


def test_corrections_stay_out_of_the_score():
    """They build up over a game of deep searches."""
    searcher, board = Searcher(read_model(), hash_mb=1), chess.Board()
    searcher.set_limits(depth=9)
    for _ in range(40):
        result = searcher.search(game_from_board(board))
        assert result.score == value_of_leaf(searcher, board, result.line)
        board.push(result.move)
    assert abs(searcher.state.corrections).max() > 1000


@pytest.mark.parametrize(
    ("fen", "move", "mate"),
    [
        ("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "a1a8", 1),
        ("5r1k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1", "b3g8", 2),
        ("7k/R7/6K1/8/8/8/8/8 b - - 0 1", "h8g8", -1),
    ],
)
def test_mates(fen, move, mate):
    result = search(Searcher(material_model()), chess.Board(fen), depth=16)
    assert (result.move.uci(), result.mate) == (move, mate)


def test_limits_are_kept():
    searcher = Searcher(read_model())
    assert search(searcher, chess.Board(), depth=4).depth == 4
    assert search(searcher, chess.Board(), nodes=5000).nodes == 5000
    assert search(searcher, chess.Board(), nodes=1).depth == 1


@pytest.mark.slow
@pytest.mark.before_release
def test_a_cpu_without_bmi2_or_avx_searches_the_same_tree():
    """In a new process twice over: recursion that is compiled wrongly fails only from the cache."""
    script = "import chess, tdleaf; print(tdleaf.load_model().search(chess.Board(), depth=9))"
    outputs = [
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | cpu, capture_output=True, check=True
        ).stdout
        for cpu in ({}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_CPU_NAME": "generic"})
    ]
    assert outputs[0] == outputs[1] == outputs[2] != b""


@pytest.mark.parametrize("shape", SHAPES[:2])
def test_new_weights_leave_no_old_evaluation_behind(shape):
    models = [noisy_model(shape, seed) for seed in (1, 2)]
    board, searcher = chess.Board(), Searcher(models[0])
    before = searcher.evaluate(board)
    searcher.set_model(models[1])
    assert searcher.evaluate(board) == Searcher(models[1]).evaluate(board) != before
