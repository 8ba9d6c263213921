"""A position, what attacks a square in it, and how a move changes it.

A move is its source, below seven bits of its target.
"""

import numpy as np

from tdleaf.games.hooks import NO_MOVE, Position
from tdleaf.games.xiangqi.geometry import FILE_OF, LEAPERS, LEAPS, LEGS, RANK_OF, RAYS, REVERSED
from tdleaf.games.xiangqi.pieces import (
    CANNON,
    CHARIOT,
    EMPTY,
    FILES,
    GENERAL,
    NOWHERE,
    PIECES,
    RANKS,
    SQUARES,
)
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import bit, copy_record, has, lowest, pop_lowest
from tdleaf.jit.records import record

POSITION = record(
    colours=(np.int64, (2, 2)),  # [side, word]: its squares, as bits
    key=np.int64,
    ranks=(np.uint16, RANKS),  # the occupied squares of each, as bits
    files=(np.uint16, FILES),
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
def cheapest_attacker(position: Position, square: int, side: int) -> int:
    """Its square, or NOWHERE. A general attacks the other general down an open file."""
    board, best = position.board, EMPTY << 7 | NOWHERE  # a piece, above its square
    for word in range(2):
        near = LEAPERS[side, square, word] & position.colours[side, word]
        while near:
            source, near = pop_lowest(near)
            source += 64 * word
            # A move that is only being tried leaves `colours` as it was.
            if board[source] & 1 == side and can_leap(board, source, square):
                best = min(best, board[source] << 7 | source)
    flier = 2 * GENERAL + side if board[square] >> 1 == GENERAL else 2 * CHARIOT + side
    for way in range(4):
        first, second = pieces_along(position, square, way)
        if board[second] == 2 * CANNON + side:
            best = min(best, board[second] << 7 | second)
        if board[first] in (2 * CHARIOT + side, flier):
            best = min(best, board[first] << 7 | first)
    return best & 127


@kernel
def can_leap(board: np.ndarray, source: int, target: int) -> bool:
    targets = LEAPS[board[source], source, target >> 6]
    return has(targets, target & 63) and board[LEGS[source, target]] == EMPTY


@kernel
def pieces_along(position: Position, square: int, way: int) -> tuple[int, int]:
    """The squares of the nearest two in that direction, or NOWHERE."""
    first, rest = pop_lowest(blockers(position, square, way))
    return RAYS[square, way, first] + 0, RAYS[square, way, lowest(rest)] + 0


@kernel
def blockers(position: Position, square: int, way: int) -> int:
    """Bit n is set if the square n + 1 steps that way is occupied, or off the board."""
    rank, file = RANK_OF[square], FILE_OF[square]
    line = position.files[file] if way < 2 else position.ranks[rank]
    place, length = (rank + 0, RANKS) if way < 2 else (file + 0, FILES)
    if way & 1:
        return (REVERSED[line] | -1 << RANKS) >> RANKS - place
    return (line | -1 << length) >> place + 1


@kernel
def is_attacked(position: Position, square: int, by_side: int) -> bool:
    return cheapest_attacker(position, square, by_side) != NOWHERE


@kernel
def try_move(position: Position, source: int, target: int) -> int:
    """Enough of a move to find attackers by, until `untry_move`. Returns what it captures."""
    captured = piece_on(position, target)
    position.board[target], position.board[source] = position.board[source], EMPTY
    _toggle_move(position, source, target, captured)
    return captured


@kernel
def untry_move(position: Position, source: int, target: int, captured: int) -> None:
    position.board[source], position.board[target] = position.board[target], captured
    _toggle_move(position, source, target, captured)


@kernel
def _toggle_move(position: Position, source: int, target: int, captured: int) -> None:
    _toggle_lines(position, source)
    if captured == EMPTY:
        _toggle_lines(position, target)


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
    _toggle_lines(position, square)


@kernel
def _toggle_lines(position: Position, square: int) -> None:
    rank, file = RANK_OF[square], FILE_OF[square]
    position.ranks[rank] ^= bit(file)
    position.files[file] ^= bit(rank)
