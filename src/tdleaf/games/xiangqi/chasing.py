"""Which pieces a move chases, by the Asian rules as engines play them.

A move chases a piece if it makes a new threat to win it. Generals and soldiers may threaten freely.
A general is checked, not chased, and a soldier that has not crossed the river is fair game.

This runs only when a position repeats, so it is written to be read, and not to be quick.
"""

import numpy as np

from tdleaf.games.hooks import Position
from tdleaf.games.xiangqi.geometry import FILE_OF, RANK_OF
from tdleaf.games.xiangqi.pieces import (
    ADVISOR,
    CANNON,
    CHARIOT,
    ELEPHANT,
    EMPTY,
    GENERAL,
    HORSE,
    SOLDIER,
    SQUARES,
)
from tdleaf.games.xiangqi.position import can_leap, source_of, target_of
from tdleaf.jit.decorators import kernel, subroutine


@subroutine
def chases(position: Position, move: int, captured: int, victim: int) -> bool:
    """Whether the move that led to this position chases the piece on the square `victim`."""
    board, side = position.board, position.side + 0
    for square in range(SQUARES):
        if board[square] == EMPTY or not _attacks(board, square, victim):
            continue
        is_chaser = board[square] & 1 != side
        was_attacking, was_shield = _as_before(position, move, captured, square, victim)
        is_new_shield = _shields(position, square, side) and not was_shield
        if is_chaser and not was_attacking and _would_win(position, square, victim):
            return True
        # It can capture with discovered check, so only the general could take it back.
        if is_chaser and is_new_shield and not _is_saved_by_general(position, square, victim):
            return True
        # Its protector has just been pinned.
        is_exposed = not is_chaser and is_new_shield and _is_fair_victim(board, victim)
        if is_exposed and _has_free_attacker(position, victim):
            return True
    return False


@subroutine
def _as_before(
    position: Position, move: int, captured: int, square: int, victim: int
) -> tuple[bool, bool]:
    """Whether the piece on `square` attacked the victim before the move, and was a shield."""
    board, source, target = position.board, source_of(move), target_of(move)
    generals, mover = position.generals, position.side ^ 1
    general = generals[mover] + 0
    board[source], board[target] = board[target], captured
    generals[mover] = source if general == target else general
    was_shield = board[square] != EMPTY and _shields(position, square, position.side)
    was_attacking = square != target and _attacks(board, square, victim)
    if square == target and CANNON <= board[source] >> 1 <= CHARIOT:
        # Along its own line, a threat is new only if it passes the square that the piece has left.
        is_along = _are_in_line(source, victim) and _are_in_line(target, victim)
        was_attacking = is_along and _between(board, target, victim) == (
            board[source] >> 1 == CANNON
        )
    board[target], board[source], generals[mover] = board[source], EMPTY, general
    return was_attacking, was_shield


@subroutine
def _would_win(position: Position, attacker: int, victim: int) -> bool:
    board = position.board
    kind, prey = board[attacker] >> 1, board[victim] >> 1
    if kind in (SOLDIER, GENERAL) or not _is_fair_victim(board, victim):
        return False
    if (prey == CHARIOT and kind != CHARIOT) or (kind in (ADVISOR, ELEPHANT) and prey >= HORSE):
        return True
    is_exchange = prey == kind and _attacks(board, victim, attacker)
    if is_exchange and not (_is_pinned(position, victim) and not _is_hemmed_horse(board, attacker)):
        return False
    return not _is_protected(position, attacker, victim)


@subroutine
def _is_protected(position: Position, attacker: int, victim: int) -> bool:
    board, side, piece = position.board, position.side, position.board[attacker]
    for square in range(SQUARES):
        if board[square] == EMPTY or board[square] & 1 != side:
            continue
        board[attacker] = EMPTY
        protects = _attacks(board, square, victim)
        if board[square] >> 1 == GENERAL:
            protects = protects and not _is_open_file(board, position.generals[side ^ 1], victim)
        board[attacker] = piece
        if protects and not _is_pinned(position, square):
            return True
    return False


@subroutine
def _has_free_attacker(position: Position, victim: int) -> bool:
    board, side = position.board, position.side ^ 1
    for square in range(SQUARES):
        is_own = board[square] != EMPTY and board[square] & 1 == side
        if is_own and _attacks(board, square, victim) and not _shields(position, square, side):
            return True
    return False


@subroutine
def _is_saved_by_general(position: Position, attacker: int, victim: int) -> bool:
    board, general = position.board, position.generals[position.side]
    if not _attacks(board, general, victim):
        return False
    piece, own, is_covered = board[attacker], board[general], False
    board[attacker] = board[general] = EMPTY
    for square in range(SQUARES):
        is_chasers = board[square] != EMPTY and board[square] & 1 != position.side
        is_covered |= is_chasers and _attacks(board, square, victim)
    board[attacker], board[general] = piece, own
    return not is_covered


@subroutine
def _is_pinned(position: Position, square: int) -> bool:
    """By an attacker, or as the only one of its side's pieces on the file of both generals."""
    board, side = position.board, position.side
    file, own = FILE_OF[position.generals[side ^ 1]], 0
    for rank in range(10):
        own += board[9 * rank + file] != EMPTY and board[9 * rank + file] & 1 == side
    stands_between = FILE_OF[square] == FILE_OF[position.generals[side]] == file and own == 2
    return board[square] >> 1 != GENERAL and (stands_between or _shields(position, square, side))


@subroutine
def _shields(position: Position, square: int, side: int) -> bool:
    """Whether, without this piece, another would attack that side's general."""
    board, general, piece = position.board, position.generals[side], position.board[square]
    for other in range(SQUARES):
        is_enemy = HORSE <= board[other] >> 1 <= CHARIOT and board[other] & 1 != side
        if is_enemy and other != square and not _attacks(board, other, general):
            board[square] = EMPTY
            is_exposed = _attacks(board, other, general)
            board[square] = piece
            if is_exposed:
                return True
    return False


@subroutine
def _attacks(board: np.ndarray, source: int, target: int) -> bool:
    piece = board[source] & 15
    if CANNON <= piece >> 1 <= CHARIOT:
        if source == target or not _are_in_line(source, target):
            return False
        return _between(board, source, target) == (piece >> 1 == CANNON)
    return can_leap(board, source, target)


@kernel
def _are_in_line(one: int, other: int) -> bool:
    return RANK_OF[one] == RANK_OF[other] or FILE_OF[one] == FILE_OF[other]


@kernel
def _between(board: np.ndarray, one: int, other: int) -> int:
    """The pieces between two squares of a rank or a file."""
    step, pieces = 1 if RANK_OF[one] == RANK_OF[other] else 9, 0
    for square in range(min(one, other) + step, max(one, other), step):
        pieces += board[square] != EMPTY
    return pieces


@kernel
def _is_open_file(board: np.ndarray, one: int, other: int) -> bool:
    return FILE_OF[one] == FILE_OF[other] and _between(board, one, other) == 0


@kernel
def _is_fair_victim(board: np.ndarray, square: int) -> bool:
    kind, has_crossed = board[square] >> 1, (RANK_OF[square] >= 5) != (board[square] & 1)
    return kind != GENERAL and (kind != SOLDIER or has_crossed)


@kernel
def _is_hemmed_horse(board: np.ndarray, square: int) -> bool:
    """With a piece on a corner of its square, a horse's offer to exchange holds even for a pin."""
    for other in range(SQUARES if board[square] >> 1 == HORSE else 0):
        ranks, files = RANK_OF[other] - 0 - RANK_OF[square], FILE_OF[other] - 0 - FILE_OF[square]
        if abs(ranks * files) == 1 and board[other] != EMPTY:
            return True
    return False
