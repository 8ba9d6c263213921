"""Correction history: how far searches have found the evaluation to be off, in positions like this.

It guides the choice of a line, but is taken out of the score that the search reports.
"""

from tdleaf.games.hooks import structures
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import divide, mix, neighbour, shift_right
from tdleaf.search.history import LIMIT, apply_gravity
from tdleaf.search.interior_nodes import is_calm
from tdleaf.search.scores import DECISIVE
from tdleaf.search.selectivity import is_deep
from tdleaf.search.state import CORRECTION_BITS, Node, Search
from tdleaf.search.transposition import LOWER, UPPER

_MOST_CENTIPAWNS = 64  # that each table can add


@kernel
def correction(search: Search, node: Node) -> int:
    total = 0
    for slot in _slots(node):
        total += search.corrections[slot]
    return divide(total * _MOST_CENTIPAWNS, LIMIT)


@kernel
def learn_correction(
    search: Search, node: Node, move: int, score: int, depth: int, bound: int
) -> None:
    """Only from quiet positions, and from a bound only if the evaluation is on its wrong side."""
    error = score - node.static
    is_informative = abs(score) < DECISIVE and bound & (LOWER if error > 0 else UPPER) != 0
    if is_deep(search) and is_calm(node.position, move) and is_informative:
        for slot in _slots(node):
            apply_gravity(
                search.corrections, slot, max(-LIMIT // 4, min(2 * depth * error, LIMIT // 4))
            )


@kernel
def _slots(node: Node) -> tuple[int, int, int, int]:
    """Positions are alike in one of the game's three structures, or in the last two moves."""
    first, second, third = structures(node.position)
    return (
        _slot(node, 0, first),
        _slot(node, 1, second),
        _slot(node, 2, third),
        _slot(node, 3, node.arrival_index << 16 | neighbour(node, -1).arrival_index),
    )


@kernel
def _slot(node: Node, kind: int, bits: int) -> int:
    table = 2 * kind + node.position.side
    return table << CORRECTION_BITS | shift_right(mix(bits), 64 - CORRECTION_BITS)
