"""What an NNUE asks of a game with pieces on squares, such as chess and xiangqi.

A piece-square is one number for a piece on a square, as in the search's `arrival_index`. Sets of
squares are bitboards, in as many words of 64 as the board needs.
"""

from typing import TypeAlias

import numpy as np

from tdleaf.games.hooks import Position, Step
from tdleaf.jit.binding import hook
from tdleaf.jit.decorators import kernel
from tdleaf.jit.pointers import Pointer
from tdleaf.jit.records import Record, record

Layout: TypeAlias = Record  # from `layout_record`
NO_PIECE = -1


def layout_record(squares: int) -> np.dtype:
    return record(
        perspectives=(np.uint16, (2, squares)),  # [side, its king's square], for `input_row`
        width=np.uint16,
        attack_width=np.uint16,
        king_buckets=np.uint8,
        output_buckets=np.uint8,
        is_nnue=np.bool_,
    )


@kernel
def output_bucket(layout: Layout, piece_count: int) -> int:
    return (piece_count - 1) * layout.output_buckets >> 5


@hook
def input_row(layout: Layout, perspective: int, piece_square: int) -> int:
    raise NotImplementedError


@hook
def board_words() -> int:
    return 1


# Of a position in the search.


@hook
def king_square(position: Position, side: int) -> int:
    raise NotImplementedError


@hook
def occupied_in(position: Position, word: int) -> int:
    raise NotImplementedError


@hook
def piece_square_on(position: Position, square: int) -> int:
    raise NotImplementedError


@hook
def vacated(before: Position, move: int) -> tuple[int, int]:
    """The piece-squares of the piece that moves, and of the one that it takes, or NO_PIECE."""
    raise NotImplementedError


@hook
def moves_two_pieces(move: int) -> bool:
    return False


@hook
def game_phase(position: Position) -> int:
    """For tables: from 0 in the endgame to FULL_PHASE."""
    raise NotImplementedError


# Of a leaf in the learner.


@hook
def leaf_king_square(step: Step, side: int) -> int:
    raise NotImplementedError


@hook
def leaf_occupied_in(step: Step, word: int) -> int:
    raise NotImplementedError


@hook
def changed_squares(before: Step, after: Step, word: int) -> int:
    raise NotImplementedError


@hook
def leaf_piece_square(step: Step, square: int) -> int:
    raise NotImplementedError


@hook
def owner(piece_square: int) -> int:
    raise NotImplementedError


@hook
def leaf_phase(step: Step) -> int:
    raise NotImplementedError


@hook
def find_facts(step: Step, facts: Record) -> None:
    """For `nnue/attack_head.py`, where the game has any."""


# A user's evaluator, where the game allows one.


@hook
def evaluator_output(evaluate: Pointer, step: Step, weights: np.ndarray) -> float:
    return 0.0


@hook
def add_evaluator_gradient(
    add_gradient: Pointer, step: Step, weights: np.ndarray, scale: float, gradient: np.ndarray
) -> None:
    pass


@hook
def check_evaluator_gradient(
    add_gradient: Pointer, steps: np.ndarray, weights: np.ndarray, gradient: np.ndarray
) -> None:
    pass
