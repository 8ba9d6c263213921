"""Xiangqi's answers to those of `games/hooks.py` that its rules do not answer by the same name."""

import numpy as np

from tdleaf.games.hooks import DRAWN, UNDECIDED, Position
from tdleaf.games.xiangqi.movegen import legal_moves
from tdleaf.games.xiangqi.pieces import EMPTY, NOWHERE, SQUARES, USUAL_VALUES
from tdleaf.games.xiangqi.position import (
    DRAWING_PLIES,
    MOVE_BITS,
    cheapest_attacker,
    piece_on,
    source_of,
    target_of,
    try_move,
    untry_move,
)
from tdleaf.games.xiangqi.state import by_repetition
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import mix
from tdleaf.jit.records import Record

QUIET_MOVES = 2 << MOVE_BITS
_VALUES = np.array([*USUAL_VALUES[:-1], 10_000, 0])  # by kind; an empty square is worth nothing


@kernel
def verdict(
    position: Position, keys: np.ndarray, ply: int, recent_plies: int, scratch: Record
) -> int:
    if position.halfmove_clock >= DRAWING_PLIES:
        return DRAWN if legal_moves(position, scratch.moves) else UNDECIDED
    return by_repetition(position, keys, ply, recent_plies, scratch.position)[0]


@kernel
def in_check(position: Position) -> bool:
    return position.is_check


@kernel
def is_near_draw(position: Position) -> bool:
    return position.halfmove_clock >= DRAWING_PLIES - 10


@kernel
def may_pass(position: Position) -> bool:
    return position.phases[position.side] > 0


@kernel
def is_quiet(position: Position, move: int) -> bool:
    return position.board[target_of(move)] == EMPTY


@kernel
def captured_kind(position: Position, move: int) -> int:
    return piece_on(position, target_of(move)) >> 1


@kernel
def material_gain(position: Position, move: int) -> int:
    return _VALUES[captured_kind(position, move)]


@kernel
def see_at_least(position: Position, move: int, threshold: int) -> bool:
    surplus = material_gain(position, move) - threshold
    if surplus < 0 or surplus >= _VALUES[piece_on(position, source_of(move)) >> 1]:
        return surplus >= 0
    return _exchange(position, source_of(move), target_of(move)) >= threshold


@subroutine
def _exchange(position: Position, source: int, target: int) -> int:
    """What a capture gains, if each side then takes back for as long as that pays."""
    captured = try_move(position, source, target)
    answer, loss = cheapest_attacker(position, target, piece_on(position, target) & 1 ^ 1), 0
    if answer != NOWHERE:
        loss = max(_exchange(position, answer, target), 0)
    untry_move(position, source, target, captured)
    return _VALUES[captured >> 1] - loss


@kernel
def is_recapture(move: int, previous: int) -> bool:
    return target_of(move) == target_of(previous)


@kernel
def piece_and_target(position: Position, move: int) -> int:
    return piece_on(position, source_of(move)) * SQUARES + target_of(move)


@kernel
def arrival_index(position: Position, move: int) -> int:
    return piece_on(position, target_of(move)) * SQUARES + target_of(move)


@kernel
def quiet_index(position: Position, threats: int, move: int) -> int:
    return position.side << MOVE_BITS | move


@kernel
def structures(position: Position) -> tuple[int, int, int]:
    """The attacking material, and where each side's pieces stand."""
    colours, material = position.colours, position.phases[0] << 8 | position.phases[1]
    return material, mix(colours[0, 0]) ^ colours[0, 1], mix(colours[1, 0]) ^ colours[1, 1]
