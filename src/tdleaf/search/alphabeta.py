"""Principal variation search.

A node with an open window takes its score from a move that it searched, never from the table or a
guess. So the root's score is the value of the position at the end of its line, as TD-Leaf needs.
"""

from tdleaf.games.hooks import (
    DRAWN,
    LOST,
    NO_MOVE,
    UNDECIDED,
    in_check,
    is_quiet,
    loses_without_moves,
    threats,
)
from tdleaf.jit.decorators import inlined, kernel
from tdleaf.jit.intrinsics import neighbour, prefetch
from tdleaf.search.correction import correction, learn_correction
from tdleaf.search.history import note_tried, update_histories
from tdleaf.search.interior_nodes import sample_node
from tdleaf.search.move_ordering import next_move, start_picking
from tdleaf.search.quiescence import quiescence
from tdleaf.search.scores import DECISIVE, INFINITE, MATE, NO_SCORE
from tdleaf.search.selectivity import (
    check_extension,
    depth_after_raising_alpha,
    depth_of_second_look,
    is_deep,
    is_prunable,
    may_be_singular,
    may_razor,
    may_skip_moves,
    may_try_null_move,
    null_move_depth,
    passes_reverse_futility,
    quiet_moves_are_futile,
    reduction,
    surprise,
)
from tdleaf.search.state import Node, Search
from tdleaf.search.transposition import (
    EXACT,
    LOWER,
    UPPER,
    TTEntry,
    best_estimate,
    cutoff,
    entry_for,
    probe,
    store,
)
from tdleaf.search.tree import (
    descend,
    end_line,
    evaluate,
    is_root_move,
    make_null_move,
    must_stop,
    prefetch_child,
    start_line,
    update_pv,
    verdict_on,
)


@kernel
def alpha_beta(search: Search, node: Node, alpha: int, beta: int, depth: int) -> int:
    """The node's score if it lies between alpha and beta, and otherwise a bound on it."""
    if depth <= 0 or must_stop(search, node):
        return quiescence(search, node, alpha, beta, 0)
    prefetch(entry_for(search, node.position.key))
    start_line(node)
    result = verdict_on(search, node) if node.ply > 0 else UNDECIDED
    if result != UNDECIDED:
        return end_line(node, result)

    _evaluate_statically(search, node)  # first, while the table's entry is on its way
    tt_entry = probe(search, node)
    may_cut = search.selective and beta - alpha == 1 and node.excluded == NO_MOVE
    if may_cut:
        known = cutoff(node, tt_entry, beta, depth)
        if known != NO_SCORE:
            return known

    if may_cut and not in_check(node.position) and abs(beta) < DECISIVE:
        guess = _forward_prune(search, node, tt_entry, beta, depth)
        if guess != NO_SCORE:
            return guess

    # Internal iterative reduction: with no move from the table, a shallower search finds one.
    if search.selective and depth >= 4 and tt_entry[0] == NO_MOVE and node.ply > 0:
        depth -= 1
    return _search_moves(search, node, tt_entry, alpha, beta, depth)


@inlined
def _search_moves(
    search: Search, node: Node, tt_entry: TTEntry, alpha: int, beta: int, depth: int
) -> int:
    pv_node = beta - alpha > 1
    tt_move = search.line.moves[0] + 0 if node.ply == 0 and tt_entry[0] == NO_MOVE else tt_entry[0]
    extension = 0
    if node.excluded == NO_MOVE and may_be_singular(search, node, tt_entry, depth):
        threshold = tt_entry[1] - depth
        others = _score_of_other_moves(search, node, tt_move, threshold, depth)
        if search.aborted:
            return 0
        if others >= beta and threshold >= beta and not pv_node:
            return threshold  # several moves refute this node
        extension = _singular_extension(node, tt_entry, others, threshold, beta, pv_node)

    node.threats = threats(node.position)
    start_picking(node, tt_move)
    best, best_move, searched, wants_quiet = -INFINITE, NO_MOVE, 0, True
    while True:
        may_prune = may_skip_moves(search, node, pv_node) and best > -DECISIVE
        if may_prune and wants_quiet:
            wants_quiet = not quiet_moves_are_futile(search, node, alpha, depth, searched)
        move = next_move(search, node, wants_quiet)
        if move == NO_MOVE:
            break
        if not _is_allowed(search, node, move):
            continue
        if depth > 1 or is_deep(search):
            prefetch_child(search, node, move)
        if may_prune and is_prunable(search, node, move, depth, searched):
            searched += is_quiet(node.position, move)
            continue

        nodes_before = search.node_count
        child = descend(search, node, move)
        child_depth = depth - 1 + (extension if move == tt_move else 0)
        if child_depth < depth:
            child_depth += check_extension(search, child)
        less = reduction(search, node, move, depth, searched, pv_node)
        score = _search_child(search, child, alpha, beta, child_depth, less, best)
        searched += 1
        if search.aborted:
            return 0

        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move
            if score >= beta:
                update_histories(search, node, move, depth + surprise(search, node, score, beta))
                break
            update_pv(node.line, move, child.line)
            depth = depth_after_raising_alpha(search, node, depth)
            if node.ply == 0:
                _report(search, move, child, score, search.node_count - nodes_before)
        note_tried(node, move)

    if node.excluded != NO_MOVE:
        return max(best, -MATE)
    if searched == 0:
        return end_line(node, LOST if loses_without_moves(node.position) else DRAWN)
    bound = LOWER if best >= beta else UPPER if best_move == NO_MOVE else EXACT
    store(search, node, best_move, best, depth, bound)
    learn_correction(search, node, best_move, best, depth, bound)
    if search.sample.capacity:
        sample_node(search, node, best_move, best, depth, bound)
    return best


@inlined
def _search_child(
    search: Search, child: Node, alpha: int, beta: int, depth: int, less: int, best: int
) -> int:
    """Later moves must first show, in a null window and at less depth, that they beat alpha."""
    score, parent_is_cut_node = alpha + 1, neighbour(child, -1).cut_node
    if less > 0:
        child.cut_node = True
        score = -alpha_beta(search, child, -alpha - 1, -alpha, depth - less)
        if score > alpha and child.ply > 1:
            depth = depth_of_second_look(score, best, depth)
    is_first = best == -INFINITE
    if score > alpha and (not is_first or beta - alpha == 1) and not search.aborted:
        child.cut_node = not parent_is_cut_node
        score = -alpha_beta(search, child, -alpha - 1, -alpha, depth)
    if score > alpha and beta - alpha > 1 and not search.aborted:
        child.cut_node = False
        score = -alpha_beta(search, child, -beta, -alpha, depth)
    return score


@inlined
def _forward_prune(search: Search, node: Node, tt_entry: TTEntry, beta: int, depth: int) -> int:
    """A bound that is safe enough to return before any move is tried, or NO_SCORE."""
    estimate = best_estimate(node, tt_entry)
    if passes_reverse_futility(node, estimate, beta, depth):
        return (estimate + beta) >> 1
    if may_razor(estimate, beta - 1, depth):
        score = quiescence(search, node, beta - 1, beta, 0)
        if score < beta or search.aborted:
            return score
    if may_try_null_move(node, estimate, beta, depth):
        child = make_null_move(search, node)
        child.cut_node = not node.cut_node
        score = -alpha_beta(search, child, -beta, 1 - beta, null_move_depth(estimate, beta, depth))
        if score >= beta or search.aborted:
            return score if score < DECISIVE else beta
    return NO_SCORE


@inlined
def _score_of_other_moves(search: Search, node: Node, move: int, threshold: int, depth: int) -> int:
    node.excluded = move
    score = alpha_beta(search, node, threshold - 1, threshold, (depth - 1) >> 1)
    node.excluded = NO_MOVE
    return score


@kernel
def _singular_extension(
    node: Node, tt_entry: TTEntry, others: int, threshold: int, beta: int, pv_node: bool
) -> int:
    """The only good move is searched deeper, and one of many less deep."""
    if others < threshold:
        return 2 if others < threshold - 15 and not pv_node else 1
    return -2 if tt_entry[1] >= beta or node.cut_node else 0


@kernel
def _evaluate_statically(search: Search, node: Node) -> None:
    is_checked = in_check(node.position)
    node.static = NO_SCORE if is_checked else correction(search, node) + evaluate(search, node)
    earlier = neighbour(node, -2).static
    if earlier == NO_SCORE:
        earlier = neighbour(node, -4).static
    node.improving = node.static > earlier
    neighbour(node, 1).killer = NO_MOVE


@kernel
def _is_allowed(search: Search, node: Node, move: int) -> bool:
    return move != node.excluded if node.ply > 0 else is_root_move(search, move)


@kernel
def _report(search: Search, move: int, child: Node, score: int, nodes: int) -> None:
    """An exact score at the root stands, even if its iteration is never finished."""
    update_pv(search.line, move, child.line)
    search.score, search.corrected_score = score - search.line.correction, score
    search.best_move_nodes, search.line_depth = nodes, search.root_depth
