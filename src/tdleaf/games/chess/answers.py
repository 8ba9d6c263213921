"""Chess's answers to those of `games/hooks.py` that its rules do not answer by the same name."""

import numpy as np

from tdleaf.games.chess.rules.movegen import attacked_squares, legal_moves
from tdleaf.games.chess.rules.moves import is_promotion, source_of, special_of, target_of
from tdleaf.games.chess.rules.pieces import BLACK, KING, PAWN, QUEEN, WHITE
from tdleaf.games.chess.rules.position import FIFTY_MOVES, Position, captured_piece, piece_on
from tdleaf.games.chess.rules.state import lacks_mating_material, repeats
from tdleaf.games.chess.rules.static_exchange import value_of
from tdleaf.games.hooks import DRAWN, UNDECIDED
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import has, mix
from tdleaf.jit.records import Record

QUIET_MOVES = 8 * 4096  # [side, source is attacked, target is attacked][source and target]


@kernel
def verdict(
    position: Position, keys: np.ndarray, ply: int, recent_plies: int, scratch: Record
) -> int:
    clock = position.halfmove_clock
    if clock >= FIFTY_MOVES:
        is_drawn = not position.checkers or legal_moves(position, scratch.moves) > 0
    else:
        is_drawn = lacks_mating_material(position) or repeats(keys, ply, clock, recent_plies)
    return DRAWN if is_drawn else UNDECIDED


@kernel
def in_check(position: Position) -> bool:
    return position.checkers != 0


loses_without_moves = in_check


@kernel
def is_near_draw(position: Position) -> bool:
    return position.halfmove_clock >= FIFTY_MOVES - 10


@kernel
def may_pass(position: Position) -> bool:
    """With only pawns left, a pass might be better than any move."""
    return position.colours[position.side] & ~(position.kinds[PAWN] | position.kinds[KING]) != 0


@kernel
def material_gain(position: Position, move: int) -> int:
    gain = value_of(captured_piece(position, move))
    return gain + value_of(2 * QUEEN) if special_of(move) == QUEEN else gain


@kernel
def is_recapture(move: int, previous: int) -> bool:
    return target_of(move) == target_of(previous)


@kernel
def is_underpromotion(move: int) -> bool:
    return is_promotion(move) and special_of(move) != QUEEN


@kernel
def piece_and_target(position: Position, move: int) -> int:
    return piece_on(position, source_of(move)) << 6 | target_of(move)


@kernel
def arrival_index(position: Position, move: int) -> int:
    return piece_on(position, target_of(move)) << 6 | target_of(move)


@kernel
def quiet_index(position: Position, threats: int, move: int) -> int:
    flees, risks = has(threats, source_of(move)), has(threats, target_of(move))
    return (4 * position.side + 2 * flees + risks) << 12 | move & 0xFFF


@kernel
def threats(position: Position) -> int:
    return attacked_squares(position, position.side ^ 1)


@kernel
def captured_kind(position: Position, move: int) -> int:
    return captured_piece(position, move) >> 1


@kernel
def structures(position: Position) -> tuple[int, int, int]:
    """The pawns, and each side's other pieces."""
    white, black, pawns = position.colours[WHITE], position.colours[BLACK], position.kinds[PAWN]
    return mix(white & pawns) ^ black & pawns, white & ~pawns, black & ~pawns
