"""Moves, best first: the table's, good captures, quiet moves by history, then bad captures.

Each kind is generated only when it is reached, since most nodes end after one move.
"""

from tdleaf.games.hooks import (
    NO_MOVE,
    is_legal,
    is_underpromotion,
    material_gain,
    noisy_moves,
    quiet_moves,
    see_at_least,
)
from tdleaf.jit.decorators import kernel
from tdleaf.jit.simd import INTS, larger, largest, load, store, zero_ints
from tdleaf.search.history import capture_history_score, quiet_history_score
from tdleaf.search.state import Node, Search

_TT_MOVE, _GENERATE_NOISY, _GOOD_NOISY, _THE_REST = range(4)

# A priority is a band plus a history score, above nine bits of index. Zero marks a move as picked.
_INDEX_BITS = 9
_BAD_NOISY_BAND, _QUIET_BAND, _GOOD_NOISY_BAND = 1 << 17, 3 << 17, 5 << 17
_KILLER_SCORE = 1 << 16


@kernel
def start_picking(node: Node, tt_move: int) -> None:
    node.stage = _TT_MOVE
    node.tt_move = tt_move
    node.tried_count = 0


@kernel
def next_move(search: Search, node: Node, wants_quiet: bool) -> int:
    """The best move not yet given, or NO_MOVE."""
    if node.stage == _TT_MOVE:
        node.stage = _GENERATE_NOISY
        if node.tt_move != NO_MOVE and is_legal(node.position, node.tt_move, node.moves):
            return node.tt_move + 0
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
        if see_at_least(node.position, move, 0):
            return move
        demotion = (_GOOD_NOISY_BAND - _BAD_NOISY_BAND) << _INDEX_BITS
        node.priorities[_index_of(best)] = best - demotion


@kernel
def _add_noisy_moves(search: Search, node: Node) -> None:
    node.noisy_count = noisy_moves(node.position, node.moves, 0)
    for index in range(node.noisy_count):
        move = node.moves[index]
        band = _BAD_NOISY_BAND if is_underpromotion(move) else _GOOD_NOISY_BAND
        gain = material_gain(node.position, move)
        _rank(node, index, band + 32 * gain + capture_history_score(search, node, move))
    _end_list(node, node.noisy_count)


@kernel
def _add_quiet_moves(search: Search, node: Node) -> None:
    count = quiet_moves(node.position, node.moves, node.noisy_count)
    for index in range(node.noisy_count, count):
        move = node.moves[index]
        history = _KILLER_SCORE if move == node.killer else quiet_history_score(search, node, move)
        _rank(node, index, _QUIET_BAND + history)
    _end_list(node, count)


@kernel
def _rank(node: Node, index: int, history: int) -> None:
    is_spent = node.moves[index] == node.tt_move
    node.priorities[index] = 0 if is_spent else history << _INDEX_BITS | index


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
