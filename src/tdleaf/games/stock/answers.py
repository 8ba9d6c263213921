"""A stock game's answers to alpha-beta, which goes without checks, null moves and exchanges.

Alpha-beta needs the sides to take turns. So where a player moves twice, the other passes between.
"""

import numpy as np

from tdleaf.games.hooks import DRAWN, FIRST_PLAYER, LOST, UNDECIDED, WON, Position, Step
from tdleaf.games.stock.hooks import coded_moves, is_over, move_limit, mover, play_coded
from tdleaf.games.stock.state import key_of
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import copy_record
from tdleaf.jit.records import Record
from tdleaf.models.sizes import CENTIPAWNS
from tdleaf.models.stock.evaluation import look_at, raw_output
from tdleaf.search.state import Node, Search

PASS = 0xFFFF
MOST_MOVE_KINDS = 384  # for each side, in the history tables
_MOST_SCORE = 20_000


@kernel
def make_move(before: Position, move: int, position: Position) -> None:
    copy_record(before, position)
    if move != PASS:
        position.points += play_coded(position.state, move)
    position.side ^= 1
    position.key = key_of(position.state) ^ -_must_pass(position)


@kernel
def quiet_moves(position: Position, moves: np.ndarray, count: int) -> int:
    """No move is noisy, so the list is empty so far."""
    moves[0] = PASS
    return 1 if _must_pass(position) else coded_moves(position.state, moves)


@kernel
def is_legal(position: Position, move: int, scratch: np.ndarray) -> bool:
    for index in range(quiet_moves(position, scratch, 0)):
        if scratch[index] == move:
            return True
    return False


@kernel
def verdict(
    position: Position, keys: np.ndarray, ply: int, recent_plies: int, scratch: Record
) -> int:
    if not is_over(position.state):
        return UNDECIDED
    lead = position.points if position.side == FIRST_PLAYER else -position.points
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@kernel
def pack(position: Position, step: Step) -> None:
    copy_record(position.state, step.state)
    step.side, step.gain = mover(position.state), position.points


@kernel
def evaluate(search: Search, node: Node) -> int:
    look_at(search.weights, 0, node.position.state)
    output = CENTIPAWNS * raw_output(search.weights, 0)
    score = round(max(-_MOST_SCORE, min(output, _MOST_SCORE)))
    return -score if _must_pass(node.position) else score


@kernel
def piece_and_target(position: Position, move: int) -> int:
    return _history_index(position.side, move)


@kernel
def arrival_index(position: Position, move: int) -> int:
    return _history_index(position.side ^ 1, move)


@kernel
def _history_index(side: int, move: int) -> int:
    return 2 * (move % min(move_limit(), MOST_MOVE_KINDS)) + side


@kernel
def _must_pass(position: Position) -> int:
    return mover(position.state) ^ position.side
