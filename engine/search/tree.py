"""Walking the tree: stepping to a child, evaluating a node, and keeping its best line."""

from engine.evaluation import copy_sums, score_from_sums, sum_afresh, sum_after_move, view_of
from engine.game import KEY_RING, lacks_mating_material, repeats
from engine.intrinsics import neighbour, read_shared
from engine.jit import kernel
from engine.movegen import legal_moves
from engine.moves import CASTLING, NO_MOVE, special_of, target_of
from engine.position import FIFTY_MOVES, make_move, pass_turn, piece_on
from engine.search.scores import DRAW, MATE, MAX_PLY
from engine.search.state import NO_ARRIVAL, Line, Node, Search


@kernel
def step_down(search: Search, node: Node, move: int) -> Node:
    """The child that a move leads to. Its sums are left until it is evaluated."""
    child = neighbour(node, 1)
    make_move(node.position, move, child.position)
    child.arrival_index = piece_on(child.position, target_of(move)) << 6 | target_of(move)
    _arrive(search, child, move)
    return child


@kernel
def pass_down(search: Search, node: Node) -> Node:
    child = neighbour(node, 1)
    pass_turn(node.position, child.position)
    child.arrival_index = NO_ARRIVAL
    _arrive(search, child, NO_MOVE)
    return child


@kernel
def _arrive(search: Search, node: Node, move: int) -> None:
    node.arrival = move
    for side in range(2):
        node.has_sums[side] = False
        node.views[side] = view_of(search.weights, node.position, side)
    search.keys[(search.root_ply + node.ply) % KEY_RING] = node.position.key
    search.node_count += 1
    search.deepest_ply = max(search.deepest_ply, node.ply)
    # The first iteration always ends, so that there is a move to play.
    if search.depth > 0 and (search.node_count >= search.max_nodes or read_shared(search.stop)):
        search.aborted = True


@kernel
def evaluate(search: Search, node: Node) -> int:
    for side in range(2):
        _bring_sums_up_to_date(search, node, side)
    side = node.position.side & 1
    return score_from_sums(search.weights, node.position, node.sums[side], node.sums[side ^ 1])


@kernel
def _bring_sums_up_to_date(search: Search, node: Node, side: int) -> None:
    """Go back to the nearest node that has sums, and apply the moves made since."""
    weights, view, known = search.weights, node.views[side], node
    while not known.has_sums[side]:
        parent = neighbour(known, -1)
        if known.ply == 0 or parent.views[side] != view or special_of(known.arrival) == CASTLING:
            sum_afresh(weights, known.position, side, known.sums[side])
            known.has_sums[side] = True
        else:
            known = parent
    while known.ply < node.ply:
        child = neighbour(known, 1)
        if child.arrival == NO_MOVE:
            copy_sums(weights, known.sums[side], child.sums[side])
        else:
            arriving = child.arrival_index >> 6
            old_sums, sums = known.sums[side], child.sums[side]
            sum_after_move(weights, known.position, child.arrival, arriving, view, old_sums, sums)
        child.has_sums[side] = True
        known = child


@kernel
def is_drawn(search: Search, node: Node) -> bool:
    position = node.position
    if position.quiet_plies >= FIFTY_MOVES:
        return not position.checkers or legal_moves(position, node.moves) > 0
    return lacks_mating_material(position) or repeats(
        search.keys, search.root_ply + node.ply, position.quiet_plies, node.ply
    )


@kernel
def must_stop(search: Search, node: Node) -> bool:
    return search.aborted or node.ply >= MAX_PLY - 1


@kernel
def settle(node: Node, is_mate: bool) -> int:
    """End the line here, in a mate or a draw."""
    node.line.settled = True
    return node.ply - MATE if is_mate else DRAW


@kernel
def start_line(node: Node) -> None:
    node.line.length = 0
    node.line.settled = False


@kernel
def extend_line(line: Line, move: int, rest: Line) -> None:
    line.moves[0] = move
    for index in range(rest.length):
        line.moves[index + 1] = rest.moves[index]
    line.length = rest.length + 1
    line.settled = rest.settled
