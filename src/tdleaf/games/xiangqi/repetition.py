"""Who loses when a position comes again: a side that alone has checked, or chased, throughout."""

import numpy as np

from tdleaf.games.hooks import DRAWN, KEY_RING, LOST, NO_MOVE, UNDECIDED, WON, Position
from tdleaf.games.xiangqi.chasing import chases
from tdleaf.games.xiangqi.pieces import EMPTY, GENERAL, SQUARES
from tdleaf.games.xiangqi.position import MOVE_BITS, source_of, take_back, target_of
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import copy_record, has

_CHECK_BIT = MOVE_BITS + 4
_KEY_SHIFT = _CHECK_BIT + 1


@kernel
def trace(position: Position) -> int:
    """Most of its key, above whether it is check, and what is needed to take its move back."""
    key = position.key >> _KEY_SHIFT << _KEY_SHIFT
    return (
        key | position.is_check << _CHECK_BIT | position.captured << MOVE_BITS | position.last_move
    )


@kernel
def repeated_since(position: Position, traces: np.ndarray, ply: int, recent_plies: int) -> int:
    """The plies since the first of its three times, or of two that are recent; or else 0."""
    seen_before = False
    for back in range(4, min(position.halfmove_clock, ply) + 1, 2):
        if (traces[(ply - back) % KEY_RING] ^ position.key) >> _KEY_SHIFT == 0:
            if seen_before or back < recent_plies:
                return back
            seen_before = True
    return 0


@kernel
def perpetual_check(traces: np.ndarray, ply: int, plies: int) -> int:
    """For the side to move, after a cycle of so many plies; UNDECIDED if neither side has."""
    suffers = gives = True
    for back in range(0, plies, 2):
        suffers &= has(traces[(ply - back) % KEY_RING], _CHECK_BIT)
        gives &= has(traces[(ply - back - 1) % KEY_RING], _CHECK_BIT)
    return _blame(suffers, gives) if suffers or gives else UNDECIDED


@subroutine
def perpetual_chase(
    position: Position, traces: np.ndarray, ply: int, plies: int, scratch: Position
) -> int:
    """Likewise, but DRAWN if neither side has."""
    suffers = gives = False
    for square in range(SQUARES):
        piece = position.board[square]
        if piece != EMPTY and piece >> 1 != GENERAL:
            copy_record(position, scratch)
            is_chased = _is_always_chased(scratch, square, traces, ply, plies)
            suffers |= is_chased and piece & 1 == position.side
            gives |= is_chased and piece & 1 != position.side
    return _blame(suffers, gives)


@kernel
def _is_always_chased(
    position: Position, square: int, traces: np.ndarray, ply: int, plies: int
) -> bool:
    """Follow one piece back through the cycle, and the move that led into it."""
    owner = position.board[square] & 1
    for back in range(plies + 1):
        earlier = traces[(ply - back) % KEY_RING]
        move, captured = earlier & (1 << MOVE_BITS) - 1, earlier >> MOVE_BITS & 15
        if move == NO_MOVE:
            break
        if position.side == owner and not chases(position, move, captured, square):
            return False
        square = source_of(move) if square == target_of(move) else square
        take_back(position, move, captured)
    return True


@kernel
def _blame(suffers: bool, gives: bool) -> int:
    return DRAWN if suffers == gives else WON if suffers else LOST
