"""Tapering: the tables' score lies between the two knots that are nearest to the game's phase."""

import numpy as np

from tdleaf.games.hooks import Position, Step
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import divide
from tdleaf.models.board_hooks import Layout, game_phase, leaf_phase
from tdleaf.models.sizes import FULL_PHASE


@kernel
def tapered_score(layout: Layout, position: Position, own: np.ndarray, other: np.ndarray) -> int:
    """In integers, for the search."""
    knot, share = _knot_below(layout, game_phase(position))
    below, above = own[knot] - other[knot], own[knot + 1] - other[knot + 1]
    return divide(below * (FULL_PHASE - share) + above * share, FULL_PHASE)


@kernel
def leaf_knot(layout: Layout, step: Step) -> tuple[int, float]:
    """For the learner: the knot at or below a leaf's phase, and the share of the next one."""
    knot, share = _knot_below(layout, leaf_phase(step))
    return knot, share / FULL_PHASE


@kernel
def _knot_below(layout: Layout, phase: int) -> tuple[int, int]:
    """The share of the next knot is in parts of FULL_PHASE."""
    along = min(phase, FULL_PHASE) * (layout.width - 1)
    knot = min(along // FULL_PHASE, layout.width - 2)
    return knot, along - knot * FULL_PHASE
