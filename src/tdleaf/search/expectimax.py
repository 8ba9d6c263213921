"""Expectimax, for games with chance, one player, or more at stake than a win.

A player takes the best of the moves, and chance the mean of its outcomes. Depth counts moves only.
At depth 1 each move's afterstate is evaluated: the position before chance has acted on it.
"""

import numpy as np

from tdleaf.games.hooks import NO_MOVE, GameState, Step
from tdleaf.games.stock.hooks import (
    coded_moves,
    happen,
    is_over,
    let_chance_act,
    listed_chances,
    mover,
    play_coded,
)
from tdleaf.games.trajectory import EXACTLY
from tdleaf.jit.decorators import compiled, inlined, kernel
from tdleaf.jit.intrinsics import copy_record, neighbour
from tdleaf.jit.records import record
from tdleaf.models.stock.evaluation import expected_points, fetch_weights
from tdleaf.search.scores import MAX_PLY
from tdleaf.search.state import Node, Search, Shapes, search_record
from tdleaf.search.tree import count_node, is_root_move

_CANDIDATES = 5  # a selective search looks deeper at just so many of the root's moves
_WORST = -1e300


def expectimax_record(shapes: Shapes) -> np.dtype:
    node = record(
        ply=np.int64,
        best=np.int64,
        moves=(np.int64, shapes.moves),  # or outcomes
        shares=(np.float64, shapes.moves),  # the outcomes' probabilities; at the root, the scores
        state=shapes.position["state"],
    )
    return search_record(
        shapes,
        move=np.int64,
        score=np.float64,
        nodes=(node, MAX_PLY + 1),
        candidates=np.int64,
        luck=np.int64,
    )


@kernel
def expectimax(search: Search, node: Node, depth: int) -> float:
    """The rewards that the first player can expect from here on."""
    if is_over(node.state) or search.aborted:
        return 0.0
    if depth == 0 or node.ply == MAX_PLY:
        return _sign(node) * expected_points(search.weights, node.state)
    outcomes, mean = listed_chances(node.state, node.moves, node.shares), 0.0
    if outcomes == 0:
        return _best_of_moves(search, node, depth)
    for index in range(outcomes):
        child = _copy_down(node)
        happen(child.state, node.moves[index])
        mean += node.shares[index] * expectimax(search, child, depth)
    return mean


@inlined
def _best_of_moves(search: Search, node: Node, depth: int) -> float:
    best, sign, count = _WORST, _sign(node), coded_moves(node.state, node.moves)
    _look_ahead(search, node, count, depth)
    for index in range(count):
        score = sign * _value_of_move(search, node, node.moves[index], depth)
        if score > best:
            best, node.best = score, node.moves[index]
    return sign * best


@inlined
def _value_of_move(search: Search, node: Node, move: int, depth: int) -> float:
    child = _copy_down(node)
    reward = play_coded(child.state, move)
    count_node(search)
    return reward + expectimax(search, child, depth - 1)


@compiled
def clear_search(search: Search) -> None:
    """It keeps nothing from one search to the next."""


@compiled
def begin(search: Search, game: GameState) -> None:
    root = search.nodes[0]
    copy_record(game.position.state, root.state)
    search.candidates, search.luck = 0, game.position.luck
    for index in range(game.move_count):
        root.moves[search.candidates] = game.moves[index]
        search.candidates += is_root_move(search, game.moves[index])
    search.depth = search.line.length = 0
    search.score, search.node_count, search.aborted = 0, 1, False


@compiled
def deepen(search: Search, depth: int) -> None:
    root = search.nodes[0]
    while search.depth < min(depth, search.max_depth) and not search.aborted:
        if search.selective and search.depth > 0:
            _keep_the_best(search, _CANDIDATES)
        _look_ahead(search, root, search.candidates, search.depth + 1)
        for index in range(search.candidates):
            value = _value_of_move(search, root, root.moves[index], search.depth + 1)
            root.shares[index] = _sign(root) * value
        if not search.aborted:
            _move_up_the_best(search, 0)
            search.depth, search.score = search.depth + 1, root.shares[0]
            search.line.moves[0], search.line.length = root.moves[0], 1


@kernel
def record_leaf(search: Search, step: Step, at_leaf: bool) -> None:
    """One of the principal leaves, drawn as likely as it is, by the luck that the game will have.

    With other luck, the leaf would be moved towards a future that was not its own.
    """
    node, luck, move = search.nodes[0], search.luck + 0, search.line.moves[0] + 0
    step.player, step.score, step.bound = mover(node.state), _sign(node) * search.score, EXACTLY
    step.gain, limit, search.depth = 0, search.depth + 0, 0  # no limit stops it at depth 0
    search.aborted = False
    for depth in range(limit - 1 if at_leaf else 0, -1, -1):
        node = _copy_down(node)
        step.gain += play_coded(node.state, move)
        node.best = NO_MOVE
        if depth > 0 and node.ply < MAX_PLY:
            luck = let_chance_act(node.state, luck, node.moves, node.shares)
            expectimax(search, node, depth)
        move = node.best + 0
        if move == NO_MOVE:
            break
    copy_record(node.state, step.state)
    step.side, step.terminal, search.depth = mover(node.state), is_over(node.state), limit


@compiled
def evaluate_root(search: Search) -> float:
    """The model knows only afterstates, so this is the value of the best one."""
    search.max_depth, limit = 1, search.max_depth + 0
    deepen(search, 1 if search.candidates else 0)
    search.max_depth = limit
    return search.score


@kernel
def _look_ahead(search: Search, node: Node, count: int, depth: int) -> None:
    """A table is far larger than the cache, so all the moves' weights are fetched side by side."""
    for index in range(count if depth == 1 and search.weights.width == 0 else 0):
        child = _copy_down(node)
        play_coded(child.state, node.moves[index])
        if not is_over(child.state):
            fetch_weights(search.weights, child.state)


@kernel
def _keep_the_best(search: Search, count: int) -> None:
    for place in range(min(count, search.candidates)):
        _move_up_the_best(search, place)
    search.candidates = min(count, search.candidates)


@kernel
def _move_up_the_best(search: Search, place: int) -> None:
    """Of the root's moves from that place on."""
    moves, scores, best = search.nodes[0].moves, search.nodes[0].shares, place
    for index in range(place + 1, search.candidates):
        best = index if scores[index] > scores[best] else best
    moves[place], moves[best] = moves[best], moves[place]
    scores[place], scores[best] = scores[best], scores[place]


@kernel
def _copy_down(node: Node) -> Node:
    child = neighbour(node, 1)
    copy_record(node.state, child.state)
    child.ply = node.ply + 1
    return child


@kernel
def _sign(node: Node) -> int:
    return 1 - 2 * mover(node.state)
