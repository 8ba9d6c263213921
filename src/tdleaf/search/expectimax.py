"""Expectimax, for games with chance, one player, or more at stake than a win.

A player takes the best of the moves, and chance the mean of its outcomes. Depth counts moves only.
At depth 1 each move's afterstate is evaluated: the position before chance has acted on it.
"""

import numpy as np

from tdleaf.games.hooks import GameState, Step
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
from tdleaf.jit.decorators import compiled, inlined, kernel, subroutine
from tdleaf.jit.intrinsics import copy_record, neighbour
from tdleaf.jit.records import record
from tdleaf.models.stock.evaluation import SLOTS, expected_points, look_at
from tdleaf.search.scores import MAX_PLY
from tdleaf.search.state import Node, Search, Shapes, search_record
from tdleaf.search.tree import count_node, is_root_move

_CANDIDATES = 5  # a selective search looks deeper at just so many of the root's moves


def expectimax_record(shapes: Shapes) -> np.dtype:
    node = record(
        ply=np.int64,
        moves=(np.int64, shapes.moves),  # or outcomes
        shares=(np.float64, shapes.moves),  # the outcomes' probabilities, or the moves' scores
        state=shapes.position["state"],
    )
    return search_record(
        shapes,
        move=np.int64,
        score=np.float64,
        nodes=(node, MAX_PLY + 1),
        candidates=np.int64,
        luck=np.int64,
        signs=(np.int64, SLOTS),  # with which the afterstates' values count for the first player
    )


@kernel
def expectimax(search: Search, node: Node, depth: int) -> float:
    """The rewards that the first player can expect from here on."""
    if is_over(node.state) or search.aborted:
        return 0.0
    if node.ply == MAX_PLY:
        look_at(search.weights, 0, node.state)
        return _sign(node) * expected_points(search.weights, 0)
    outcomes, mean = listed_chances(node.state, node.moves, node.shares), 0.0
    if outcomes == 0:
        return _sign(node) * _best_score(search, node, coded_moves(node.state, node.moves), depth)
    for index in range(outcomes):
        child = _copy_down(node)
        happen(child.state, node.moves[index])
        mean += node.shares[index] * expectimax(search, child, depth)
    return mean


@inlined
def _best_score(search: Search, node: Node, count: int, depth: int) -> float:
    """For the mover. Each of the node's moves gets its score, and the best one comes first."""
    if depth == 1:
        _score_afterstates(search, node, count)
    else:
        for index in range(count):
            child = _copy_down(node)
            reward = play_coded(child.state, node.moves[index])
            count_node(search)
            node.shares[index] = _sign(node) * (reward + expectimax(search, child, depth - 1))
    _move_up_the_best(node, 0, count)
    return node.shares[0]


@subroutine
def _score_afterstates(search: Search, node: Node, count: int) -> None:
    """A few at a time, so that their weights come from memory side by side."""
    for first in range(0, count, SLOTS):
        slots = min(SLOTS, count - first)
        for slot in range(slots):
            child = _copy_down(node)
            node.shares[first + slot] = play_coded(child.state, node.moves[first + slot])
            count_node(search)
            search.signs[slot] = 0 if is_over(child.state) else _sign(child)
            if search.signs[slot]:
                look_at(search.weights, slot, child.state)
        for slot in range(slots):
            if search.signs[slot]:
                value = expected_points(search.weights, slot)
                node.shares[first + slot] += search.signs[slot] * value
            node.shares[first + slot] *= _sign(node)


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
        score = _best_score(search, root, search.candidates, search.depth + 1)
        if not search.aborted:
            search.depth, search.score = search.depth + 1, score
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
        if depth == 0 or node.ply == MAX_PLY:
            break
        luck = let_chance_act(node.state, luck, node.moves, node.shares)
        if is_over(node.state):
            break
        expectimax(search, node, depth)
        move = node.moves[0] + 0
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
def _keep_the_best(search: Search, count: int) -> None:
    for place in range(min(count, search.candidates)):
        _move_up_the_best(search.nodes[0], place, search.candidates)
    search.candidates = min(count, search.candidates)


@kernel
def _move_up_the_best(node: Node, place: int, count: int) -> None:
    """Of the moves from that place on."""
    moves, scores, best = node.moves, node.shares, place
    for index in range(place + 1, count):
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
