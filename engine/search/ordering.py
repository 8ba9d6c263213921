"""Moves, best first: the table's, good captures, quiet moves by history, then bad captures.

Each kind is generated only when it is reached, since most nodes end after one move.
"""

from engine.jit import kernel
from engine.lanes import INTS, larger, largest, load, store, zero_ints
from engine.movegen import is_legal, noisy_moves, quiet_moves
from engine.moves import NO_MOVE, is_promotion, special_of
from engine.pieces import QUEEN
from engine.position import captured_piece
from engine.search.exchange import gains_at_least, value_of
from engine.search.history import capture_merit, quiet_merit
from engine.search.state import Node, Search

_TABLE_MOVE, _GENERATE_NOISY, _GOOD_NOISY, _THE_REST = range(4)

# A priority is a band plus a merit, above nine bits of index. Zero marks a move as picked.
_INDEX_BITS = 9
_BAD_NOISY_BAND, _QUIET_BAND, _GOOD_NOISY_BAND = 1 << 17, 3 << 17, 5 << 17
_KILLER_MERIT = 1 << 16


@kernel
def start_picking(node: Node, table_move: int) -> None:
    node.stage = _TABLE_MOVE
    node.table_move = table_move
    node.tried_count = 0


@kernel
def next_move(search: Search, node: Node, wants_quiet: bool) -> int:
    """The best move not yet given, or NO_MOVE."""
    if node.stage == _TABLE_MOVE:
        node.stage = _GENERATE_NOISY
        if node.table_move != NO_MOVE and is_legal(node.position, node.table_move, node.moves):
            return node.table_move + 0
    if node.stage == _GENERATE_NOISY:
        node.stage = _GOOD_NOISY
        _add_noisy_moves(search, node)
    if node.stage == _GOOD_NOISY:
        move = _next_good_noisy(node)
        if move != NO_MOVE:
            return move
        node.stage = _THE_REST
        if wants_quiet:
            _add_quiet_moves(search, node)
    if not wants_quiet:
        _end_list(node, node.noisy_count)
    best = _best_priority(node)
    return _take(node, best) if best else NO_MOVE


@kernel
def is_past_good_captures(node: Node) -> bool:
    return node.stage == _THE_REST


@kernel
def _next_good_noisy(node: Node) -> int:
    while True:
        best = _best_priority(node)
        if best >> _INDEX_BITS < _QUIET_BAND:
            return NO_MOVE
        move = _take(node, best)
        if gains_at_least(node.position, move, 0):
            return move
        demotion = (_GOOD_NOISY_BAND - _BAD_NOISY_BAND) << _INDEX_BITS
        node.priorities[_index_of(best)] = best - demotion


@kernel
def _add_noisy_moves(search: Search, node: Node) -> None:
    node.noisy_count = noisy_moves(node.position, node.moves, 0)
    for index in range(node.noisy_count):
        move = node.moves[index]
        gain = value_of(captured_piece(node.position, move))
        band = _GOOD_NOISY_BAND
        if special_of(move) == QUEEN:
            gain += value_of(2 * QUEEN)
        elif is_promotion(move):
            band = _BAD_NOISY_BAND
        _rank(node, index, band + 32 * gain + capture_merit(search, node, move))
    _end_list(node, node.noisy_count)


@kernel
def _add_quiet_moves(search: Search, node: Node) -> None:
    count = quiet_moves(node.position, node.moves, node.noisy_count)
    for index in range(node.noisy_count, count):
        move = node.moves[index]
        merit = _KILLER_MERIT if move == node.killer else quiet_merit(search, node, move)
        _rank(node, index, _QUIET_BAND + merit)
    _end_list(node, count)


@kernel
def _rank(node: Node, index: int, merit: int) -> None:
    is_spent = node.moves[index] == node.table_move
    node.priorities[index] = 0 if is_spent else merit << _INDEX_BITS | index


@kernel
def _end_list(node: Node, count: int) -> None:
    node.move_count = count
    store(node.priorities, count, zero_ints())


@kernel
def _best_priority(node: Node) -> int:
    best = zero_ints()
    for start in range(0, node.move_count, INTS):
        best = larger(best, load(node.priorities, start))
    return largest(best)


@kernel
def _take(node: Node, priority: int) -> int:
    node.priorities[_index_of(priority)] = 0
    return node.moves[_index_of(priority)] + 0


@kernel
def _index_of(priority: int) -> int:
    return priority & (1 << _INDEX_BITS) - 1
