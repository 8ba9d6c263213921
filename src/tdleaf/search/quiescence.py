"""Past the depth limit, captures are played out, so that the leaf is a quiet position.

Only deep searches use the transposition table here: in a shallow one, few positions come again.
"""

from tdleaf.games.hooks import (
    LOST,
    NO_MOVE,
    UNDECIDED,
    in_check,
    is_promotion,
    is_recapture,
    material_gain,
)
from tdleaf.jit.decorators import kernel
from tdleaf.search.correction import correction
from tdleaf.search.move_ordering import is_past_good_captures, next_move, start_picking
from tdleaf.search.scores import DECISIVE, INFINITE, NO_SCORE
from tdleaf.search.selectivity import is_deep
from tdleaf.search.state import Node, Search
from tdleaf.search.transposition import LOWER, NO_ENTRY, UPPER, best_estimate, cutoff, probe, store
from tdleaf.search.tree import (
    descend,
    end_line,
    evaluate,
    must_stop,
    prefetch_child,
    start_line,
    update_pv,
    verdict_on,
)

# After so many plies only recaptures count: an untrained evaluator would try every capture.
FREE_PLIES = 4
_FUTILITY_MARGIN = 220


@kernel
def quiescence(search: Search, node: Node, alpha: int, beta: int, depth: int) -> int:
    """`depth` is 0 at the limit and falls from there."""
    start_line(node)
    result = verdict_on(search, node)
    if result != UNDECIDED:
        return end_line(node, result)
    if must_stop(search, node):
        return evaluate(search, node)

    is_checked = in_check(node.position)
    if not is_checked:
        node.line.correction = correction(search, node)
        node.static = node.line.correction + evaluate(search, node)

    uses_table = is_deep(search) and beta - alpha == 1
    tt_entry = probe(search, node) if uses_table else NO_ENTRY
    known = cutoff(node, tt_entry, beta, 0) if uses_table else NO_SCORE
    if known != NO_SCORE:
        return known

    best = -INFINITE
    if not is_checked:
        best = best_estimate(node, tt_entry)  # the mover may decline every capture
        if best >= beta or not search.quiescent:
            return best
        alpha = max(alpha, best)

    node.threats, best_move, nodes_before = 0, NO_MOVE, search.node_count
    start_picking(node, NO_MOVE)
    while True:
        # In check every answer counts, until one of them is known to avoid mate.
        may_skip = not is_checked or (search.selective and best > -DECISIVE)
        move = next_move(search, node, not may_skip)
        if move == NO_MOVE or (search.selective and may_skip and is_past_good_captures(node)):
            break
        if not is_checked and not _is_worth_trying(search, node, move, alpha, depth):
            continue
        if uses_table:
            prefetch_child(search, node, move)
        child = descend(search, node, move)
        score = -quiescence(search, child, -beta, -alpha, depth - 1)
        if search.aborted:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move
            if score >= beta:
                break
            update_pv(node.line, move, child.line)

    if uses_table and search.node_count > nodes_before:
        store(search, node, best_move, best, 0, LOWER if best >= beta else UPPER)
    return end_line(node, LOST) if best == -INFINITE else best


@kernel
def _is_worth_trying(search: Search, node: Node, move: int, alpha: int, depth: int) -> bool:
    if is_recapture(move, node.arrival):
        return True
    if depth <= -FREE_PLIES:
        return False
    if not search.selective or is_promotion(move):
        return True
    return node.static + material_gain(node.position, move) + _FUTILITY_MARGIN > alpha
