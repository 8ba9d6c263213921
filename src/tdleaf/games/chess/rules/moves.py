"""A move in 16 bits: its source, its target and what is special about it."""

from tdleaf.games.chess.rules.pieces import KNIGHT, QUEEN
from tdleaf.jit.decorators import kernel

MAX_MOVES = 448  # a king and fifteen queens have fewer

# The specials from KNIGHT to QUEEN are promotions to that kind.
ORDINARY, EN_PASSANT, CASTLING = 0, 5, 6


@kernel
def encode(source: int, target: int, special: int) -> int:
    return source | target << 6 | special << 12


@kernel
def source_of(move: int) -> int:
    return move & 63


@kernel
def target_of(move: int) -> int:
    return move >> 6 & 63


@kernel
def special_of(move: int) -> int:
    return move >> 12 & 7


@kernel
def is_promotion(move: int) -> bool:
    return KNIGHT <= special_of(move) <= QUEEN


@kernel
def captured_square(move: int) -> int:
    return target_of(move) ^ 8 if special_of(move) == EN_PASSANT else target_of(move)
