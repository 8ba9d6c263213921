"""The compiled rules against python-chess."""

import chess
import pytest
from hypothesis import given, settings

from tdleaf.errors import InputError
from tdleaf.games.chess.rules.boards import board_from_fen
from tdleaf.games.chess.rules.notation import from_chess_move, game_from_board, to_chess_move
from tdleaf.games.chess.rules.state import ENDINGS, push
from tdleaf.games.perft import perft_by_move
from tests.helpers import CHESS, STARTS, boards


def ending_of(board):
    tests = (
        board.is_checkmate,
        board.is_stalemate,
        board.is_insufficient_material,
        board.is_fifty_moves,
        board.is_repetition,
    )
    return next((name for name, test in zip(ENDINGS[1:], tests, strict=True) if test()), "")


def slow_perft(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    leaves = 0
    for move in board.legal_moves:
        board.push(move)
        leaves += slow_perft(board, depth - 1)
        board.pop()
    return leaves


@settings(max_examples=150)
@given(boards)
def test_moves_and_endings_agree_at_every_ply(played):
    board = played.root()
    game = game_from_board(board)
    for move in played.move_stack:
        push(game, from_chess_move(game, move))
        board.push(move)
        ours = [to_chess_move(legal).uci() for legal in game.moves[: game.move_count]]
        assert sorted(ours) == sorted(legal.uci() for legal in board.legal_moves)
        assert ENDINGS[game.ending] == ending_of(board)
    assert game.position.key == game_from_board(chess.Board(board.fen())).position.key


@pytest.mark.parametrize("fen", STARTS)
def test_perft(fen):
    board = chess.Board(fen)
    assert sum(perft_by_move(CHESS.engine, board, 3).values()) == slow_perft(board, 3)


@pytest.mark.parametrize(
    ("fen", "moves", "ending"),
    [
        (chess.STARTING_FEN, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1", ""),
        (chess.STARTING_FEN, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "repetition"),
        # The first time round, Black could have taken en passant: that was another position.
        ("4k3/8/8/8/3p4/8/4P3/4K3 w - - 0 1", "e4 Kd8 Kd1 Ke8 Ke1 Kd8 Kd1 Ke8 Ke1", ""),
        # Here the pawn was pinned, so it was the same position.
        ("8/8/8/8/R2p3k/8/4P3/K7 w - - 0 1", "e4 Kh5 Kb1 Kh4 Ka1 Kh5 Kb1 Kh4 Ka1", "repetition"),
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 90", "Ra8", "checkmate"),
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 90", "Ra7", "fifty moves"),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "Qf7", "stalemate"),
        ("4k3/8/8/8/8/2b5/3r4/2B1K3 w - - 0 1", "Bxd2", "insufficient material"),
    ],
)
def test_endings(fen, moves, ending):
    board = chess.Board(fen)
    for san in moves.split():
        board.push_san(san)
    assert ENDINGS[game_from_board(board).ending] == ending_of(board) == ending


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("8/8/8/8/8/8/8/4K3 w - - 0 1", "missing king"),
        ("4k2P/8/8/8/8/8/8/4K3 w - - 0 1", "pawns on backrank"),
        ("4k3/4R3/8/8/8/8/8/4K3 w - - 0 1", "opposite check"),
        ("7k/8/8/8/8/NNNNNNNN/NNNNNNNN/K7 w - - 0 1", "too much material"),
        ("bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1", "Chess960"),
        ("hello", "hello"),
    ],
)
def test_unplayable_positions_are_refused(fen, cause):
    with pytest.raises(InputError, match=cause):
        board_from_fen(fen)
