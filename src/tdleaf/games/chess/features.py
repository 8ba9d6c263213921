"""Which weights a position selects. The search and the learner both ask here."""

from typing import TypeAlias

import numpy as np

from tdleaf.games.chess.rules.pieces import FLIP_FILE, FLIP_RANK
from tdleaf.jit.decorators import kernel
from tdleaf.jit.records import Record, record

Layout: TypeAlias = Record
LAYOUT = record(
    # [side, its king's square]: the king's bucket, above seven bits that mirror a piece-square.
    perspectives=(np.uint16, (2, 64)),
    width=np.uint16,
    king_buckets=np.uint8,
    output_buckets=np.uint8,
    is_nnue=np.bool_,
)

_SWAP_COLOURS = 64
# The king's bucket on files a to d, from its own back rank up. The last rank given repeats.
_KING_BUCKETS = {
    1: ["0000"],
    2: ["0000", "0000", "1111"],
    4: ["0011", "2222", "3333"],
    8: ["0123", "4455", "6666", "6666", "7777"],
}


def set_layout(
    layout: Layout, width: int, king_buckets: int, output_buckets: int, is_nnue: bool
) -> None:
    """Each side sees itself as White, and a net also sees its own king on the queen's side."""
    layout.width, layout.is_nnue = width, is_nnue
    layout.king_buckets, layout.output_buckets = king_buckets, output_buckets
    ranks = _KING_BUCKETS[king_buckets]
    half = [[int(bucket) for bucket in ranks[min(rank, len(ranks) - 1)]] for rank in range(8)]
    buckets = np.hstack([half, np.fliplr(half)]).ravel()
    squares = np.arange(64)
    white = buckets << 7 | np.where(is_nnue & (squares % 8 >= 4), FLIP_FILE, 0)
    layout.perspectives[:] = white, white[squares ^ FLIP_RANK] ^ (_SWAP_COLOURS | FLIP_RANK)


@kernel
def input_row(layout: Layout, perspective: int, piece: int, square: int) -> int:
    return ((piece << 6 | square) ^ (perspective & 127)) * layout.king_buckets + (perspective >> 7)


@kernel
def output_bucket(layout: Layout, piece_count: int) -> int:
    return (piece_count - 1) * layout.output_buckets >> 5
