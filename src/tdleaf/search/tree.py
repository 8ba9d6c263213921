"""Walking the tree: stepping to a child, evaluating a node, and keeping its best line."""

from tdleaf.games.hooks import (
    KEY_RING,
    NO_MOVE,
    arrival_index,
    likely_key_after,
    make_move,
    pass_turn,
    trace,
    verdict,
)
from tdleaf.jit.binding import hook
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import neighbour, prefetch, read_shared
from tdleaf.search.history import piece_targets
from tdleaf.search.scores import MATE, MAX_PLY
from tdleaf.search.state import Line, Node, Search
from tdleaf.search.transposition import entry_for


@hook
def evaluate(search: Search, node: Node) -> int:
    """The model's centipawns for the side to move."""
    raise NotImplementedError


@hook
def forget_evaluation(search: Search, node: Node) -> None:
    """The node has a new position."""


@hook
def prefetch_evaluation(search: Search, key: int) -> None:
    """The position with this key will soon be evaluated."""


@kernel
def prefetch_child(search: Search, node: Node, move: int) -> None:
    key = likely_key_after(node.position, move)
    prefetch(entry_for(search, key))
    prefetch_evaluation(search, key)


@kernel
def descend(search: Search, node: Node, move: int) -> Node:
    """The child that a move leads to."""
    child = neighbour(node, 1)
    make_move(node.position, move, child.position)
    child.arrival_index = arrival_index(child.position, move)
    _arrive(search, child, move)
    return child


@kernel
def make_null_move(search: Search, node: Node) -> Node:
    child = neighbour(node, 1)
    pass_turn(node.position, child.position)
    child.arrival_index = piece_targets(search)
    _arrive(search, child, NO_MOVE)
    return child


@kernel
def _arrive(search: Search, node: Node, move: int) -> None:
    node.arrival = move
    forget_evaluation(search, node)
    search.keys[(search.root_ply + node.ply) % KEY_RING] = trace(node.position)
    search.seldepth = max(search.seldepth, node.ply)
    count_node(search)


@kernel
def count_node(search: Search) -> None:
    search.node_count += 1
    # The first iteration always ends, so that there is a move to play.
    if search.depth > 0 and (search.node_count >= search.max_nodes or read_shared(search.stop)):
        search.aborted = True


@kernel
def is_root_move(search: Search, move: int) -> bool:
    for index in range(search.root_move_count):
        if search.root_moves[index] == move:
            return True
    return search.root_move_count == 0


@kernel
def verdict_on(search: Search, node: Node) -> int:
    ply = search.root_ply + node.ply
    return verdict(node.position, search.keys, ply, node.ply, neighbour(node, 1))


@kernel
def must_stop(search: Search, node: Node) -> bool:
    return search.aborted or node.ply >= MAX_PLY - 1


@kernel
def end_line(node: Node, result: int) -> int:
    """End the line here: it is LOST, DRAWN or WON."""
    node.line.terminal = True
    return result * (MATE - node.ply)


@kernel
def start_line(node: Node) -> None:
    node.line.length = node.line.correction = 0
    node.line.terminal = False


@kernel
def update_pv(line: Line, move: int, rest: Line) -> None:
    line.moves[0] = move
    for index in range(rest.length):
        line.moves[index + 1] = rest.moves[index]
    line.length = rest.length + 1
    line.terminal, line.correction = rest.terminal, -rest.correction
