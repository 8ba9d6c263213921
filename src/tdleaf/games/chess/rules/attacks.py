"""The squares that each kind of piece attacks."""

from typing import Any

import chess
import numpy as np

from tdleaf.games.chess.rules.pieces import WHITE
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import bit, highest, shift_right, wrapping_subtract


def bitboards(unsigned: Any) -> np.ndarray:
    """python-chess's bitboards as ours, which are signed."""
    return np.array(unsigned, np.uint64).view(np.int64)


def _half_lines(square: int) -> list[list[int]]:
    """The rank, file and two diagonals through a square: the part below it, and the part above."""
    file, rank = chess.square_file(square), chess.square_rank(square)
    lines = [
        [
            chess.square(file + step * across, rank + step * up)
            for step in range(-7, 8)
            if 0 <= file + step * across < 8 and 0 <= rank + step * up < 8
        ]
        for across, up in ((1, 0), (0, 1), (1, 1), (-1, 1))
    ]
    return [
        [sum(1 << s for s in line if s < square), sum(1 << s for s in line if s > square)]
        for line in lines
    ]


_SQUARES = range(64)
_HALF_LINES = bitboards([_half_lines(square) for square in _SQUARES])

KNIGHT_ATTACKS = bitboards(chess.BB_KNIGHT_ATTACKS)
KING_ATTACKS = bitboards(chess.BB_KING_ATTACKS)
PAWN_ATTACKS = bitboards([chess.BB_PAWN_ATTACKS[chess.WHITE], chess.BB_PAWN_ATTACKS[chess.BLACK]])
STRAIGHT_RAYS = np.bitwise_or.reduce(_HALF_LINES[:, :2], axis=(1, 2))
DIAGONAL_RAYS = np.bitwise_or.reduce(_HALF_LINES[:, 2:], axis=(1, 2))
BETWEEN = bitboards([[chess.between(a, b) for b in _SQUARES] for a in _SQUARES])
LINE_THROUGH = bitboards([[chess.ray(a, b) for b in _SQUARES] for a in _SQUARES])

EVERYWHERE = -1
FILE_A, FILE_H, BACK_RANKS, DARK_SQUARES = bitboards(
    [chess.BB_FILE_A, chess.BB_FILE_H, chess.BB_BACKRANKS, chess.BB_DARK_SQUARES]
).tolist()
THIRD_RANK = bitboards([chess.BB_RANK_3, chess.BB_RANK_6])


@kernel
def _slide(square: int, line: int, occupied: int) -> int:
    """Along one line, up to the nearest piece on each side.

    Subtracting the nearest piece below from the pieces above flips just the bits between them.
    """
    below, above = _HALF_LINES[square, line, 0], _HALF_LINES[square, line, 1]
    nearest_below = bit(highest(below & occupied | 1))
    blockers = above & occupied
    return (below | above) & (blockers ^ wrapping_subtract(blockers, nearest_below))


@kernel
def rook_attacks(square: int, occupied: int) -> int:
    return _slide(square, 0, occupied) | _slide(square, 1, occupied)


@kernel
def bishop_attacks(square: int, occupied: int) -> int:
    return _slide(square, 2, occupied) | _slide(square, 3, occupied)


@kernel
def advance(pawns: int, side: int) -> int:
    return pawns << 8 if side == WHITE else shift_right(pawns, 8)


@kernel
def fill_forward(pawns: int, side: int) -> int:
    """With all the squares ahead of them."""
    for shift in (8, 16, 32):
        pawns |= pawns << shift if side == WHITE else shift_right(pawns, shift)
    return pawns


@kernel
def westward(pieces: int) -> int:
    return shift_right(pieces & ~FILE_A, 1)


@kernel
def eastward(pieces: int) -> int:
    return (pieces & ~FILE_H) << 1
