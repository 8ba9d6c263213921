"""Legal moves. Each generator appends to `moves[:count]` and returns the new count."""

import numpy as np

from tdleaf.games.chess.rules.attacks import (
    BACK_RANKS,
    BETWEEN,
    EVERYWHERE,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    LINE_THROUGH,
    THIRD_RANK,
    advance,
    bishop_attacks,
    eastward,
    rook_attacks,
    westward,
)
from tdleaf.games.chess.rules.moves import (
    CASTLING,
    EN_PASSANT,
    ORDINARY,
    encode,
    source_of,
    target_of,
)
from tdleaf.games.chess.rules.pieces import KNIGHT, PAWN, QUEEN, WHITE
from tdleaf.games.chess.rules.position import (
    Position,
    attackers,
    diagonal_sliders,
    en_passant_capturers,
    king_square,
    occupied,
    straight_sliders,
)
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import bit, has, lowest, pop_lowest, several


@kernel
def legal_moves(position: Position, moves: np.ndarray) -> int:
    return _generate(position, moves, 0, EVERYWHERE, EVERYWHERE, EVERYWHERE)


@kernel
def noisy_moves(position: Position, moves: np.ndarray, count: int) -> int:
    """Captures and promotions."""
    enemies = position.colours[position.side ^ 1]
    pawn_targets = enemies | BACK_RANKS | bit(position.en_passant)
    return _generate(position, moves, count, EVERYWHERE, enemies, pawn_targets)


@kernel
def quiet_moves(position: Position, moves: np.ndarray, count: int) -> int:
    empty = ~occupied(position)
    pawn_targets = empty & ~BACK_RANKS & ~bit(position.en_passant)
    return _generate(position, moves, count, EVERYWHERE, empty, pawn_targets)


@kernel
def is_legal(position: Position, move: int, scratch: np.ndarray) -> bool:
    target = bit(target_of(move))
    for index in range(_generate(position, scratch, 0, bit(source_of(move)), target, target)):
        if scratch[index] == move:
            return True
    return False


@kernel
def attacked_squares(position: Position, side: int) -> int:
    own, blockers = position.colours[side], occupied(position)
    ahead = advance(position.kinds[PAWN] & own, side)
    attacked = westward(ahead) | eastward(ahead) | KING_ATTACKS[king_square(position, side)]
    pieces = position.kinds[KNIGHT] & own
    while pieces:
        square, pieces = pop_lowest(pieces)
        attacked |= KNIGHT_ATTACKS[square]
    pieces = diagonal_sliders(position) & own
    while pieces:
        square, pieces = pop_lowest(pieces)
        attacked |= bishop_attacks(square, blockers)
    pieces = straight_sliders(position) & own
    while pieces:
        square, pieces = pop_lowest(pieces)
        attacked |= rook_attacks(square, blockers)
    return attacked


@kernel
def _generate(
    position: Position, moves: np.ndarray, count: int, sources: int, targets: int, pawn_targets: int
) -> int:
    own, king = position.colours[position.side], king_square(position, position.side)
    sources &= own
    targets &= ~own
    if not several(position.checkers):
        checkers = position.checkers
        answers = BETWEEN[king, lowest(checkers)] | checkers if checkers else EVERYWHERE
        pawns = sources & position.kinds[PAWN]
        if pawns:
            count = _pawn_moves(position, moves, count, pawns, pawn_targets & answers)
        if position.en_passant and has(pawn_targets, position.en_passant):
            count = _en_passant_moves(position, moves, count, pawns)
        count = _piece_moves(position, moves, count, sources, targets & answers)
    if has(sources, king):
        count = _king_moves(position, moves, count, king, targets)
    return count


@kernel
def _piece_moves(
    position: Position, moves: np.ndarray, count: int, sources: int, targets: int
) -> int:
    blockers = occupied(position)
    pieces = sources & position.kinds[KNIGHT] & ~position.pinned
    while pieces:
        source, pieces = pop_lowest(pieces)
        count = _append(moves, count, source, KNIGHT_ATTACKS[source] & targets)
    pieces = sources & diagonal_sliders(position)
    while pieces:
        source, pieces = pop_lowest(pieces)
        reach = bishop_attacks(source, blockers) & _freedom(position, source)
        count = _append(moves, count, source, reach & targets)
    pieces = sources & straight_sliders(position)
    while pieces:
        source, pieces = pop_lowest(pieces)
        reach = rook_attacks(source, blockers) & _freedom(position, source)
        count = _append(moves, count, source, reach & targets)
    return count


@kernel
def _pawn_moves(position: Position, moves: np.ndarray, count: int, pawns: int, targets: int) -> int:
    side, empty = position.side, ~occupied(position)
    forward, victims = 8 if side == WHITE else -8, position.colours[side ^ 1] & targets
    ahead = advance(pawns, side)
    two_ahead = advance(ahead & empty & THIRD_RANK[side], side)
    count = _append_pawns(position, moves, count, westward(ahead) & victims, forward - 1)
    count = _append_pawns(position, moves, count, eastward(ahead) & victims, forward + 1)
    count = _append_pawns(position, moves, count, ahead & empty & targets, forward)
    return _append_pawns(position, moves, count, two_ahead & empty & targets, 2 * forward)


@kernel
def _en_passant_moves(position: Position, moves: np.ndarray, count: int, pawns: int) -> int:
    pawns &= en_passant_capturers(position, position.en_passant)
    while pawns:
        source, pawns = pop_lowest(pawns)
        moves[count] = encode(source, position.en_passant, EN_PASSANT)
        count += 1
    return count


@kernel
def _king_moves(position: Position, moves: np.ndarray, count: int, king: int, targets: int) -> int:
    steps = KING_ATTACKS[king] & targets
    while steps:
        target, steps = pop_lowest(steps)
        moves[count] = encode(king, target, ORDINARY)
        count += _is_safe(position, king, target)
    rights = position.castling >> 2 * position.side
    if rights & 1 and has(targets, king + 2) and _can_castle(position, king, king + 3, 1):
        moves[count] = encode(king, king + 2, CASTLING)
        count += 1
    if rights & 2 and has(targets, king - 2) and _can_castle(position, king, king - 4, -1):
        moves[count] = encode(king, king - 2, CASTLING)
        count += 1
    return count


@kernel
def _can_castle(position: Position, king: int, rook: int, direction: int) -> bool:
    return (
        not (position.checkers | BETWEEN[king, rook] & occupied(position))
        and _is_safe(position, king, king + direction)
        and _is_safe(position, king, king + 2 * direction)
    )


@kernel
def _is_safe(position: Position, king: int, target: int) -> bool:
    enemies = position.colours[position.side ^ 1]
    return not attackers(position, target, occupied(position) ^ bit(king)) & enemies


@kernel
def _freedom(position: Position, source: int) -> int:
    """Where a piece may go without exposing its king."""
    if has(position.pinned, source):
        return LINE_THROUGH[king_square(position, position.side), source]
    return EVERYWHERE


@kernel
def _append(moves: np.ndarray, count: int, source: int, targets: int) -> int:
    while targets:
        target, targets = pop_lowest(targets)
        moves[count] = encode(source, target, ORDINARY)
        count += 1
    return count


@kernel
def _append_pawns(
    position: Position, moves: np.ndarray, count: int, targets: int, step: int
) -> int:
    while targets:
        target, targets = pop_lowest(targets)
        if not has(_freedom(position, target - step), target):
            continue
        if has(BACK_RANKS, target):
            for kind in range(QUEEN, PAWN, -1):
                moves[count] = encode(target - step, target, kind)
                count += 1
        else:
            moves[count] = encode(target - step, target, ORDINARY)
            count += 1
    return count
