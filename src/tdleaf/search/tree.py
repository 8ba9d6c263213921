"""Walking the tree: stepping to a child, evaluating a node, and keeping its best line."""

from tdleaf.games.chess.rules.movegen import legal_moves
from tdleaf.games.chess.rules.moves import CASTLING, NO_MOVE, special_of, target_of
from tdleaf.games.chess.rules.position import FIFTY_MOVES, make_move, pass_turn, piece_on
from tdleaf.games.chess.rules.state import KEY_RING, lacks_mating_material, repeats
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import neighbour, read_shared
from tdleaf.models.evaluation import (
    copy_accumulator,
    output_score,
    perspective_of,
    refresh_accumulator,
    update_accumulator,
)
from tdleaf.search.scores import DRAW, MATE, MAX_PLY
from tdleaf.search.state import NO_ARRIVAL, Line, Node, Search


@kernel
def descend(search: Search, node: Node, move: int) -> Node:
    """The child that a move leads to. Its accumulators are left until it is evaluated."""
    child = neighbour(node, 1)
    make_move(node.position, move, child.position)
    child.arrival_index = piece_on(child.position, target_of(move)) << 6 | target_of(move)
    _arrive(search, child, move)
    return child


@kernel
def make_null_move(search: Search, node: Node) -> Node:
    child = neighbour(node, 1)
    pass_turn(node.position, child.position)
    child.arrival_index = NO_ARRIVAL
    _arrive(search, child, NO_MOVE)
    return child


@kernel
def _arrive(search: Search, node: Node, move: int) -> None:
    node.arrival = move
    for side in range(2):
        node.is_computed[side] = False
        node.perspectives[side] = perspective_of(search.weights, node.position, side)
    search.keys[(search.root_ply + node.ply) % KEY_RING] = node.position.key
    search.node_count += 1
    search.seldepth = max(search.seldepth, node.ply)
    # The first iteration always ends, so that there is a move to play.
    if search.depth > 0 and (search.node_count >= search.max_nodes or read_shared(search.stop)):
        search.aborted = True


@kernel
def evaluate(search: Search, node: Node) -> int:
    for side in range(2):
        _update_accumulators(search, node, side)
    side = node.position.side & 1
    return output_score(
        search.weights, node.position, node.accumulators[side], node.accumulators[side ^ 1]
    )


@kernel
def _update_accumulators(search: Search, node: Node, side: int) -> None:
    """Go back to the nearest node whose accumulator is computed, and apply the moves made since."""
    weights, perspective, known = search.weights, node.perspectives[side], node
    while not known.is_computed[side]:
        parent = neighbour(known, -1)
        if (
            known.ply == 0
            or parent.perspectives[side] != perspective
            or special_of(known.arrival) == CASTLING
        ):
            refresh_accumulator(weights, known.position, side, known.accumulators[side])
            known.is_computed[side] = True
        else:
            known = parent
    while known.ply < node.ply:
        child = neighbour(known, 1)
        if child.arrival == NO_MOVE:
            copy_accumulator(weights, known.accumulators[side], child.accumulators[side])
        else:
            arriving = child.arrival_index >> 6
            parent, accumulators = known.accumulators[side], child.accumulators[side]
            update_accumulator(
                weights, known.position, child.arrival, arriving, perspective, parent, accumulators
            )
        child.is_computed[side] = True
        known = child


@kernel
def is_drawn(search: Search, node: Node) -> bool:
    position = node.position
    if position.halfmove_clock >= FIFTY_MOVES:
        return not position.checkers or legal_moves(position, node.moves) > 0
    return lacks_mating_material(position) or repeats(
        search.keys, search.root_ply + node.ply, position.halfmove_clock, node.ply
    )


@kernel
def must_stop(search: Search, node: Node) -> bool:
    return search.aborted or node.ply >= MAX_PLY - 1


@kernel
def end_line(node: Node, is_mate: bool) -> int:
    """End the line here, in a mate or a draw."""
    node.line.terminal = True
    return node.ply - MATE if is_mate else DRAW


@kernel
def start_line(node: Node) -> None:
    node.line.length = 0
    node.line.terminal = False


@kernel
def update_pv(line: Line, move: int, rest: Line) -> None:
    line.moves[0] = move
    for index in range(rest.length):
        line.moves[index + 1] = rest.moves[index]
    line.length = rest.length + 1
    line.terminal = rest.terminal
