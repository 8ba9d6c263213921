"""Counting the leaves of the move tree, which is how move generators are checked."""

import numpy as np

from tdleaf.games.engine import Board, Engine, Move
from tdleaf.games.hooks import Position, legal_moves, make_move
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import neighbour
from tdleaf.jit.records import Record, record


def perft_by_move(engine: Engine, board: Board, depth: int) -> dict[Move, int]:
    """The leaves at `depth`, which is at least 1, under each legal move."""
    level = record(position=engine.state["position"], moves=engine.state["moves"])
    game, levels, count = (
        engine.state_of(board),
        np.zeros(depth, level),
        engine.bound(_count_leaves),
    )
    return {
        engine.move_of(move): count(game.position, move, levels[0], depth)
        for move in game.moves[: game.move_count].tolist()
    }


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
