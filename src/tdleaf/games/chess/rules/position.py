"""A position, and how a move changes it."""

from typing import TypeAlias

import chess
import numpy as np

from tdleaf.games.chess.rules.attacks import (
    BETWEEN,
    DIAGONAL_RAYS,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    PAWN_ATTACKS,
    STRAIGHT_RAYS,
    bishop_attacks,
    rook_attacks,
)
from tdleaf.games.chess.rules.moves import (
    CASTLING,
    captured_square,
    is_promotion,
    source_of,
    special_of,
    target_of,
)
from tdleaf.games.chess.rules.pieces import BISHOP, EMPTY, KING, KNIGHT, PAWN, PIECES, QUEEN, ROOK
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import bit, copy_record, lowest, pop_lowest, several
from tdleaf.jit.records import Record, record

Position: TypeAlias = Record
POSITION = record(
    kinds=(np.int64, 6),
    colours=(np.int64, 2),
    board=(np.uint8, 64),
    key=np.int64,  # Zobrist hash
    checkers=np.int64,
    pinned=np.int64,  # pieces that alone shield the mover's king
    side=np.uint8,
    castling=np.uint8,  # one bit for each of CASTLING_ROOKS
    en_passant=np.uint8,  # the target of a legal en passant capture, or 0
    halfmove_clock=np.uint8,  # since the last capture or pawn move, up to FIFTY_MOVES
)

FIFTY_MOVES = 100
CASTLING_ROOKS = (chess.H1, chess.A1, chess.H8, chess.A8)

_RIGHTS_KEPT = np.full(64, 0b1111, np.uint8)  # by a move from or to each square
_RIGHTS_KEPT[list(CASTLING_ROOKS)] = 0b1110, 0b1101, 0b1011, 0b0111
_RIGHTS_KEPT[[chess.E1, chess.E8]] = 0b1100, 0b0011

_KEYS = np.random.PCG64(0).random_raw((PIECES + 3) * 64).view(np.int64).reshape(-1, 64)
_CASTLING_KEYS, _EN_PASSANT_KEYS, _SIDE_KEYS = range(PIECES, PIECES + 3)


@kernel
def occupied(position: Position) -> int:
    return position.colours[0] | position.colours[1]


@kernel
def king_square(position: Position, side: int) -> int:
    return lowest(position.kinds[KING] & position.colours[side])


@kernel
def straight_sliders(position: Position) -> int:
    return position.kinds[ROOK] | position.kinds[QUEEN]


@kernel
def diagonal_sliders(position: Position) -> int:
    return position.kinds[BISHOP] | position.kinds[QUEEN]


@kernel
def piece_on(position: Position, square: int) -> int:
    return position.board[square] & 15  # the mask makes it an int64


@kernel
def captured_piece(position: Position, move: int) -> int:
    return piece_on(position, captured_square(move))


@kernel
def is_quiet(position: Position, move: int) -> bool:
    return captured_piece(position, move) == EMPTY and not is_promotion(move)


@kernel
def sliding_attackers(position: Position, square: int, blockers: int) -> int:
    straight = rook_attacks(square, blockers) & straight_sliders(position)
    return straight | bishop_attacks(square, blockers) & diagonal_sliders(position)


@kernel
def attackers(position: Position, square: int, blockers: int) -> int:
    """The pieces of both colours that attack a square, if just `blockers` were on the board."""
    pawns = PAWN_ATTACKS[0, square] & position.colours[1]
    pawns |= PAWN_ATTACKS[1, square] & position.colours[0]
    return blockers & (
        pawns & position.kinds[PAWN]
        | KNIGHT_ATTACKS[square] & position.kinds[KNIGHT]
        | KING_ATTACKS[square] & position.kinds[KING]
        | sliding_attackers(position, square, blockers)
    )


@kernel
def en_passant_capturers(position: Position, target: int) -> int:
    """The mover's pawns that can take en passant. It empties two squares, so pins do not tell."""
    side = position.side
    king, enemies = king_square(position, side), position.colours[side ^ 1]
    pawns = PAWN_ATTACKS[side ^ 1, target] & position.kinds[PAWN] & position.colours[side]
    capturers = 0
    while pawns:
        source, pawns = pop_lowest(pawns)
        afterwards = occupied(position) ^ bit(source) ^ bit(target) ^ bit(target ^ 8)
        if not attackers(position, king, afterwards) & enemies:
            capturers |= bit(source)
    return capturers


@kernel
def put(position: Position, piece: int, square: int) -> None:
    _toggle(position, piece, square)
    position.board[square] = piece


@kernel
def remove(position: Position, piece: int, square: int) -> None:
    _toggle(position, piece, square)
    position.board[square] = EMPTY


@kernel
def clear(position: Position) -> None:
    position.kinds[:] = 0
    position.colours[:] = 0
    position.board[:] = EMPTY
    position.key = 0


@kernel
def make_move(before: Position, move: int, position: Position) -> None:
    """Write into `position` what a legal move leads to."""
    source, target = source_of(move), target_of(move)
    piece, captured = piece_on(before, source), captured_piece(before, move)
    copy_record(before, position)
    position.key ^= _state_key(before)
    position.halfmove_clock = min(before.halfmove_clock + 1, FIFTY_MOVES)
    position.castling &= _RIGHTS_KEPT[source] & _RIGHTS_KEPT[target]

    if captured != EMPTY:
        remove(position, captured, captured_square(move))
        position.halfmove_clock = 0
    remove(position, piece, source)
    put(position, 2 * special_of(move) + before.side if is_promotion(move) else piece, target)
    if special_of(move) == CASTLING:
        rook = 2 * ROOK + before.side
        remove(position, rook, target | 7 if target > source else target & ~7)
        put(position, rook, (source + target) >> 1)

    ep_square = 0
    if piece >> 1 == PAWN:
        position.halfmove_clock = 0
        ep_square = target ^ 8 if source ^ target == 16 else 0
    begin_turn(position, before.side ^ 1, ep_square)


@kernel
def likely_key_after(position: Position, move: int) -> int:
    """Quick, and right unless the move promotes or has to do with castling or en passant."""
    source, target = source_of(move), target_of(move)
    piece, captured = piece_on(position, source), piece_on(position, target)
    key = position.key ^ _KEYS[_SIDE_KEYS, 0] ^ _KEYS[_SIDE_KEYS, 1]
    key ^= _KEYS[captured, target] if captured != EMPTY else 0
    return key ^ _KEYS[piece, source] ^ _KEYS[piece, target]


@kernel
def pass_turn(before: Position, position: Position) -> None:
    copy_record(before, position)
    position.key ^= _state_key(before)
    position.halfmove_clock = 0  # no repetition reaches across a pass
    begin_turn(position, before.side ^ 1, 0)


@kernel
def begin_turn(position: Position, side: int, ep_square: int) -> None:
    """Complete a position whose pieces and castling rights are in place."""
    position.side = side
    can_take = ep_square != 0 and en_passant_capturers(position, ep_square) != 0
    position.en_passant = ep_square if can_take else 0
    position.key ^= _state_key(position)
    _find_checks_and_pins(position)


@kernel
def _find_checks_and_pins(position: Position) -> None:
    side = position.side
    king, enemies = king_square(position, side), position.colours[side ^ 1]
    checkers = enemies & (
        PAWN_ATTACKS[side, king] & position.kinds[PAWN]
        | KNIGHT_ATTACKS[king] & position.kinds[KNIGHT]
    )
    in_line = enemies & (
        STRAIGHT_RAYS[king] & straight_sliders(position)
        | DIAGONAL_RAYS[king] & diagonal_sliders(position)
    )
    pinned = 0
    while in_line:
        slider, in_line = pop_lowest(in_line)
        shields = BETWEEN[king, slider] & occupied(position)
        checkers |= 0 if shields else bit(slider)
        pinned |= 0 if several(shields) else shields
    position.checkers = checkers
    position.pinned = pinned


@kernel
def _state_key(position: Position) -> int:
    return (
        _KEYS[_CASTLING_KEYS, position.castling]
        ^ _KEYS[_EN_PASSANT_KEYS, position.en_passant]
        ^ _KEYS[_SIDE_KEYS, position.side]
    )


@kernel
def _toggle(position: Position, piece: int, square: int) -> None:
    position.kinds[piece >> 1] ^= bit(square)
    position.colours[piece & 1] ^= bit(square)
    position.key ^= _KEYS[piece, square]
