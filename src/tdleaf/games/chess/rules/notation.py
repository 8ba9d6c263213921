"""Between python-chess's boards and moves and the compiled ones."""

import chess
import numpy as np

from tdleaf.errors import InputError
from tdleaf.games.chess.rules.boards import check_board
from tdleaf.games.chess.rules.pieces import BLACK, EMPTY, KNIGHT, QUEEN, WHITE
from tdleaf.games.chess.rules.position import CASTLING_ROOKS, FIFTY_MOVES
from tdleaf.games.chess.rules.state import GAME_STATE, GameState, push, set_up
from tdleaf.jit.records import new


def to_chess_move(code: int) -> chess.Move:
    move = int(code)
    special = move >> 12
    return chess.Move(
        move & 63, move >> 6 & 63, special + 1 if KNIGHT <= special <= QUEEN else None
    )


def from_chess_move(game: GameState, move: chess.Move) -> int:
    legal = game.moves[: game.move_count]
    for candidate in legal[legal & 0xFFF == move.from_square | move.to_square << 6].tolist():
        if to_chess_move(candidate) == move:
            return candidate
    raise InputError(f"{move} is not a legal move")


def game_from_board(board: chess.Board) -> GameState:
    game = new(GAME_STATE)
    load_board(game, board)
    return game


def load_board(game: GameState, board: chess.Board) -> None:
    """Set a game to a board's position, with as much of its past as a repetition can reach."""
    start = check_board(board).copy(stack=min(board.halfmove_clock, FIFTY_MOVES))
    recent: list[chess.Move] = []
    while start.move_stack and start.peek():  # a null move ends the past
        recent.append(start.pop())
    _load_position(game, check_board(start))
    for move in reversed(recent):
        push(game, from_chess_move(game, move))


def _load_position(game: GameState, board: chess.Board) -> None:
    pieces = np.full(64, EMPTY, np.uint8)
    for square, piece in board.piece_map().items():
        pieces[square] = 2 * (piece.piece_type - 1) + (WHITE if piece.color else BLACK)
    rights = board.clean_castling_rights()
    castling = sum((rights >> rook & 1) << index for index, rook in enumerate(CASTLING_ROOKS))
    is_ep_valid = not board.status() & chess.STATUS_INVALID_EP_SQUARE
    ep_square = (board.ep_square or 0) if is_ep_valid else 0
    side = WHITE if board.turn else BLACK
    set_up(game, pieces, side, castling, ep_square, min(board.halfmove_clock, FIFTY_MOVES))
