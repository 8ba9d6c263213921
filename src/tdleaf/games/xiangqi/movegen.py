"""Legal moves. Each generator appends to `moves[:count]` and returns the new count."""

import numpy as np

from tdleaf.games.hooks import Position
from tdleaf.games.xiangqi.geometry import FILE_OF, LEAPS, LEGS, RANK_OF, RAYS
from tdleaf.games.xiangqi.pieces import CANNON, CHARIOT, EMPTY, FILES, SQUARES
from tdleaf.games.xiangqi.position import (
    blockers,
    is_attacked,
    piece_on,
    pieces_along,
    source_of,
    target_of,
    try_move,
    untry_move,
)
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import lowest, pop_lowest

MAX_MOVES = 136  # no position has 120, and a slider writes a few past its last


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
    piece, enemy = piece_on(position, source), position.side ^ 1
    if CANNON <= piece >> 1 <= CHARIOT:
        for way in range(4):
            if captures:
                first, second = pieces_along(position, source, way)
                target = second if piece >> 1 == CANNON else first
                moves[count] = source | target << 7
                count += _is_of(position, target, enemy)
                continue
            for far in range(FILES):  # all of them, since a loop of one length is the quickest
                moves[count + far] = source | RAYS[source, way, far] << 7
            count += lowest(blockers(position, source, way))
        return count
    for word in range(2):
        theirs, own = position.colours[enemy, word], position.colours[position.side, word]
        targets = LEAPS[piece, source, word] & (theirs if captures else ~(theirs | own))
        while targets:
            target, targets = pop_lowest(targets)
            target += 64 * word
            moves[count] = source | target << 7
            count += position.board[LEGS[source, target]] == EMPTY
    return count


@kernel
def _is_safe(position: Position, move: int) -> bool:
    """Out of check, only a move on the general's lines, or off a horse's leg, needs to be tried."""
    source, target = source_of(move), target_of(move)
    general = position.generals[position.side] + 0
    rank, file = RANK_OF[general] + 0, FILE_OF[general] + 0
    may_shield = abs(RANK_OF[source] - rank) * abs(FILE_OF[source] - file) <= 1
    if not (position.is_check or may_shield or RANK_OF[target] == rank or FILE_OF[target] == file):
        return True
    captured = try_move(position, source, target)
    is_exposed = is_attacked(position, target if source == general else general, position.side ^ 1)
    untry_move(position, source, target, captured)
    return not is_exposed


@kernel
def _is_of(position: Position, square: int, side: int) -> bool:
    piece = piece_on(position, square)
    return (piece != EMPTY) & (piece & 1 == side)
