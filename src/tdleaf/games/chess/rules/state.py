"""A game in progress, and the ways in which it ends."""

import numpy as np

from tdleaf.games.chess.rules.attacks import DARK_SQUARES
from tdleaf.games.chess.rules.movegen import legal_moves
from tdleaf.games.chess.rules.moves import MAX_MOVES
from tdleaf.games.chess.rules.pieces import BISHOP, EMPTY, KNIGHT, PAWN, WHITE
from tdleaf.games.chess.rules.position import (
    FIFTY_MOVES,
    POSITION,
    Position,
    begin_turn,
    clear,
    make_move,
    put,
    straight_sliders,
)
from tdleaf.games.hooks import KEY_RING, ONGOING, GameState
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.intrinsics import copy_record, several
from tdleaf.jit.records import record

ENDINGS = ("", "checkmate", "stalemate", "insufficient material", "fifty moves", "repetition")
CHECKMATE, STALEMATE, NO_MATERIAL, FIFTY_MOVE_RULE, REPETITION = range(1, len(ENDINGS))

GAME_STATE = record(
    position=POSITION,
    before=POSITION,
    keys=(np.int64, KEY_RING),  # of the position at each ply, modulo KEY_RING
    ply=np.int64,
    ending=np.int64,
    moves=(np.uint16, MAX_MOVES),  # the legal ones
    move_count=np.int64,
)


@compiled
def set_up(
    game: GameState,
    board: np.ndarray,
    side: int,
    castling: int,
    ep_square: int,
    halfmove_clock: int,
) -> None:
    position = game.position
    clear(position)
    for square in range(64):
        if board[square] != EMPTY:
            put(position, board[square], square)
    position.castling = castling
    position.halfmove_clock = min(halfmove_clock, FIFTY_MOVES)
    begin_turn(position, side, ep_square)
    game.ply = 0
    _arrive(game)


@compiled
def restart(game: GameState, position: Position) -> None:
    """From a position that `set_up` has made."""
    copy_record(position, game.position)
    game.ply = 0
    _arrive(game)


@compiled
def push(game: GameState, move: int) -> None:
    """Play one of `game.moves`."""
    copy_record(game.position, game.before)
    make_move(game.before, move, game.position)
    game.ply += 1
    _arrive(game)


@compiled
def points(game: GameState) -> int:
    """For White."""
    if game.ending != CHECKMATE:
        return 0
    return -1 if game.position.side == WHITE else 1


@kernel
def lacks_mating_material(position: Position) -> bool:
    knights, bishops = position.kinds[KNIGHT], position.kinds[BISHOP]
    if position.kinds[PAWN] | straight_sliders(position):
        return False
    if knights:
        return not several(knights | bishops)
    return not bishops & DARK_SQUARES or not bishops & ~DARK_SQUARES


@kernel
def repeats(keys: np.ndarray, ply: int, halfmove_clock: int, recent_plies: int) -> bool:
    """Whether a position is there for the third time, or the second within `recent_plies`."""
    key, seen_before = keys[ply % KEY_RING], False
    for back in range(4, min(halfmove_clock, ply) + 1, 2):
        if keys[(ply - back) % KEY_RING] == key:
            if seen_before or back < recent_plies:
                return True
            seen_before = True
    return False


@kernel
def _arrive(game: GameState) -> None:
    position = game.position
    game.keys[game.ply % KEY_RING] = position.key
    game.move_count = legal_moves(position, game.moves)
    if game.move_count == 0:
        game.ending = CHECKMATE if position.checkers else STALEMATE
    elif lacks_mating_material(position):
        game.ending = NO_MATERIAL
    elif position.halfmove_clock >= FIFTY_MOVES:
        game.ending = FIFTY_MOVE_RULE
    elif repeats(game.keys, game.ply, position.halfmove_clock, 0):
        game.ending = REPETITION
    else:
        game.ending = ONGOING
