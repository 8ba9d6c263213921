"""2048 as a `Game`."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from tdleaf.games.interface import Costs
from tdleaf.games.stock.game import StockGame
from tdleaf.games.stock.rules import Sizes
from tdleaf.jit.records import record

if TYPE_CHECKING:
    from tdleaf.config.schema import Config
    from tdleaf.games.stock.engine import StockEngine

_SIZES = Sizes(
    state=record(board=np.int64, tiles_due=np.int64),
    players=1,
    moves=4,
    most_moves=32,
    features=4 * 16**6,
    most_active=32,
    points=2**19,
    has_chance=True,
)


class Twenty48(StockGame):
    name = "2048"
    usual_games, usual_steps, usual_moves, branching, opening_plies = 80_000, 4700, 4.5, 30, 0
    rules_seconds = 40e-9
    usual_settings = {"rounds.games": 48, "rounds.in_play": 2}  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__(_SIZES)

    @functools.cached_property
    def engine(self) -> StockEngine:
        from tdleaf.games.stock.engine import StockEngine
        from tdleaf.games.twenty48 import notation, rules

        return StockEngine(self.name, self.sizes, notation, (rules,))

    def costs(self, config: Config, progress: float) -> Costs:
        """The better it plays, the longer a game lasts."""
        length = (
            (config.model.experience + (config.games or self.usual_games)) / self.usual_games
        ) ** 0.25
        return Costs(*(cost * length for cost in super().costs(config, progress)))
