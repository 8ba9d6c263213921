"""Which weights a position selects: chess's answers to `models/board_hooks.py`."""

import numpy as np

from tdleaf.games.chess.rules.moves import CASTLING, captured_square, source_of, special_of
from tdleaf.games.chess.rules.pieces import BISHOP, EMPTY, FLIP_FILE, FLIP_RANK, KNIGHT, QUEEN, ROOK
from tdleaf.games.chess.rules.position import Position, captured_piece, occupied, piece_on
from tdleaf.games.chess.steps import filled_squares, piece_at, squares_of_kind, squares_of_king
from tdleaf.games.hooks import Step
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import lowest, popcount
from tdleaf.models.board_hooks import NO_PIECE, Layout, layout_record

LAYOUT = layout_record(squares=64)

_SWAP_COLOURS = 64
# The king's bucket on files a to d, from its own back rank up. The last rank given repeats.
_KING_BUCKETS = {
    1: ["0000"],
    2: ["0000", "0000", "1111"],
    4: ["0011", "2222", "3333"],
    8: ["0123", "4455", "6666", "6666", "7777"],
}


def perspectives(king_buckets: int, is_nnue: bool) -> np.ndarray:
    """The king's bucket, above seven bits that mirror a piece-square.

    Each side sees itself as White, and a net also sees its own king on the queen's side.
    """
    ranks = _KING_BUCKETS[king_buckets]
    half = [[int(bucket) for bucket in ranks[min(rank, len(ranks) - 1)]] for rank in range(8)]
    buckets = np.hstack([half, np.fliplr(half)]).ravel()
    squares = np.arange(64)
    white = buckets << 7 | np.where(is_nnue & (squares % 8 >= 4), FLIP_FILE, 0)
    return np.array([white, white[squares ^ FLIP_RANK] ^ (_SWAP_COLOURS | FLIP_RANK)])


@kernel
def input_row(layout: Layout, perspective: int, piece_square: int) -> int:
    return (piece_square ^ (perspective & 127)) * layout.king_buckets + (perspective >> 7)


@kernel
def occupied_in(position: Position, word: int) -> int:
    return occupied(position)


@kernel
def piece_square_on(position: Position, square: int) -> int:
    return piece_on(position, square) << 6 | square


@kernel
def vacated(before: Position, move: int) -> tuple[int, int]:
    captured = captured_piece(before, move)
    taken = NO_PIECE if captured == EMPTY else captured << 6 | captured_square(move)
    return piece_square_on(before, source_of(move)), taken


@kernel
def moves_two_pieces(move: int) -> bool:
    return special_of(move) == CASTLING


@kernel
def game_phase(position: Position) -> int:
    kinds = position.kinds
    return _phase(kinds[KNIGHT] | kinds[BISHOP], kinds[ROOK], kinds[QUEEN])


@kernel
def leaf_phase(step: Step) -> int:
    minors = squares_of_kind(step, KNIGHT) | squares_of_kind(step, BISHOP)
    return _phase(minors, squares_of_kind(step, ROOK), squares_of_kind(step, QUEEN))


@kernel
def leaf_king_square(step: Step, side: int) -> int:
    return lowest(squares_of_king(step, side))


@kernel
def leaf_occupied_in(step: Step, word: int) -> int:
    return filled_squares(step)


@kernel
def changed_squares(before: Step, after: Step, word: int) -> int:
    changed = 0
    for plane in range(4):
        changed |= before.planes[plane] ^ after.planes[plane]
    return changed


@kernel
def leaf_piece_square(step: Step, square: int) -> int:
    return piece_at(step, square) << 6 | square


@kernel
def owner(piece_square: int) -> int:
    return piece_square >> 6 & 1


@kernel
def _phase(minors: int, rooks: int, queens: int) -> int:
    return popcount(minors) + 2 * popcount(rooks) + 4 * popcount(queens)
