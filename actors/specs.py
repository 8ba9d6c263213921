"""What actors are asked to do, and what they answer. Nothing here knows a game."""

import math
from dataclasses import dataclass, field

from tdleaf.config.schema import PlaySettings
from tdleaf.games.trajectory import Trajectories
from tdleaf.search.limits import Limit


@dataclass(frozen=True)
class RolloutSpec:
    """With the weights, this decides every move of some self-play games."""

    seed: int
    first_game: int
    games: int
    limit: Limit
    play: PlaySettings = field(default_factory=PlaySettings)
    selective: bool = True
    quiescence: bool = True
    records_roots: bool = False  # for plain TD, in place of the leaves
    opponents: tuple[str, ...] = ()
    opponent_nodes: int = 1


@dataclass(frozen=True)
class Rollout:
    games: Trajectories
    cpu_seconds: float
    faults: tuple[str, ...] = ()  # of sparring partners


@dataclass(frozen=True)
class EvalSpec:
    seed: int
    nodes: int
    pairs: int
    cpu_seconds: float = math.inf  # it ends early once this is spent, though never before one pair


@dataclass(frozen=True)
class EvalResult:
    pairs: list[int]  # how many scored 0, ½, 1, 1½ and 2 for the model
    cpu_seconds: float
