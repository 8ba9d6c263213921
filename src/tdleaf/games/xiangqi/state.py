"""A game in progress, and the ways in which it ends."""

import numpy as np

from tdleaf.games.hooks import (
    DRAWN,
    KEY_RING,
    LOST,
    NO_MOVE,
    ONGOING,
    UNDECIDED,
    GameState,
    Position,
)
from tdleaf.games.xiangqi.movegen import MAX_MOVES, legal_moves
from tdleaf.games.xiangqi.pieces import EMPTY, RED, SQUARES
from tdleaf.games.xiangqi.position import (
    DRAWING_PLIES,
    POSITION,
    change_sides,
    is_attacked,
    make_move,
    put,
)
from tdleaf.games.xiangqi.repetition import perpetual_chase, perpetual_check, repeated_since, trace
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.intrinsics import copy_record
from tdleaf.jit.records import record

ENDINGS = (
    *("", "checkmate", "stalemate", f"{DRAWING_PLIES} plies without a capture"),
    *("repetition", "perpetual check", "perpetual chase"),
)
CHECKMATE, STALEMATE, NO_CAPTURE, REPETITION, CHECKING, CHASING = range(1, len(ENDINGS))

GAME_STATE = record(
    position=POSITION,
    before=POSITION,
    keys=(np.int64, KEY_RING),  # the `trace` at each ply, modulo KEY_RING
    ply=np.int64,
    ending=np.int64,
    result=np.int64,  # for the side to move
    moves=(np.uint16, MAX_MOVES),
    move_count=np.int64,
)


@compiled
def set_up(position: Position, board: np.ndarray, side: int, halfmove_clock: int) -> bool:
    """From all zeros. False if the side that is not to move is in check."""
    position.board[:] = EMPTY
    for square in range(SQUARES):
        if board[square] != EMPTY:
            put(position, board[square], square)
    position.halfmove_clock = min(halfmove_clock, DRAWING_PLIES)
    for _ in range(2 - side):
        change_sides(position)
    return not is_attacked(position, position.generals[side ^ 1], side)


@compiled
def restart(game: GameState, position: Position) -> None:
    copy_record(position, game.position)
    game.ply, game.position.last_move = 0, NO_MOVE
    _arrive(game)


@compiled
def push(game: GameState, move: int) -> None:
    copy_record(game.position, game.before)
    make_move(game.before, move, game.position)
    game.ply += 1
    _arrive(game)


@compiled
def points(game: GameState) -> int:
    if game.ending == ONGOING:
        return 0
    return game.result if game.position.side == RED else -game.result


@kernel
def by_repetition(
    position: Position, traces: np.ndarray, ply: int, recent_plies: int, scratch: Position
) -> tuple[int, int]:
    """The result for the side to move, or UNDECIDED, and the ending."""
    plies = repeated_since(position, traces, ply, recent_plies)
    if plies == 0:
        return UNDECIDED, ONGOING
    result = perpetual_check(traces, ply, plies)
    if result != UNDECIDED:
        return result, REPETITION if result == DRAWN else CHECKING
    result = perpetual_chase(position, traces, ply, plies, scratch)
    return result, REPETITION if result == DRAWN else CHASING


@kernel
def _arrive(game: GameState) -> None:
    position = game.position
    game.keys[game.ply % KEY_RING] = trace(position)
    game.move_count = legal_moves(position, game.moves)
    if game.move_count == 0:
        game.result, game.ending = LOST, CHECKMATE if position.is_check else STALEMATE
    elif position.halfmove_clock >= DRAWING_PLIES:
        game.result, game.ending = DRAWN, NO_CAPTURE
    else:
        game.result, game.ending = by_repetition(position, game.keys, game.ply, 0, game.before)
