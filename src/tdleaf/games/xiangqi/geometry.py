"""Where each piece can go, as tables. A set of squares is two words of bits."""

import itertools
from collections.abc import Iterator

import numpy as np

from tdleaf.games.xiangqi.pieces import (
    ADVISOR,
    ELEPHANT,
    FILES,
    GENERAL,
    HORSE,
    NOWHERE,
    PIECES,
    RANKS,
    SOLDIER,
    SQUARES,
)

_STRAIGHT = ((1, 0), (-1, 0), (0, 1), (0, -1))  # as (rank, file); the first two are along a file
_DIAGONAL = tuple(itertools.product((1, -1), repeat=2))


def _square(rank: int, file: int) -> int:
    return rank * FILES + file if 0 <= rank < RANKS and 0 <= file < FILES else NOWHERE


def own_rank(piece: int, square: int) -> int:
    """Counted from its own side."""
    return RANKS - 1 - square // FILES if piece & 1 else square // FILES


def may_stand(piece: int, square: int) -> bool:
    rank, file, kind = own_rank(piece, square), square % FILES, piece >> 1
    if kind in (ADVISOR, GENERAL):
        return rank < 3 and 3 <= file <= 5 and (kind == GENERAL or (rank + file) % 2 == 1)
    if kind == ELEPHANT:
        return rank < 5 and rank % 2 == 0 and (rank + file) % 4 == 2
    return kind != SOLDIER or rank >= 5 or (rank >= 3 and file % 2 == 0)


def _leaps(piece: int, square: int) -> Iterator[tuple[int, int]]:
    """Each target, and the square that must be empty on the way, such as a horse's leg."""
    (rank, file), forward = divmod(square, FILES), -1 if piece & 1 else 1
    sideways = _STRAIGHT[2:] if own_rank(piece, square) >= 5 else ()
    steps = {SOLDIER: ((forward, 0), *sideways), ADVISOR: _DIAGONAL, GENERAL: _STRAIGHT}
    ways = [(step, None) for step in steps.get(piece >> 1, ())]
    blockable = {
        ELEPHANT: [((2 * up, 2 * right), (up, right)) for up, right in _DIAGONAL],
        HORSE: [
            ((2 * up + turn * right, 2 * right + turn * up), (up, right))
            for up, right in _STRAIGHT
            for turn in (1, -1)
        ],
    }
    for (up, right), leg in [*ways, *blockable.get(piece >> 1, ())]:
        target = _square(rank + up, file + right)
        if target != NOWHERE and may_stand(piece, target):
            yield target, _square(rank + leg[0], file + leg[1]) if leg else NOWHERE


def _leap_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    leaps = np.zeros((PIECES + 1, 128, 128), bool)
    legs = np.full((SQUARES, SQUARES), NOWHERE, np.uint8)
    for piece, square in itertools.product(range(PIECES), range(SQUARES)):
        for target, leg in _leaps(piece, square) if may_stand(piece, square) else ():
            leaps[piece, square, target], legs[square, target] = True, leg
    leapers = np.stack([leaps[side::2].any(axis=0).T for side in range(2)])
    return _as_words(leaps), _as_words(leapers), legs


def _as_words(squares: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.packbits(squares, axis=-1, bitorder="little")).view(np.int64)


def _rays() -> np.ndarray:
    rays = np.empty((SQUARES, 4, 16), np.uint8)
    for square, (way, (up, right)) in itertools.product(range(SQUARES), enumerate(_STRAIGHT)):
        rank, file = divmod(square, FILES)
        rays[square, way] = [_square(rank + far * up, file + far * right) for far in range(1, 17)]
    return rays


# LEAPS[piece, source] is its targets, LEAPERS[side, target] the squares from which that side may
# leap there, and LEGS[source, target] the square that must be empty, or NOWHERE.
LEAPS, LEAPERS, LEGS = _leap_tables()
RAYS = _rays()  # [square, direction, n] is a square, the nearest first, or NOWHERE
RANK_OF, FILE_OF = (part.astype(np.uint8) for part in np.divmod(np.arange(SQUARES + 1), FILES))
REVERSED = np.array([int(f"{line:0{RANKS}b}"[::-1], 2) for line in range(1 << RANKS)], np.uint16)
