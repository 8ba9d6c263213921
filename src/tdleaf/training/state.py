"""Where a run stands, apart from its weights. It is all in each checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from pydantic import BaseModel

from tdleaf.config.forecast import LAPTOP, Machine, Position
from tdleaf.rating.scale import Rating

if TYPE_CHECKING:
    from tdleaf.actors.specs import Rollout
    from tdleaf.config.schema import Config
    from tdleaf.games.trajectory import Trajectories
    from tdleaf.models.interface import Model


class RunState(BaseModel):
    games: int = 0
    positions: int = 0
    nodes: int = 0
    seconds: float = 0  # of training, from the first game
    cpu_seconds: float = 0  # of the actors' games and the learner's updates
    resumed_from_games: int | None = None
    started_from: dict[str, Any] = {}  # the origin of the model that `model.init` named
    opponent_nodes: float = 1  # in sparring
    machine: Machine = LAPTOP  # that the settings in config.toml were planned for

    checks: int = 0  # of strength, started so far
    checked_cpu_seconds: float = 0  # `cpu_seconds` at the last of them
    yardstick_cpu_seconds: float = 0
    win_rates: dict[str, float] = {}  # in the latest check, by opponent

    @property
    def position(self) -> Position:
        return Position(self.games, self.seconds)

    def count(self, games: "Trajectories", cpu_seconds: float) -> None:
        self.games += len(games.episodes)
        self.positions += len(games.steps)
        self.nodes += int(games.episodes["nodes"].sum())
        self.cpu_seconds += cpu_seconds


@dataclass(frozen=True)
class Progress:
    """For showing to the user."""

    fraction: float  # of the budget
    games: int
    seconds: float
    games_per_second: float
    rating: Rating | None  # the latest
    measure: str  # of that


class Report(NamedTuple):
    """Of one round, once it is learned."""

    config: "Config"
    rollout: "Rollout"
    model: "Model"
    metrics: dict[str, float]
    log: Callable[[dict[str, float]], None]
    stop: Callable[[], None]


OnRound: TypeAlias = Callable[[Report], None]
