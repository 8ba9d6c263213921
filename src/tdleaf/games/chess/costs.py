"""What chess games cost to play and to learn from, in CPU seconds on one core of a Zen 5."""

import math
from typing import NamedTuple

from tdleaf.models.sizes import Widths

# A game at each depth from 1, with an evaluation that costs nothing, and the factor for a ply more.
_GAME_SECONDS, _BRANCHING = (0.8e-3, 2.25e-3, 4.7e-3, 8e-3, 13.5e-3, 21e-3), 1.6
_SECONDS_PER_NODE_LIMIT = 15.5e-6  # of a game, for each node that a move may take
PROBE_SECONDS = 5.8e-3  # what `actors/timing.py` measures on such a core


class _Cost(NamedTuple):
    fixed: float
    a_unit: float  # of the net's width
    facts: float  # to find them, if it has attack inputs
    an_attack_unit: float

    def at(self, widths: Widths) -> float:
        attacks = self.facts + self.an_attack_unit * widths.attack if widths.attack else 0
        return self.fixed + self.a_unit * widths.main + attacks


_SEARCH = _Cost(1, 1 / 900, 0.3, 1 / 600)  # a factor on the seconds above
_GRADIENT = _Cost(11e-6, 0.1e-6, 8e-6, 0.2e-6)  # of one game
_STEP = _Cost(40e-6, 1.2e-6, 0, 4e-6)
_SHARD = _Cost(0, 0.38e-6, 0, 2e-6)


def playing_seconds(
    widths: Widths, depth: int, nodes: int = 0, at_depths: tuple[float, ...] = _GAME_SECONDS
) -> float:
    known = min(depth, len(at_depths))
    by_depth = at_depths[known - 1] * _BRANCHING ** (depth - known)
    by_nodes = max(nodes * _SECONDS_PER_NODE_LIMIT, at_depths[0]) if nodes else math.inf
    return min(by_depth, by_nodes) * _SEARCH.at(widths)


def step_seconds(widths: Widths, games: int, shards: int) -> float:
    """For each game of a step."""
    return _GRADIENT.at(widths) + (_STEP.at(widths) + (shards - 1) * _SHARD.at(widths)) / games
