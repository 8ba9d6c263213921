"""A position, what attacks a square in it, and how a move changes it.

A move is its source, below seven bits of its target.
"""

import numpy as np

from tdleaf.games.hooks import NO_MOVE, Position
from tdleaf.games.xiangqi.geometry import LEAPERS, RAYS
from tdleaf.games.xiangqi.pieces import (
    CANNON,
    CHARIOT,
    EMPTY,
    GENERAL,
    HORSE,
    NOWHERE,
    PIECES,
    SQUARES,
)
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import bit, copy_record
from tdleaf.jit.records import record

POSITION = record(
    colours=(np.int64, (2, 2)),  # [side, word]: its squares, as bits
    key=np.int64,
    board=(np.uint8, SQUARES + 1),
    generals=(np.uint8, 2),
    phases=(np.uint8, 2),  # by side: 4 for a chariot, and 1 for a horse or a cannon
    side=np.uint8,
    is_check=np.bool_,
    halfmove_clock=np.uint8,  # since the last capture
    captured=np.uint8,  # by the last move
    last_move=np.uint16,
)
MOVE_BITS = 14
DRAWING_PLIES = 120

_KEYS = np.random.PCG64(1).random_raw((PIECES + 1) * SQUARES).view(np.int64).reshape(-1, SQUARES)
_SIDE_KEY, _KEYS[EMPTY] = int(_KEYS[EMPTY, 0]), 0
_PHASES = np.array([0, 0, 0, 1, 1, 4, 0], np.uint8)


@kernel
def source_of(move: int) -> int:
    return move & 127


@kernel
def target_of(move: int) -> int:
    return move >> 7 & 127


@kernel
def piece_on(position: Position, square: int) -> int:
    return position.board[square] & 15  # the mask makes it an int64


@subroutine
def cheapest_attacker(board: np.ndarray, square: int, side: int) -> int:
    """Its square, or NOWHERE. A general attacks the other general down an open file."""
    general = NOWHERE
    for index in range(LEAPERS.shape[2]):
        source, piece = LEAPERS[side, square, index, 0] + 0, LEAPERS[side, square, index, 2]
        if source == NOWHERE:
            break
        if board[source] == piece and board[LEAPERS[side, square, index, 1]] == EMPTY:
            if piece >> 1 <= HORSE:
                return source
            general = source
    chariot = NOWHERE
    for way in range(4):
        first, second = pieces_along(board, square, way)
        if board[second] == 2 * CANNON + side:
            return second
        if board[first] == 2 * CHARIOT + side:
            chariot = first
        elif board[first] == 2 * GENERAL + side and board[square] >> 1 == GENERAL:
            general = first
    return general if chariot == NOWHERE else chariot


@kernel
def pieces_along(board: np.ndarray, square: int, way: int) -> tuple[int, int]:
    """The squares of the nearest two in that direction, or NOWHERE."""
    first = NOWHERE
    for far in range(10):
        at = RAYS[square, way, far] + 0
        if at == NOWHERE or (board[at] != EMPTY and first != NOWHERE):
            return first, at
        first = at if board[at] != EMPTY else first
    return first, NOWHERE


@kernel
def is_attacked(position: Position, square: int, by_side: int) -> bool:
    return cheapest_attacker(position.board, square, by_side) != NOWHERE


@kernel
def put(position: Position, piece: int, square: int) -> None:
    _toggle(position, piece, square)
    position.board[square] = piece
    position.phases[piece & 1] += _PHASES[piece >> 1]
    if piece >> 1 == GENERAL:
        position.generals[piece & 1] = square


@kernel
def remove(position: Position, square: int) -> None:
    piece = piece_on(position, square)
    _toggle(position, piece, square)
    position.board[square] = EMPTY
    position.phases[piece & 1] -= _PHASES[piece >> 1]


@kernel
def make_move(before: Position, move: int, position: Position) -> None:
    source, target = source_of(move), target_of(move)
    copy_record(before, position)
    position.last_move, position.captured = move, piece_on(before, target)
    position.halfmove_clock = min(before.halfmove_clock + 1, DRAWING_PLIES)
    if position.captured != EMPTY:
        remove(position, target)
        position.halfmove_clock = 0
    remove(position, source)
    put(position, piece_on(before, source), target)
    change_sides(position)


@kernel
def take_back(position: Position, move: int, captured: int) -> None:
    """Only its pieces and its side are then right."""
    piece = piece_on(position, target_of(move))
    remove(position, target_of(move))
    put(position, piece, source_of(move))
    if captured != EMPTY:
        put(position, captured, target_of(move))
    change_sides(position)


@kernel
def pass_turn(before: Position, position: Position) -> None:
    copy_record(before, position)
    position.last_move, position.halfmove_clock = NO_MOVE, 0  # no repetition reaches across it
    change_sides(position)


@kernel
def change_sides(position: Position) -> None:
    position.side ^= 1
    position.key ^= _SIDE_KEY
    position.is_check = is_attacked(position, position.generals[position.side], position.side ^ 1)


@kernel
def likely_key_after(position: Position, move: int) -> int:
    source, target = source_of(move), target_of(move)
    piece, key = piece_on(position, source), position.key ^ _SIDE_KEY
    return (
        key
        ^ _KEYS[piece, source]
        ^ _KEYS[piece, target]
        ^ _KEYS[piece_on(position, target), target]
    )


@kernel
def _toggle(position: Position, piece: int, square: int) -> None:
    position.colours[piece & 1, square >> 6] ^= bit(square & 63)
    position.key ^= _KEYS[piece, square]
