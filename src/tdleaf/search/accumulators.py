"""Evaluating a node with an NNUE or tables, whose accumulators wait until they are needed."""

from tdleaf.games.hooks import NO_MOVE
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import neighbour, prefetch
from tdleaf.models.board_hooks import moves_two_pieces
from tdleaf.models.evaluation import (
    copy_accumulator,
    output_score,
    perspective_of,
    refresh_accumulator,
    update_accumulator,
)
from tdleaf.search.evaluation_cache import cache_score, cached_score, slot_for
from tdleaf.search.scores import NO_SCORE
from tdleaf.search.state import Node, Search


@kernel
def forget_evaluation(search: Search, node: Node) -> None:
    for side in range(2):
        node.is_computed[side] = False
        node.perspectives[side] = perspective_of(search.weights, node.position, side)


@kernel
def evaluate(search: Search, node: Node) -> int:
    """Each iteration, and the next move's search, meet many of the same positions again."""
    score = cached_score(search, node.position.key)
    if score != NO_SCORE:
        return score
    for side in range(2):
        _update_accumulators(search, node, side)
    side = node.position.side & 1
    score = output_score(
        search.weights, node.position, node.accumulators[side], node.accumulators[side ^ 1]
    )
    cache_score(search, node.position.key, score)
    return score


@kernel
def prefetch_evaluation(search: Search, key: int) -> None:
    prefetch(slot_for(search, key))


@kernel
def _update_accumulators(search: Search, node: Node, side: int) -> None:
    """Go back to the nearest node whose accumulator is computed, and apply the moves made since."""
    weights, perspective, known = search.weights, node.perspectives[side], node
    while not known.is_computed[side]:
        parent = neighbour(known, -1)
        if (
            known.ply == 0
            or parent.perspectives[side] != perspective
            or moves_two_pieces(known.arrival)
        ):
            refresh_accumulator(weights, known.position, side, known.accumulators[side])
            known.is_computed[side] = True
        else:
            known = parent
    while known.ply < node.ply:
        child = neighbour(known, 1)
        parent, own = known.accumulators[side], child.accumulators[side]
        if child.arrival == NO_MOVE:
            copy_accumulator(weights, parent, own)
        else:
            move, arrived = child.arrival, child.arrival_index
            update_accumulator(weights, known.position, move, arrived, perspective, parent, own)
        child.is_computed[side] = True
        known = child
