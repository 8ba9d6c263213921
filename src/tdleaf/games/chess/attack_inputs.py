"""Facts about what the pieces attack, which a net is slow to work out from their squares.

A fact says what is so, and never what that is worth. docs/formats.md defines each one, since a
stored net depends on them all.
"""

from typing import NamedTuple

import chess
import numpy as np

from tdleaf.games.chess.rules.attacks import (
    DARK_SQUARES,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    advance,
    bishop_attacks,
    eastward,
    fill_forward,
    rook_attacks,
    westward,
)
from tdleaf.games.chess.rules.pieces import BISHOP, BLACK, KING, KNIGHT, PAWN, QUEEN, ROOK, WHITE
from tdleaf.games.chess.steps import filled_squares, squares_of_kind
from tdleaf.games.hooks import Step
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import lowest, pop_lowest, popcount
from tdleaf.models.nnue.attack_head import Facts, note

# The first of each group of subjects.
_THREAT, _MOBILITY, _PASSER, _RACE, _CHECKS, _MATERIAL = 0, 5, 9, 10, 13, 14
_DISTANCE = np.array(
    [[chess.square_distance(a, b) for b in chess.SQUARES] for a in chess.SQUARES], np.uint8
)


class Board(NamedTuple):
    """Bitboards, as values that stay in registers."""

    kinds: tuple[int, ...]
    colours: tuple[int, int]
    filled: int


class Attacks(NamedTuple):
    """The squares that one side attacks."""

    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    king: int
    once: int  # at least
    twice: int


@subroutine
def find_facts(step: Step, facts: Facts) -> None:
    board = _unpacked(step)
    facts.count, facts.mover = 0, step.side
    white, black = _attacks(board, facts, WHITE), _attacks(board, facts, BLACK)
    _note_the_rest(board, facts, WHITE, white, black)
    _note_the_rest(board, facts, BLACK, black, white)


@kernel
def _unpacked(step: Step) -> Board:
    kinds = (
        squares_of_kind(step, PAWN),
        squares_of_kind(step, KNIGHT),
        squares_of_kind(step, BISHOP),
        squares_of_kind(step, ROOK),
        squares_of_kind(step, QUEEN),
        squares_of_kind(step, KING),
    )
    filled, black = filled_squares(step), step.planes[0]
    return Board(kinds, (filled & ~black, filled & black), filled)


@kernel
def _attacks(board: Board, facts: Facts, side: int) -> Attacks:
    """On the way, it notes each piece's mobility."""
    west, east = _pawn_attacks(board, side)
    king = KING_ATTACKS[_king_square(board, side)]
    cover = west | east | king, west & east | (west | east) & king
    knights, cover = _note_mobility(board, facts, side, KNIGHT, cover)
    bishops, cover = _note_mobility(board, facts, side, BISHOP, cover)
    rooks, cover = _note_mobility(board, facts, side, ROOK, cover)
    queens, cover = _note_mobility(board, facts, side, QUEEN, cover)
    return Attacks(west | east, knights, bishops, rooks, queens, king, cover[0], cover[1])


@kernel
def _note_mobility(
    board: Board, facts: Facts, side: int, kind: int, cover: tuple[int, int]
) -> tuple[int, tuple[int, int]]:
    """Returns what this kind attacks, and adds that to the squares attacked once and twice."""
    west, east = _pawn_attacks(board, side ^ 1)
    usable = ~(board.colours[side] | west | east)
    ring = KING_ATTACKS[_king_square(board, side ^ 1)]
    pieces, attacked, (once, twice) = _pieces(board, side, kind), 0, cover
    while pieces:
        square, pieces = pop_lowest(pieces)
        reach = _reach(kind, square, board.filled)
        attacked, once, twice = attacked | reach, once | reach, twice | once & reach
        moves, pressure = popcount(reach & usable) >> (kind == QUEEN), popcount(reach & ring)
        note(facts, _MOBILITY + kind - KNIGHT, side, moves, min(pressure, 7))
    return attacked, (once, twice)


@kernel
def _note_the_rest(board: Board, facts: Facts, side: int, ours: Attacks, theirs: Attacks) -> None:
    _note_threats(board, facts, side, ours, theirs)
    _note_passers(board, facts, side, ours, theirs)
    _note_checks(board, facts, side, ours, theirs)
    _note_material(board, facts, side)


@kernel
def _note_threats(board: Board, facts: Facts, side: int, ours: Attacks, theirs: Attacks) -> None:
    """For each enemy piece that is attacked: by what, and how it is defended."""
    _, knights, bishops, rooks, queens, kings = board.kinds
    victims, minors = ours.once & board.colours[side ^ 1] & ~kings, ours.knights | ours.bishops
    # Defenders count as 0, 1 or 2, or as 3 if one is a pawn.
    odd, high = theirs.once & ~theirs.twice | theirs.pawns, theirs.twice | theirs.pawns
    while victims:
        square, victims = pop_lowest(victims)
        kind = _bits_at(square, knights | rooks, bishops | rooks, queens, 0)
        attackers = _bits_at(square, ours.pawns, minors, ours.rooks, ours.queens)
        note(facts, _THREAT + kind, side, attackers, _bits_at(square, odd, high, ours.twice, 0))


@kernel
def _note_passers(board: Board, facts: Facts, side: int, ours: Attacks, theirs: Attacks) -> None:
    """For each passed pawn: who holds the square before it, and how far the kings are from that."""
    guarded = advance(_pieces(board, side ^ 1, PAWN), side ^ 1) | theirs.pawns
    passers = _pieces(board, side, PAWN) & ~fill_forward(guarded, side ^ 1)
    while passers:
        square, passers = pop_lowest(passers)
        stop, rank = (square + 8 - 16 * side) & 63, square >> 3 ^ 7 * side
        path = _bits_at(stop, board.filled, theirs.once, ours.once, 0)
        note(facts, _PASSER, side, rank + 8 * (ours.once >> square & 1), path)
        helper = _DISTANCE[stop, _king_square(board, side)]
        chaser = _DISTANCE[stop, _king_square(board, side ^ 1)]
        note(facts, _RACE + (rank > 2) + (rank > 4), side, chaser + 8 * (rank & 1), helper)


@kernel
def _note_checks(board: Board, facts: Facts, side: int, ours: Attacks, theirs: Attacks) -> None:
    """Which kinds have a safe one, and how many squares beside the enemy king are weak."""
    king, blockers = _king_square(board, side ^ 1), board.filled
    weak = ours.once & ~theirs.twice & (theirs.king | theirs.queens)
    safe = ~board.colours[side] & (~theirs.once | weak & ours.twice)
    diagonal, straight = safe & bishop_attacks(king, blockers), safe & rook_attacks(king, blockers)
    checks = (
        (ours.knights & safe & KNIGHT_ATTACKS[king] != 0)
        + 2 * (ours.bishops & diagonal != 0)
        + 4 * (ours.rooks & straight != 0)
        + 8 * (ours.queens & (diagonal | straight) != 0)
    )
    note(facts, _CHECKS, side, checks, min(popcount(weak & theirs.king), 7))


@kernel
def _note_material(board: Board, facts: Facts, side: int) -> None:
    """What the other facts are worth depends on it."""
    bishops = _count(board, side, BISHOP)
    minors = min(_count(board, side, KNIGHT) + bishops, 7)
    note(facts, _MATERIAL, side, min(_count(board, side, PAWN), 15), minors)
    majors = min(_count(board, side, ROOK), 3) + 4 * min(_count(board, side, QUEEN), 3)
    all_bishops = board.kinds[BISHOP]  # evenly split, as bishops of opposite colours are
    are_split = 2 * popcount(all_bishops & DARK_SQUARES) == popcount(all_bishops)
    note(facts, _MATERIAL + 1, side, majors, min(bishops, 3) + 4 * are_split)


@kernel
def _reach(kind: int, square: int, blockers: int) -> int:
    if kind == KNIGHT:
        return KNIGHT_ATTACKS[square]
    diagonal = bishop_attacks(square, blockers) if kind != ROOK else 0
    return diagonal | (rook_attacks(square, blockers) if kind != BISHOP else 0)


@kernel
def _pawn_attacks(board: Board, side: int) -> tuple[int, int]:
    ahead = advance(_pieces(board, side, PAWN), side)
    return westward(ahead), eastward(ahead)


@kernel
def _pieces(board: Board, side: int, kind: int) -> int:
    return board.kinds[kind] & board.colours[side]


@kernel
def _count(board: Board, side: int, kind: int) -> int:
    return popcount(_pieces(board, side, kind))


@kernel
def _king_square(board: Board, side: int) -> int:
    return lowest(_pieces(board, side, KING))


@kernel
def _bits_at(square: int, ones: int, twos: int, fours: int, eights: int) -> int:
    """A number with one binary digit from each bitboard."""
    low = (ones >> square & 1) + 2 * (twos >> square & 1)
    return low + 4 * (fours >> square & 1) + 8 * (eights >> square & 1)
