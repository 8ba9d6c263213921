"""2048's rules and features, in the form that `games/stock/hooks.py` asks for.

The board is sixteen nibbles, row by row from the top left. Each holds its tile's power of two, so
the largest tile is 32,768, and two of those do not merge.
"""

import numpy as np

from tdleaf.games.stock.rules import State
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import pop_lowest, popcount, shift_right, wrapping_add, wrapping_subtract

UP, DOWN, LEFT, RIGHT = range(4)

_FOUR_CHANCE = 0.1
_LARGE = 10  # the power of two from which the model sees only a tile's rank
_LOW_BITS = 0x1111111111111111
_EACH_PLANE = 0x0001000100010001


def _slid_rows() -> tuple[np.ndarray, np.ndarray]:
    """For every row of four nibbles: the row after a move to the left, and the points for that."""

    def packed(cells: np.ndarray) -> np.ndarray:
        return np.take_along_axis(cells, np.argsort(cells == 0, axis=1, kind="stable"), axis=1)

    shifts = 4 * np.arange(4)
    cells, points = packed(np.arange(2**16)[:, None] >> shifts & 15), np.zeros(2**16, np.int32)
    for left in range(3):
        merges = (cells[:, left] == cells[:, left + 1]) & (cells[:, left] % 15 > 0)
        cells[merges, left] += 1
        cells[merges, left + 1] = 0
        points += merges << cells[:, left]
    return (packed(cells) << shifts).sum(axis=1).astype(np.uint16), points


_SLID, _POINTS = _slid_rows()


@kernel
def reset(state: State) -> None:
    state.tiles_due = 2


@kernel
def legal_moves(state: State, moves: np.ndarray) -> int:
    count = 0
    for move in range(4):
        moves[count] = move
        count += _slide(state.board, move)[0] != state.board
    return count


@kernel
def play(state: State, move: int) -> int:
    state.board, points = _slide(state.board, move)
    state.tiles_due = 1
    return points


@kernel
def is_over(state: State) -> bool:
    """On a full board, a move one way is possible just if the opposite one is."""
    board = state.board + 0
    return not _empty_cells(board) and _slide(board, UP)[0] == board == _slide(board, LEFT)[0]


@kernel
def chances(state: State, outcomes: np.ndarray, probabilities: np.ndarray) -> int:
    """An outcome is the new tile, in its place on an empty board."""
    empty, count = _empty_cells(state.board) if state.tiles_due else 0, 0
    each = 1 / max(popcount(empty), 1)
    while empty:
        shift, empty = pop_lowest(empty)
        outcomes[count], probabilities[count] = 1 << shift, each * (1 - _FOUR_CHANCE)
        outcomes[count + 1], probabilities[count + 1] = 2 << shift, each * _FOUR_CHANCE
        count += 2
    return count


@kernel
def happen(state: State, outcome: int) -> None:
    state.board |= outcome
    state.tiles_due -= 1


@kernel
def features(state: State, active: np.ndarray) -> int:
    """Four 6-tuples, on each of the board's eight symmetries. They are Yeh and others' (2016).

    By their cells they are 012345, 456789, 012456 and 45689a.
    """
    planes = _bit_planes(_ranked(state.board))
    for symmetry in range(8):  # each on its own, so that the loop is vectorised
        seen = _turned(planes, symmetry)
        active[symmetry] = _index(0, seen)
        active[8 + symmetry] = _index(1, seen >> 4)
        active[16 + symmetry] = _index(2, _rectangle(seen))
        active[24 + symmetry] = _index(3, _rectangle(seen >> 4))
    return 32


@kernel
def _ranked(board: int) -> int:
    """With no gaps among the large tiles: 8192 and 2048 look like 2048 and 1024.

    So what is learned beside one large tile holds beside the next, which may never have been seen.
    """
    ranked = board
    for power in range(_LARGE, 15):
        larger = _cells_above(board, power)
        is_missing = larger == _cells_above(board, power - 1)
        ranked = wrapping_subtract(ranked, larger if is_missing else 0)
    return ranked


@kernel
def _cells_above(board: int, power: int) -> int:
    """The lowest bit of each. The power is 8 or more."""
    carries = wrapping_add(board & 7 * _LOW_BITS, (15 - power) * _LOW_BITS)
    return shift_right(carries & board, 3) & _LOW_BITS


@kernel
def _bit_planes(board: int) -> int:
    """Four groups of sixteen bits: first the lowest bit of each cell, then the next, and so on."""
    return _swapped(_swapped(board, 0x0000AAAA0000AAAA, 15), 0x00000000CCCCCCCC, 30)


@kernel
def _turned(planes: int, symmetry: int) -> int:
    """Its three bits say whether to mirror the board, to turn it over, and to transpose it."""
    mirror, over, across = -(symmetry & 1), -(symmetry >> 1 & 1), -(symmetry >> 2)
    planes = _swapped(planes, mirror & 0x5555 * _EACH_PLANE, 1)
    planes = _swapped(planes, mirror & 0x3333 * _EACH_PLANE, 2)
    planes = _swapped(planes, over & 0x0F0F * _EACH_PLANE, 4)
    planes = _swapped(planes, over & 0x00FF * _EACH_PLANE, 8)
    planes = _swapped(planes, across & 0x0A0A * _EACH_PLANE, 3)
    return _swapped(planes, across & 0x00CC * _EACH_PLANE, 6)


@kernel
def _rectangle(planes: int) -> int:
    """With cells 4 to 6 moved next to cells 0 to 2."""
    return planes & 0o07 * _EACH_PLANE | planes >> 1 & 0o70 * _EACH_PLANE


@kernel
def _index(number: int, planes: int) -> int:
    """From the first six cells. Their low bits come first, so small tiles' weights lie together."""
    cells = planes & 0o77 * _EACH_PLANE
    pairs = (cells | cells >> 10) & 0x00000FFF00000FFF
    return number << 24 | (pairs | pairs >> 20) & 0xFFFFFF


@kernel
def _slide(board: int, move: int) -> tuple[int, int]:
    """The board after the move, and its points. Every move is one to the left, seen another way."""
    seen = _transposed(board) if move < LEFT else board
    seen = _mirrored(seen) if move & 1 else seen
    slid = points = 0
    for shift in range(0, 64, 16):
        row = seen >> shift & 0xFFFF
        slid, points = slid | (_SLID[row] + 0) << shift, points + _POINTS[row]
    slid = _mirrored(slid) if move & 1 else slid
    return _transposed(slid) if move < LEFT else slid, points


@kernel
def _empty_cells(board: int) -> int:
    """The lowest bit of each."""
    pairs = board | shift_right(board, 2)
    return ~(pairs | shift_right(pairs, 1)) & _LOW_BITS


@kernel
def _mirrored(board: int) -> int:
    return _swapped(_swapped(board, 0x00FF00FF00FF00FF, 8), 0x0F0F0F0F0F0F0F0F, 4)


@kernel
def _transposed(board: int) -> int:
    return _swapped(_swapped(board, 0x0000F0F00000F0F0, 12), 0x00000000FF00FF00, 24)


@kernel
def _swapped(bits: int, mask: int, distance: int) -> int:
    """The bits of `mask` change places with those that are so much higher."""
    differences = (bits ^ shift_right(bits, distance)) & mask
    return bits ^ differences ^ differences << distance
