"""What chess games cost to play and to learn from, in CPU seconds on one core of a Zen 5."""

import math

# A game at each depth from 1, with an evaluation that costs nothing, and the factor for a ply more.
_GAME_SECONDS, _BRANCHING = (0.8e-3, 2.25e-3, 4.7e-3, 8e-3, 13.5e-3, 21e-3), 1.6
_SECONDS_PER_NODE_LIMIT = 15.5e-6  # of a game, for each node that a move may take
_DOUBLING_WIDTH = 900  # at which a net doubles the search's time
PROBE_SECONDS = 5.8e-3  # what `actors/timing.py` measures on such a core
# The learner's, as a fixed part and a part for each unit of the net's width.
_GRADIENT = 11e-6, 0.1e-6  # of one game
_STEP = 40e-6, 1.2e-6
_SHARD = 0, 0.38e-6


def playing_seconds(
    width: int, depth: int, nodes: int = 0, at_depths: tuple[float, ...] = _GAME_SECONDS
) -> float:
    known = min(depth, len(at_depths))
    by_depth = at_depths[known - 1] * _BRANCHING ** (depth - known)
    by_nodes = max(nodes * _SECONDS_PER_NODE_LIMIT, at_depths[0]) if nodes else math.inf
    return min(by_depth, by_nodes) * (1 + width / _DOUBLING_WIDTH)


def step_seconds(width: int, games: int, shards: int) -> float:
    """For each game of a step."""
    gradient, step, shard = (fixed + unit * width for fixed, unit in (_GRADIENT, _STEP, _SHARD))
    return gradient + (step + (shards - 1) * shard) / games
