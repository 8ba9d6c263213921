"""Counting the leaves of the move tree, which is how move generators are checked."""

import chess
import numpy as np

from engine.intrinsics import neighbour
from engine.jit import Record, compiled, record
from engine.movegen import legal_moves
from engine.moves import MAX_MOVES
from engine.notation import game_from_board
from engine.position import POSITION, make_move

_LEVEL = record(position=POSITION, moves=(np.uint16, MAX_MOVES))


def perft(board: chess.Board, depth: int) -> int:
    if depth == 0:
        return 1
    levels = np.zeros(depth, _LEVEL)
    levels["position"][0] = game_from_board(board).position
    return _count_leaves(levels[0], depth)


@compiled
def _count_leaves(level: Record, depth: int) -> int:
    count = legal_moves(level.position, level.moves)
    if depth == 1:
        return count
    leaves, below = 0, neighbour(level, 1)
    for index in range(count):
        make_move(level.position, level.moves[index], below.position)
        leaves += _count_leaves(below, depth - 1)
    return leaves
