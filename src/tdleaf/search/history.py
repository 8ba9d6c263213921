"""How well each move has done so far in this game's searches."""

import numpy as np

from tdleaf.games.hooks import captured_kind, is_quiet, piece_and_target, quiet_index
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import divide, neighbour
from tdleaf.search.state import Node, Search

LIMIT = 16384


@kernel
def quiet_history_score(search: Search, node: Node, move: int) -> int:
    history = search.quiet_history[_quiet_index(node, move)] + 0
    for back in range(2):
        history += search.continuation_history[_continuation_index(search, node, back, move)]
    return history


@kernel
def capture_history_score(search: Search, node: Node, move: int) -> int:
    return search.capture_history[_capture_index(node, move)]


@kernel
def note_tried(node: Node, move: int) -> None:
    if node.tried_count < len(node.tried):
        node.tried[node.tried_count] = move
        node.tried_count += 1


@kernel
def update_histories(search: Search, node: Node, move: int, depth: int) -> None:
    """Raise the move that refuted this node, and lower those that were tried before it."""
    bonus = min(840 * depth - 560, 2400)
    by_quiet_move = is_quiet(node.position, move)
    if by_quiet_move:
        node.killer = move
    _adjust(search, node, move, bonus)
    for index in range(node.tried_count):
        if by_quiet_move or not is_quiet(node.position, node.tried[index]):
            _adjust(search, node, node.tried[index], -bonus)


@kernel
def clear_history(search: Search) -> None:
    search.corrections[:] = 0
    search.quiet_history[:] = 0
    search.capture_history[:] = 0
    search.continuation_history[:] = 0


@kernel
def _adjust(search: Search, node: Node, move: int, bonus: int) -> None:
    if is_quiet(node.position, move):
        apply_gravity(search.quiet_history, _quiet_index(node, move), bonus)
        for back in range(2):
            index = _continuation_index(search, node, back, move)
            apply_gravity(search.continuation_history, index, bonus)
    else:
        apply_gravity(search.capture_history, _capture_index(node, move), bonus)


@kernel
def apply_gravity(table: np.ndarray, index: int, bonus: int) -> None:
    """The nearer an entry is to ±LIMIT, the less it moves that way."""
    table[index] += bonus - divide(table[index] * abs(bonus), LIMIT)


@kernel
def piece_targets(search: Search) -> int:
    """How many there are, which is also the index for no move."""
    return len(search.capture_history) >> 3


@kernel
def _quiet_index(node: Node, move: int) -> int:
    return quiet_index(node.position, node.threats, move)


@kernel
def _continuation_index(search: Search, node: Node, back: int, move: int) -> int:
    earlier = neighbour(node, -back).arrival_index
    return earlier * piece_targets(search) + piece_and_target(node.position, move)


@kernel
def _capture_index(node: Node, move: int) -> int:
    return piece_and_target(node.position, move) << 3 | captured_kind(node.position, move)
