"""All that a search reads and writes, in one record, so that calls pass a single pointer."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tdleaf.games.hooks import KEY_RING
from tdleaf.jit.records import Record, record
from tdleaf.jit.simd import INTS
from tdleaf.search.scores import MAX_PLY, MAX_TREE_NODES

Line: TypeAlias = Record
Node: TypeAlias = Record
Search: TypeAlias = Record

ROOT = 4  # nodes before it are blank, so that looking back needs no test
CORRECTION_BITS = 13
MOST_MOVES = 496  # in one position, for alpha-beta


class Shapes(NamedTuple):
    """What differs from one game's search to another's."""

    position: np.dtype
    step: np.dtype
    weights: np.dtype
    moves: int  # the most in one position
    accumulator: int = 0  # the most units of one that is updated move by move
    piece_targets: int = 0
    quiet_moves: int = 0


def search_record(shapes: Shapes, move: Any, score: Any, **own: Any) -> np.dtype:
    """What callers see of any search, after the weights and the search's `own` fields."""
    return record(
        weights=shapes.weights,
        **own,
        # Set by the caller.
        max_depth=np.int64,
        max_nodes=np.int64,
        selective=np.bool_,
        quiescent=np.bool_,
        only_quiet=np.bool_,  # a root or a sampled node that is not quiet teaches nothing
        random_percent=np.uint8,  # of its moves, which the game loop plays without a search
        stop=(np.uint8, 1),
        table_address=np.int64,
        table_size=np.int64,
        cache_address=np.int64,  # of evaluations
        cache_size=np.int64,
        root_moves=(move, shapes.moves),  # if there are any, the search keeps to them
        root_move_count=np.int64,
        # The result so far.
        line=_line(move),
        score=score,
        corrected_score=np.int64,  # alpha-beta's, as it chose by it: with correction history
        depth=np.int64,
        node_count=np.int64,
        seldepth=np.int64,
        best_move_nodes=np.int64,
        aborted=np.bool_,
        sample=record(
            capacity=np.int64,  # set by the caller; 0 keeps no nodes
            count=np.int64,
            highest=np.int64,  # the place of the highest rank, once it is full
            ranks=(np.int64, MAX_TREE_NODES),
            steps=(shapes.step, MAX_TREE_NODES),
            depths=(np.uint8, MAX_TREE_NODES),
        ),
        padded=True,
    )


def alpha_beta_record(shapes: Shapes) -> np.dtype:
    targets = shapes.piece_targets
    return search_record(
        shapes,
        move=np.uint16,
        score=np.int64,
        nodes=(_node(shapes), ROOT + MAX_PLY + 2),
        # [kind of key, side to move][hash]
        corrections=(np.int16, 8 << CORRECTION_BITS),
        quiet_history=(np.int16, shapes.quiet_moves),
        # [piece and target][captured kind]
        capture_history=(np.int16, 8 * targets),
        # [an earlier move's piece and target, or one more for none][this move's]
        continuation_history=(np.int16, (targets + 1) * targets),
        keys=(np.int64, KEY_RING),
        root_depth=np.int64,
        line_depth=np.int64,  # of the iteration that found the line, which may not have ended
        root_ply=np.int64,
        age=np.uint8,
    )


def _line(move: Any) -> np.dtype:
    return record(
        moves=(move, MAX_PLY),
        length=np.uint8,
        terminal=np.bool_,  # it ends in a mate or a draw, not in an evaluation
        correction=np.int16,  # how much of its score is from correction history
    )


def _node(shapes: Shapes) -> np.dtype:
    return record(
        accumulators=(np.int16, (2, shapes.accumulator)),
        priorities=(np.int32, shapes.moves + INTS),
        position=shapes.position,
        threats=np.int64,
        perspectives=(np.uint16, 2),
        is_computed=(np.uint8, 2),
        ply=np.uint8,
        arrival=np.uint16,  # the move that led here
        arrival_index=np.uint16,  # its piece and target, for the history tables
        static=np.int16,  # the corrected evaluation, or NO_SCORE in check
        improving=np.bool_,  # it is higher than two plies ago
        cut_node=np.bool_,
        killer=np.uint16,
        excluded=np.uint16,
        stage=np.uint8,
        tt_move=np.uint16,
        move_count=np.uint16,
        noisy_count=np.uint16,
        tried_count=np.uint16,
        line=_line(np.uint16),  # the principal variation from here
        tried=(np.uint16, 32),
        moves=(np.uint16, shapes.moves),
        padded=True,
    )
