"""Counting the leaves of the move tree, which is how move generators are checked."""

import chess
import numpy as np

from tdleaf.games.chess.rules.movegen import legal_moves
from tdleaf.games.chess.rules.moves import MAX_MOVES
from tdleaf.games.chess.rules.notation import game_from_board, to_chess_move
from tdleaf.games.chess.rules.position import POSITION, Position, make_move
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import neighbour
from tdleaf.jit.records import Record, record

_LEVEL = record(position=POSITION, moves=(np.uint16, MAX_MOVES))


def perft_by_move(board: chess.Board, depth: int) -> dict[chess.Move, int]:
    """The leaves at `depth`, which is at least 1, under each legal move."""
    game, levels, counts = game_from_board(board), np.zeros(depth, _LEVEL), {}
    for move in game.moves[: game.move_count].tolist():
        counts[to_chess_move(move)] = _count_leaves(game.position, move, levels[0], depth)
    return counts


@compiled
def _count_leaves(position: Position, move: int, level: Record, depth: int) -> int:
    if depth == 1:
        return 1
    make_move(position, move, level.position)
    count = legal_moves(level.position, level.moves)
    if depth == 2:
        return count
    leaves = 0
    for index in range(count):
        leaves += _count_leaves(
            level.position, level.moves[index] + 0, neighbour(level, 1), depth - 1
        )
    return leaves
