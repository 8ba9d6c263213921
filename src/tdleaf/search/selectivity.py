"""Where the search looks less deep than its limit, or not at all. Margins are in centipawns."""

import numpy as np

from tdleaf.games.hooks import NO_MOVE, in_check, is_quiet, may_pass, see_at_least
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import divide, neighbour
from tdleaf.search.history import capture_history_score, quiet_history_score
from tdleaf.search.move_ordering import is_past_good_captures
from tdleaf.search.scores import DECISIVE
from tdleaf.search.state import Node, Search
from tdleaf.search.transposition import LOWER, TTEntry

_PLY = 1024  # reductions are reckoned in fractions of a ply
_DEEP = 5
_LOGS = np.log(np.maximum(np.arange(64), 1))
_REDUCTIONS = np.rint(_PLY * (0.8 + np.outer(_LOGS, _LOGS) / 2.3)).astype(np.int16)


@kernel
def passes_reverse_futility(node: Node, estimate: int, beta: int, depth: int) -> bool:
    """Reverse futility: so far ahead that the plies left will hardly undo it."""
    margin = 25 + 55 * (depth - node.improving)
    return depth <= 8 and estimate - margin >= beta and estimate < DECISIVE


@kernel
def may_razor(estimate: int, alpha: int, depth: int) -> bool:
    """Razoring: so far behind that only a capture can help."""
    return depth <= 3 and estimate + 380 * depth < alpha


@kernel
def may_try_null_move(node: Node, estimate: int, beta: int, depth: int) -> bool:
    """Null move pruning: so far ahead that even a pass may keep the lead."""
    is_ahead = estimate >= beta and node.static >= beta - 12 * depth
    return depth >= 3 and is_ahead and node.arrival != NO_MOVE and may_pass(node.position)


@kernel
def null_move_depth(estimate: int, beta: int, depth: int) -> int:
    return depth - 4 - depth // 3 - min((estimate - beta) // 130, 3)


@kernel
def is_deep(search: Search) -> bool:
    """Some short cuts win games, but spoil the leaves of the shallow searches of training."""
    return search.selective and search.root_depth >= _DEEP


@kernel
def may_skip_moves(search: Search, node: Node, pv_node: bool) -> bool:
    return is_deep(search) and node.ply > 0 if pv_node else search.selective


@kernel
def quiet_moves_are_futile(
    search: Search, node: Node, alpha: int, depth: int, searched: int
) -> bool:
    """Late move and futility pruning: many moves have failed, or the mover is far behind."""
    if searched >= ((9 if is_deep(search) else 6) + depth * depth) >> (0 if node.improving else 1):
        return True
    reduced = max(depth - _base_reduction(depth, searched) // _PLY, 0)
    return not in_check(node.position) and reduced <= 7 and node.static + 90 + 95 * reduced <= alpha


@kernel
def is_prunable(search: Search, node: Node, move: int, depth: int, searched: int) -> bool:
    """History and SEE pruning: the move has a poor record, or loses too much material."""
    if depth > 8 or not is_past_good_captures(node):
        return False
    if not is_quiet(node.position, move):
        return not see_at_least(node.position, move, -90 * depth)
    if depth <= 4 and quiet_history_score(search, node, move) < -4000 * depth:
        return True
    reduced = max(depth - _base_reduction(depth, searched) // _PLY, 0)
    return not see_at_least(node.position, move, -14 * reduced * reduced)


@kernel
def reduction(
    search: Search, node: Node, move: int, depth: int, searched: int, pv_node: bool
) -> int:
    """Late move reduction (LMR): the later a move is ordered, the less deep its first search."""
    if not search.selective or depth < 2 or searched < 1 + pv_node:
        return 0
    amount = _base_reduction(depth, searched + 1) * 15 >> 4
    if is_quiet(node.position, move):
        amount -= divide(quiet_history_score(search, node, move), 12) + _PLY * (move == node.killer)
    else:
        amount -= divide(capture_history_score(search, node, move), 12) + 800
    gives_check = in_check(neighbour(node, 1).position)
    amount += 1536 * node.cut_node + 700 * (not node.improving)
    amount -= 800 * pv_node + _PLY * gives_check
    return max(0, min(amount // _PLY, depth - 2))


@kernel
def depth_of_second_look(score: int, best: int, depth: int) -> int:
    """A reduced move beat alpha. How far it is above the best so far decides how deep to look."""
    if score > best + 40 + 2 * depth:
        return depth + 1
    return depth - (score < best + 8 and depth > 1)


@kernel
def check_extension(search: Search, child: Node) -> int:
    """A check has few answers, so it costs no depth."""
    return search.selective and in_check(child.position) and child.ply <= 2 * search.root_depth


@kernel
def depth_after_raising_alpha(search: Search, node: Node, depth: int) -> int:
    """Once a good move is found, the rest are less likely to be better."""
    return depth - (search.selective and node.ply > 0 and 2 < depth < 12)


@kernel
def surprise(search: Search, node: Node, score: int, beta: int) -> int:
    """A refutation that was unexpected, or very clear, counts in history as a deeper one would."""
    return int(node.static < beta) + int(score > beta + 60) if is_deep(search) else 0


@kernel
def may_be_singular(search: Search, node: Node, tt_entry: TTEntry, depth: int) -> bool:
    """Whether the table's move is trusted enough to ask if it is the only good one."""
    _, score, tt_depth, bound = tt_entry
    is_trusted = bound & LOWER != 0 and tt_depth >= depth - 3 and abs(score) < DECISIVE
    return search.selective and depth >= 6 and is_trusted and 0 < node.ply < 2 * search.root_depth


@kernel
def _base_reduction(depth: int, searched: int) -> int:
    return _REDUCTIONS[min(depth, 63) & 63, min(searched, 63) & 63]
