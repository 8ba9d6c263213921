"""All that a search reads and writes, in one record, so that calls pass a single pointer."""

from typing import TypeAlias

import numpy as np

from tdleaf.games.chess.rules.moves import MAX_MOVES
from tdleaf.games.chess.rules.pieces import PIECE_SQUARES, PIECES
from tdleaf.games.chess.rules.position import POSITION
from tdleaf.games.chess.rules.state import KEY_RING
from tdleaf.games.chess.steps import STEP
from tdleaf.jit.records import Record, record
from tdleaf.jit.simd import INTS
from tdleaf.models.evaluation import WEIGHTS
from tdleaf.models.sizes import MAX_WIDTH
from tdleaf.search.scores import MAX_PLY, MAX_TREE_NODES

Line: TypeAlias = Record
LINE = record(
    moves=(np.uint16, MAX_PLY),
    length=np.uint8,
    terminal=np.bool_,  # it ends in a mate or a draw, not in an evaluation
)

Node: TypeAlias = Record
NODE = record(
    accumulators=(np.int16, (2, MAX_WIDTH)),
    priorities=(np.int32, MAX_MOVES + INTS),
    position=POSITION,
    threats=np.int64,  # squares that the opponent attacks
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
    line=LINE,  # the principal variation from here
    tried=(np.uint16, 32),
    moves=(np.uint16, MAX_MOVES),
    padded=True,
)
ROOT = 4  # nodes before it are blank, so that looking back needs no test
NO_ARRIVAL = PIECE_SQUARES
CORRECTION_BITS = 13

SAMPLE = record(
    capacity=np.int64,  # set by the caller; 0 keeps no nodes
    count=np.int64,
    highest=np.int64,  # the place of the highest rank, once it is full
    ranks=(np.int64, MAX_TREE_NODES),
    steps=(STEP, MAX_TREE_NODES),
    depths=(np.uint8, MAX_TREE_NODES),
)

Search: TypeAlias = Record
SEARCH = record(
    weights=WEIGHTS,
    nodes=(NODE, ROOT + MAX_PLY + 2),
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
    root_moves=(np.uint16, MAX_MOVES),  # if there are any, the search keeps to them
    root_move_count=np.int64,
    # The result so far.
    line=LINE,
    score=np.int64,
    depth=np.int64,
    node_count=np.int64,
    seldepth=np.int64,
    best_move_nodes=np.int64,
    aborted=np.bool_,
    # Working state.
    root_depth=np.int64,
    root_ply=np.int64,
    age=np.uint8,
    keys=(np.int64, KEY_RING),
    # [kind of key, side to move][hash]
    corrections=(np.int16, 8 << CORRECTION_BITS),
    # [side, source is attacked, target is attacked][source and target]
    quiet_history=(np.int16, 8 * 4096),
    # [piece and target][captured kind]
    capture_history=(np.int16, PIECE_SQUARES * (PIECES // 2 + 2)),
    # [an earlier move's piece and target][this move's]
    continuation_history=(np.int16, (PIECE_SQUARES + 1) * PIECE_SQUARES),
    sample=SAMPLE,
    padded=True,
)
