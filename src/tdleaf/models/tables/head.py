"""Tapering: the tables' score lies between the two knots that are nearest to the game's phase."""

import numpy as np

from tdleaf.games.chess.features import Layout
from tdleaf.games.chess.rules.pieces import BISHOP, KNIGHT, QUEEN, ROOK
from tdleaf.games.chess.rules.position import Position
from tdleaf.games.chess.steps import Step, squares_of_kind
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import divide, popcount
from tdleaf.models.sizes import FULL_PHASE


@kernel
def tapered_score(layout: Layout, position: Position, own: np.ndarray, other: np.ndarray) -> int:
    """In integers, for the search."""
    kinds = position.kinds
    minors = popcount(kinds[KNIGHT] | kinds[BISHOP])
    knot, share = _knot_below(layout, minors, popcount(kinds[ROOK]), popcount(kinds[QUEEN]))
    below, above = own[knot] - other[knot], own[knot + 1] - other[knot + 1]
    return divide(below * (FULL_PHASE - share) + above * share, FULL_PHASE)


@kernel
def leaf_knot(layout: Layout, step: Step) -> tuple[int, float]:
    """For the learner: the knot at or below a leaf's phase, and the share of the next one."""
    minors = popcount(squares_of_kind(step, KNIGHT) | squares_of_kind(step, BISHOP))
    rooks, queens = popcount(squares_of_kind(step, ROOK)), popcount(squares_of_kind(step, QUEEN))
    knot, share = _knot_below(layout, minors, rooks, queens)
    return knot, share / FULL_PHASE


@kernel
def _knot_below(layout: Layout, minors: int, rooks: int, queens: int) -> tuple[int, int]:
    """The share of the next knot is in parts of FULL_PHASE."""
    along = min(minors + 2 * rooks + 4 * queens, FULL_PHASE) * (layout.width - 1)
    knot = min(along // FULL_PHASE, layout.width - 2)
    return knot, along - knot * FULL_PHASE
