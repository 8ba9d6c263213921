"""Past the depth limit, captures are played out, so that the leaf is a quiet position.

It leaves the transposition table alone: a miss in the cache costs more than an evaluation.
"""

from tdleaf.games.chess.rules.moves import NO_MOVE, is_promotion, target_of
from tdleaf.games.chess.rules.position import captured_piece
from tdleaf.jit.decorators import kernel
from tdleaf.search.correction import corrected
from tdleaf.search.move_ordering import is_past_good_captures, next_move, start_picking
from tdleaf.search.scores import DECISIVE, INFINITE
from tdleaf.search.state import Node, Search
from tdleaf.search.static_exchange import value_of
from tdleaf.search.tree import (
    descend,
    end_line,
    evaluate,
    is_drawn,
    must_stop,
    start_line,
    update_pv,
)

# After so many plies only recaptures count: an untrained evaluator would try every capture.
FREE_PLIES = 4
_FUTILITY_MARGIN = 220


@kernel
def quiescence(search: Search, node: Node, alpha: int, beta: int, depth: int) -> int:
    """`depth` is 0 at the limit and falls from there."""
    start_line(node)
    if is_drawn(search, node):
        return end_line(node, False)
    if must_stop(search, node):
        return evaluate(search, node)

    best, in_check = -INFINITE, node.position.checkers != 0
    if not in_check:
        best = evaluate(search, node)  # the mover may decline every capture
        if beta - alpha == 1:
            best = corrected(search, node, best)
        node.static = best
        if best >= beta or not search.quiescent:
            return best
        alpha = max(alpha, best)

    node.threats = 0
    start_picking(node, NO_MOVE)
    while True:
        # In check every answer counts, until one of them is known to avoid mate.
        may_skip = not in_check or (search.selective and best > -DECISIVE)
        move = next_move(search, node, not may_skip)
        if move == NO_MOVE or (search.selective and may_skip and is_past_good_captures(node)):
            break
        if not in_check and not _is_worth_trying(search, node, move, alpha, depth):
            continue
        child = descend(search, node, move)
        score = -quiescence(search, child, -beta, -alpha, depth - 1)
        if search.aborted:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha = score
            if score >= beta:
                break
            update_pv(node.line, move, child.line)

    return end_line(node, True) if best == -INFINITE else best


@kernel
def _is_worth_trying(search: Search, node: Node, move: int, alpha: int, depth: int) -> bool:
    if target_of(move) == target_of(node.arrival):
        return True
    if depth <= -FREE_PLIES:
        return False
    if not search.selective or is_promotion(move):
        return True
    gain = value_of(captured_piece(node.position, move))
    return node.static + gain + _FUTILITY_MARGIN > alpha
