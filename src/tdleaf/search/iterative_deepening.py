"""Alpha-beta from start to end: set the root, deepen step by step, and find the leaf."""

from tdleaf.games.hooks import FIRST_PLAYER, KEY_RING, NO_MOVE, GameState, Step, make_move, pack
from tdleaf.games.trajectory import EXACTLY, NOTHING
from tdleaf.jit.decorators import compiled, inlined, kernel
from tdleaf.jit.intrinsics import copy_record, neighbour
from tdleaf.search.alphabeta import alpha_beta
from tdleaf.search.history import clear_history, piece_targets
from tdleaf.search.interior_nodes import is_calm
from tdleaf.search.scores import INFINITE, NO_SCORE
from tdleaf.search.state import ROOT, Search
from tdleaf.search.transposition import entry_at
from tdleaf.search.tree import evaluate, forget_evaluation

_ASPIRATION_DEPTH = 4
_ASPIRATION_MARGIN = 24


@compiled
def clear_search(search: Search) -> None:
    clear_history(search)
    for index in range(search.table_size):
        entry = entry_at(search, index)
        entry.check = entry.move = entry.score = entry.depth = entry.flags = 0
    search.age = search.score = search.corrected_score = 0
    for index in range(len(search.nodes)):
        node = search.nodes[index]
        node.ply = max(index - ROOT, 0)
        node.static, node.killer, node.arrival_index = NO_SCORE, NO_MOVE, piece_targets(search)


@compiled
def begin(search: Search, game: GameState) -> None:
    root = search.nodes[ROOT]
    copy_record(game.position, root.position)
    forget_evaluation(search, root)
    root.killer = NO_MOVE
    for index in range(KEY_RING):
        search.keys[index] = game.keys[index]
    search.root_ply = game.ply
    search.age = (search.age + 1) & 63
    search.depth = search.score = search.corrected_score = 0
    search.line.length = search.line.moves[0] = 0
    search.node_count, search.seldepth = 1, 0
    search.aborted, search.sample.count = False, 0


@compiled
def deepen(search: Search, depth: int) -> None:
    while search.depth < min(depth, search.max_depth) and not search.aborted:
        search.root_depth = search.depth + 1
        _search_root(search)
        search.depth += not search.aborted


@inlined
def _search_root(search: Search) -> None:
    """Aspiration: expect the last score again, and widen the window for as long as that fails."""
    is_settled = search.selective and search.root_depth >= _ASPIRATION_DEPTH
    expected = search.corrected_score
    margin = _ASPIRATION_MARGIN + abs(expected) // 16 if is_settled else 2 * INFINITE
    alpha, beta = max(expected - margin, -INFINITE), min(expected + margin, INFINITE)
    depth = search.root_depth
    while True:
        score = alpha_beta(search, search.nodes[ROOT], alpha, beta, depth)
        if search.aborted or alpha < score < beta:
            return
        margin += margin >> 1
        if score <= alpha:
            alpha, depth = max(score - margin, -INFINITE), search.root_depth
        else:
            beta, depth = min(score + margin, INFINITE), max(depth - 1, search.root_depth - 3)


@kernel
def record_leaf(search: Search, step: Step, at_leaf: bool) -> None:
    """The root, or the end of its principal variation, whose value is the root's score."""
    node = search.nodes[ROOT]
    step.player = node.position.side
    step.score = search.score if step.player == FIRST_PLAYER else -search.score
    step.terminal = at_leaf and search.line.terminal
    is_wanted = not search.only_quiet or is_calm(node.position, search.line.moves[0])
    step.bound = EXACTLY if is_wanted else NOTHING
    for index in range(search.line.length * at_leaf):
        make_move(node.position, search.line.moves[index], neighbour(node, 1).position)
        node = neighbour(node, 1)
    pack(node.position, step)


@compiled
def evaluate_root(search: Search) -> int:
    return evaluate(search, search.nodes[ROOT])
