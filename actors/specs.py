"""What actors are asked to do, and what they answer. Nothing here knows a game."""

from dataclasses import dataclass, field

from tdleaf.config.schema import PlaySettings
from tdleaf.games.trajectory import Trajectories
from tdleaf.rating.adaptive import Meeting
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
    meeting: Meeting  # with a rung of the game's scale, or with its baseline
    nodes: int  # for each move of the model, and of the baseline
