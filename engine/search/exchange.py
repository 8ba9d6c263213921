"""Static exchange evaluation: what a run of captures on one square comes to.

It orders and prunes moves with the usual piece values. No score is ever made from them.
"""

import numpy as np

from engine.intrinsics import bit, lowest
from engine.jit import kernel
from engine.model import USUAL_VALUES
from engine.moves import ORDINARY, source_of, special_of, target_of
from engine.pieces import KING, KNIGHT, PAWN
from engine.position import Position, attackers, occupied, piece_on, sliding_attackers

_VALUES = np.array([*USUAL_VALUES, 0, 0])  # by kind; an empty square is worth nothing


@kernel
def value_of(piece: int) -> int:
    return _VALUES[piece >> 1 & 7]


@kernel
def gains_at_least(position: Position, move: int, threshold: int) -> bool:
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
