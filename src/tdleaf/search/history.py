"""How well each move has done so far in this game's searches."""

import numpy as np

from tdleaf.games.chess.rules.moves import source_of, target_of
from tdleaf.games.chess.rules.pieces import PIECE_SQUARES
from tdleaf.games.chess.rules.position import captured_piece, is_quiet, piece_on
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import divide, has, neighbour
from tdleaf.search.state import Node, Search

LIMIT = 16384


@kernel
def quiet_history_score(search: Search, node: Node, move: int) -> int:
    history = search.quiet_history[_quiet_index(node, move)] + 0
    for back in range(2):
        history += search.continuation_history[_continuation_index(node, back, move)]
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
            apply_gravity(search.continuation_history, _continuation_index(node, back, move), bonus)
    else:
        apply_gravity(search.capture_history, _capture_index(node, move), bonus)


@kernel
def apply_gravity(table: np.ndarray, index: int, bonus: int) -> None:
    """The nearer an entry is to ±LIMIT, the less it moves that way."""
    table[index] += bonus - divide(table[index] * abs(bonus), LIMIT)


@kernel
def _piece_and_target(node: Node, move: int) -> int:
    return piece_on(node.position, source_of(move)) << 6 | target_of(move)


@kernel
def _quiet_index(node: Node, move: int) -> int:
    flees, risks = has(node.threats, source_of(move)), has(node.threats, target_of(move))
    return (4 * node.position.side + 2 * flees + risks) << 12 | move & 0xFFF


@kernel
def _continuation_index(node: Node, back: int, move: int) -> int:
    return neighbour(node, -back).arrival_index * PIECE_SQUARES + _piece_and_target(node, move)


@kernel
def _capture_index(node: Node, move: int) -> int:
    return _piece_and_target(node, move) << 3 | captured_piece(node.position, move) >> 1
