"""Static exchange evaluation (SEE): what a run of captures on one square comes to.

It orders and prunes moves with the usual piece values. No score is ever made from them.
"""

import numpy as np

from tdleaf.games.chess.rules.moves import ORDINARY, source_of, special_of, target_of
from tdleaf.games.chess.rules.pieces import KING, KNIGHT, PAWN, USUAL_VALUES
from tdleaf.games.chess.rules.position import (
    Position,
    attackers,
    occupied,
    piece_on,
    sliding_attackers,
)
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import bit, lowest

_VALUES = np.array([*USUAL_VALUES, 0, 0])  # by kind; an empty square is worth nothing


@kernel
def value_of(piece: int) -> int:
    return _VALUES[piece >> 1 & 7]


@kernel
def see_at_least(position: Position, move: int, threshold: int) -> bool:
    if special_of(move) != ORDINARY:
        return threshold <= 0
    source, target = source_of(move), target_of(move)
    surplus = value_of(piece_on(position, target)) - threshold
    if surplus < 0:
        return False
    at_stake = value_of(piece_on(position, source)) - surplus
    if at_stake <= 0:
        return True

    blockers = occupied(position) ^ bit(source)
    contenders = attackers(position, target, blockers)
    side, succeeds = position.side ^ 1, True
    while contenders & position.colours[side]:
        own, kind = contenders & position.colours[side], PAWN
        while not own & position.kinds[kind]:
            kind += 1
        if kind == KING:
            return succeeds if contenders & ~own else not succeeds
        succeeds = not succeeds
        at_stake = _VALUES[kind] - at_stake
        if at_stake < succeeds:
            break
        blockers ^= bit(lowest(own & position.kinds[kind]))
        if kind != KNIGHT:
            contenders |= sliding_attackers(position, target, blockers)
        contenders &= blockers
        side ^= 1
    return succeeds
