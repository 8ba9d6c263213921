"""A run's config: the sum of every package's settings."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from actors.settings import PlaySettings, SparringSettings
from engine.settings import ModelSettings, Schedule, SearchSettings, Section
from learner.settings import OptimiserSettings, ReplaySettings, TdSettings
from tracking.settings import TrackingSettings

MAX_ACTORS = 4096
MAX_ROUND_GAMES = 65_536


class RoundSettings(Section):
    games: Schedule[Annotated[int, Field(ge=1, le=MAX_ROUND_GAMES)]] = 128
    """Games played with one set of weights. It never depends on the number of actors."""


class YardstickSettings(Section):
    checks: int = Field(10, ge=0, le=1000)
    """How often in a run its strength is measured and a snapshot is saved."""
    share: float = Field(0.03, gt=0, le=0.5)
    """The share of the run's CPU time that those games may take."""
    nodes: int = Field(300, ge=1, le=100_000)
    """Their node limit for each move."""


class CheckpointSettings(Section):
    seconds: float = Field(30, ge=0.1)
    """The time between checkpoints. The two newest are kept."""


class Config(Section):
    seed: int = Field(0, ge=0, lt=2**63)
    """Decides the starting weights, the openings and the replay's draws."""
    games: int | None = Field(None, ge=1, le=10**12)
    """The budget, in games. Giving it replaces `minutes`."""
    minutes: float | None = Field(None, gt=0, le=10**7)
    """The budget, in minutes from the first game. With no budget given, it is 2."""
    model: ModelSettings = ModelSettings()
    search: SearchSettings = SearchSettings()
    td: TdSettings = TdSettings()
    optimiser: OptimiserSettings = OptimiserSettings()
    replay: ReplaySettings = ReplaySettings()
    play: PlaySettings = PlaySettings()
    sparring: SparringSettings = SparringSettings()
    rounds: RoundSettings = RoundSettings()
    yardstick: YardstickSettings = YardstickSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    tracking: TrackingSettings = TrackingSettings()

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        is_net, td = self.model.kind == "net", self.td
        if self.games is not None and self.minutes is not None:
            raise ValueError("games and minutes are one budget: give only one of them")
        if is_net and self.model.init == "material":
            raise ValueError("model.init = 'material' needs model.kind = 'linear' or 'spline'")
        if td.view == "backward" and (
            is_net or self.optimiser.kind != "sgd" or td.target != "lambda"
        ):
            raise ValueError(
                "td.view = 'backward' needs model.kind = 'linear' or 'spline', "
                "optimiser.kind = 'sgd' and td.target = 'lambda'"
            )
        if td.only_foreseen and td.step == "ply":
            raise ValueError("td.only_foreseen needs td.step = 'move'")
        if self.sparring.opponents and td.step == "ply":
            raise ValueError("sparring.opponents needs td.step = 'move'")
        return self

    def progress(self, games: int, seconds: float) -> float:
        """How much of the budget is spent: 1 or more once it all is."""
        return games / self.games if self.games else seconds / (60 * (self.minutes or 0))
