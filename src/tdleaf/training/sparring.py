"""Keeping sparring partners about as strong as the learner."""

import numpy as np

from tdleaf.games.trajectory import Trajectories
from tdleaf.search.limits import MAX_NODES

_NODES_PER_WIN = 1.03  # the factor by which a win raises the opponents' limit, and a loss lowers it


def own_score(games: Trajectories) -> float:
    """The learner's score in sparring games, where every step is its own."""
    lengths = games.episodes["length"]
    has_moved = lengths > 0
    movers = games.steps["player"][(np.cumsum(lengths) - lengths)[has_moved]]
    results = games.episodes["result"][has_moved] * np.where(movers == 0, 1, -1)
    return float(0.5 + results.sum() / (2 * len(lengths)))


def next_node_limit(nodes: float, games: Trajectories) -> float:
    surplus_wins = (2 * own_score(games) - 1) * min(len(games.episodes), 32)
    return min(max(nodes * _NODES_PER_WIN**surplus_wins, 1), MAX_NODES)
