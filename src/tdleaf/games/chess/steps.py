"""One search's leaf, packed into the 40 bytes that actors send to the learner."""

from typing import TypeAlias

import numpy as np

from tdleaf.games.chess.rules.pieces import BISHOP, BLACK, KING, KNIGHT, QUEEN, ROOK, WHITE
from tdleaf.games.chess.rules.position import Position, occupied
from tdleaf.jit.decorators import kernel
from tdleaf.jit.records import Record, record

Step: TypeAlias = Record
STEP = record(
    planes=(np.int64, 4),  # plane i has bit i of the piece on each square
    score=np.int16,  # the search's, in centipawns for White
    side=np.uint8,  # to move at the leaf
    player=np.uint8,  # to move at the root
    terminal=np.bool_,  # the leaf is a mate or a draw: its value is the sign of the score
    foreseen=np.bool_,  # the opponent's reply was the one that the search expected
    reward=np.int8,  # the result for White on a game's last step, and otherwise 0
    bound=np.uint8,
)


def are_sound(steps: np.ndarray) -> bool:
    """Whether stored steps are safe to evaluate: one king a side, and at most 32 pieces."""
    black, odd, second, third = steps["planes"].view(np.uint64).T
    kings, empty = odd & ~second & third, second & third
    has_kings = (np.bitwise_count(kings & black) == 1) & (np.bitwise_count(kings & ~black) == 1)
    return bool(np.all(has_kings & (np.bitwise_count(empty) >= 32) & (steps["side"] <= BLACK)))


@kernel
def pack(position: Position, step: Step) -> None:
    kinds, empty = position.kinds, ~occupied(position)
    step.planes[0] = position.colours[BLACK]
    step.planes[1] = kinds[KNIGHT] | kinds[ROOK] | kinds[KING]
    step.planes[2] = kinds[BISHOP] | kinds[ROOK] | empty
    step.planes[3] = kinds[QUEEN] | kinds[KING] | empty
    step.side = position.side


@kernel
def piece_at(step: Step, square: int) -> int:
    piece = 0
    for plane in range(4):
        piece |= (step.planes[plane] >> square & 1) << plane
    return piece


@kernel
def squares_of_kind(step: Step, kind: int) -> int:
    squares = -1
    for plane in range(3):
        squares &= step.planes[plane + 1] if kind >> plane & 1 else ~step.planes[plane + 1]
    return squares


@kernel
def squares_of_king(step: Step, side: int) -> int:
    return squares_of_kind(step, KING) & (~step.planes[0] if side == WHITE else step.planes[0])


@kernel
def filled_squares(step: Step) -> int:
    return ~(step.planes[2] & step.planes[3])
