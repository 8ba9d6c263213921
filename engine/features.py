"""Which weights a position selects. The search and the learner both ask here."""

from typing import TypeAlias

import numpy as np

from engine.jit import Record, kernel, record
from engine.model import FULL_PHASE, Shape
from engine.pieces import FLIP_FILE, FLIP_RANK

Layout: TypeAlias = Record
LAYOUT = record(
    # [side, its king's square]: the king's bucket, above seven bits that mirror a piece-square.
    views=(np.uint16, (2, 64)),
    width=np.uint16,
    king_buckets=np.uint8,
    output_buckets=np.uint8,
    is_net=np.bool_,
)

_SWAP_COLOURS = 64
# The king's bucket on files a to d, from its own back rank up. The last rank given repeats.
_KING_BUCKETS = {
    1: ["0000"],
    2: ["0000", "0000", "1111"],
    4: ["0011", "2222", "3333"],
    8: ["0123", "4455", "6666", "6666", "7777"],
}


def set_layout(layout: Layout, shape: Shape) -> None:
    """Each side sees itself as White, and a net also sees its own king on the queen's side."""
    layout.width, layout.is_net = shape.width, shape.is_net
    layout.king_buckets, layout.output_buckets = shape.king_buckets, shape.output_buckets
    ranks = _KING_BUCKETS[shape.king_buckets]
    half = [[int(bucket) for bucket in ranks[min(rank, len(ranks) - 1)]] for rank in range(8)]
    buckets = np.hstack([half, np.fliplr(half)]).ravel()
    squares = np.arange(64)
    white = buckets << 7 | np.where(shape.is_net & (squares % 8 >= 4), FLIP_FILE, 0)
    layout.views[:] = white, white[squares ^ FLIP_RANK] ^ (_SWAP_COLOURS | FLIP_RANK)


@kernel
def input_row(layout: Layout, view: int, piece: int, square: int) -> int:
    return ((piece << 6 | square) ^ (view & 127)) * layout.king_buckets + (view >> 7)


@kernel
def output_bucket(layout: Layout, piece_count: int) -> int:
    return (piece_count - 1) * layout.output_buckets >> 5


@kernel
def phase_of(minors: int, rooks: int, queens: int) -> int:
    return min(minors + 2 * rooks + 4 * queens, FULL_PHASE)


@kernel
def knot_below(layout: Layout, phase: int) -> tuple[int, int]:
    """The knot at or below a phase, and the share of the next one, in parts of FULL_PHASE."""
    along = phase * (layout.width - 1)
    knot = min(along // FULL_PHASE, layout.width - 2)
    return knot, along - knot * FULL_PHASE
