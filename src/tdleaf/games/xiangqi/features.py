"""A leaf as a step, and which weights it selects: the answers to `models/board_hooks.py`."""

import numpy as np

from tdleaf.games.hooks import Position, Step
from tdleaf.games.xiangqi.pieces import BLACK, EMPTY, FILES, PIECES, RANKS, SQUARES
from tdleaf.games.xiangqi.position import piece_on, source_of, target_of
from tdleaf.jit.decorators import kernel
from tdleaf.jit.records import record
from tdleaf.models.board_hooks import NO_PIECE, Layout, layout_record

LAYOUT = layout_record(SQUARES)
STEP = record(
    planes=(np.int64, (4, 2)),  # [i, word] has bit i of the piece on each square
    score=np.int16,  # the search's, in centipawns for Red
    generals=(np.uint8, 2),
    phase=np.uint8,
    side=np.uint8,
    player=np.uint8,
    terminal=np.bool_,
    foreseen=np.bool_,
    reward=np.int8,
    bound=np.uint8,
)

_MIRRORED = 2  # in a perspective, beside the side
_AS_RED = np.arange(PIECES * SQUARES, dtype=np.int16).reshape(PIECES // 2, 2, RANKS, FILES)
_AS_BLACK = _AS_RED[:, ::-1, ::-1]
_ROWS = np.array([_AS_RED, _AS_BLACK, _AS_RED[..., ::-1], _AS_BLACK[..., ::-1]]).reshape(4, -1)


def perspectives(is_nnue: bool) -> np.ndarray:
    """Each side sees itself as Red, and a net never sees its own general on the right."""
    is_mirrored = is_nnue & (np.arange(SQUARES) % FILES > FILES // 2)
    return np.arange(2)[:, None] + _MIRRORED * is_mirrored


def are_sound(steps: np.ndarray) -> bool:
    _, odd, second, third = np.moveaxis(steps["planes"].view(np.uint64), 1, 0)
    filled = ~(odd & second & third)
    pieces, is_outside = np.bitwise_count(filled).sum(axis=1), filled[:, 1] >> SQUARES - 64
    are_placed = (steps["generals"] < SQUARES).all() and (steps["side"] <= BLACK).all()
    return bool(are_placed and np.all((pieces >= 2) & (pieces <= 32) & (is_outside == 0)))


@kernel
def pack(position: Position, step: Step) -> None:
    for plane in range(4):
        step.planes[plane, 0], step.planes[plane, 1] = 0, -1 << SQUARES - 64
        for square in range(SQUARES):
            step.planes[plane, square >> 6] |= (piece_on(position, square) >> plane & 1) << (
                square & 63
            )
    step.generals[0], step.generals[1] = position.generals[0], position.generals[1]
    step.side, step.phase = position.side, game_phase(position)


@kernel
def input_row(layout: Layout, perspective: int, piece_square: int) -> int:
    return _ROWS[perspective, piece_square] + 0


@kernel
def board_words() -> int:
    return 2


@kernel
def king_square(position: Position, side: int) -> int:
    return position.generals[side] + 0


@kernel
def occupied_in(position: Position, word: int) -> int:
    return position.colours[0, word] | position.colours[1, word]


@kernel
def piece_square_on(position: Position, square: int) -> int:
    return piece_on(position, square) * SQUARES + square


@kernel
def vacated(before: Position, move: int) -> tuple[int, int]:
    target = target_of(move)
    taken = NO_PIECE if before.board[target] == EMPTY else piece_square_on(before, target)
    return piece_square_on(before, source_of(move)), taken


@kernel
def game_phase(position: Position) -> int:
    return position.phases[0] + 0 + position.phases[1]


@kernel
def leaf_phase(step: Step) -> int:
    return step.phase + 0


@kernel
def leaf_king_square(step: Step, side: int) -> int:
    return step.generals[side] + 0


@kernel
def leaf_occupied_in(step: Step, word: int) -> int:
    return ~(step.planes[1, word] & step.planes[2, word] & step.planes[3, word])


@kernel
def changed_squares(before: Step, after: Step, word: int) -> int:
    changed = 0
    for plane in range(4):
        changed |= before.planes[plane, word] ^ after.planes[plane, word]
    return changed


@kernel
def leaf_piece_square(step: Step, square: int) -> int:
    piece = 0
    for plane in range(4):
        piece |= (step.planes[plane, square >> 6] >> (square & 63) & 1) << plane
    return piece * SQUARES + square


@kernel
def owner(piece_square: int) -> int:
    return piece_square // SQUARES & 1
