"""Legal moves. Each generator appends to `moves[:count]` and returns the new count."""

import numpy as np

from tdleaf.games.hooks import Position
from tdleaf.games.xiangqi.geometry import FILE_OF, LEAPS, RANK_OF, RAYS
from tdleaf.games.xiangqi.pieces import CANNON, CHARIOT, EMPTY, NOWHERE, SQUARES
from tdleaf.games.xiangqi.position import is_attacked, piece_on, pieces_along, source_of, target_of
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import pop_lowest

MAX_MOVES = 128


@kernel
def legal_moves(position: Position, moves: np.ndarray) -> int:
    return quiet_moves(position, moves, noisy_moves(position, moves, 0))


@kernel
def noisy_moves(position: Position, moves: np.ndarray, count: int) -> int:
    return _generate(position, moves, count, True)


@kernel
def quiet_moves(position: Position, moves: np.ndarray, count: int) -> int:
    return _generate(position, moves, count, False)


@kernel
def is_legal(position: Position, move: int, scratch: np.ndarray) -> bool:
    source, target = source_of(move), target_of(move)
    if max(source, target) >= SQUARES or not _is_of(position, source, position.side):
        return False
    for index in range(_moves_from(position, source, scratch, 0, position.board[target] != EMPTY)):
        if scratch[index] == move:
            return _is_safe(position, move)
    return False


@subroutine
def _generate(position: Position, moves: np.ndarray, count: int, captures: bool) -> int:
    end = count
    for word in range(2):
        own = position.colours[position.side, word]
        while own:
            source, own = pop_lowest(own)
            end = _moves_from(position, 64 * word + source, moves, end, captures)
    for index in range(count, end):
        moves[count] = moves[index]
        count += _is_safe(position, moves[index])
    return count


@kernel
def _moves_from(
    position: Position, source: int, moves: np.ndarray, count: int, captures: bool
) -> int:
    """Whether they leave the general safe or not."""
    piece, board, enemy = piece_on(position, source), position.board, position.side ^ 1
    for index in range(8):
        target = LEAPS[piece, source, index, 0] + 0
        if target == NOWHERE:
            break
        fits = _is_of(position, target, enemy) if captures else board[target] == EMPTY
        moves[count] = source | target << 7
        count += fits & (board[LEAPS[piece, source, index, 1]] == EMPTY)
    for way in range(4 if CANNON <= piece >> 1 <= CHARIOT else 0):
        if captures:
            first, second = pieces_along(board, source, way)
            target = second if piece >> 1 == CANNON else first
            moves[count] = source | target << 7
            count += _is_of(position, target, enemy)
            continue
        for far in range(9):
            target = RAYS[source, way, far] + 0
            if target == NOWHERE or board[target] != EMPTY:
                break
            moves[count] = source | target << 7
            count += 1
    return count


@kernel
def _is_safe(position: Position, move: int) -> bool:
    """Out of check, only a move on the general's lines, or off a horse's leg, needs to be tried."""
    source, target, board = source_of(move), target_of(move), position.board
    general = position.generals[position.side] + 0
    rank, file = RANK_OF[general] + 0, FILE_OF[general] + 0
    may_shield = abs(RANK_OF[source] - rank) * abs(FILE_OF[source] - file) <= 1
    if not (position.is_check or may_shield or RANK_OF[target] == rank or FILE_OF[target] == file):
        return True
    piece, captured = board[source], board[target]
    board[source], board[target] = EMPTY, piece
    is_exposed = is_attacked(position, target if source == general else general, position.side ^ 1)
    board[source], board[target] = piece, captured
    return not is_exposed


@kernel
def _is_of(position: Position, square: int, side: int) -> bool:
    piece = piece_on(position, square)
    return (piece != EMPTY) & (piece & 1 == side)
