"""Backgammon as a `Game`."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from tdleaf.games.backgammon.layout import FEATURES, MOST_ACTIVE
from tdleaf.games.stock.game import StockGame
from tdleaf.games.stock.rules import Sizes
from tdleaf.jit.records import record

if TYPE_CHECKING:
    from tdleaf.games.stock.engine import StockEngine

_STATE = record(
    checkers=(np.int8, (2, 32)),  # [side, point]; then the bar, and those that are off
    side=np.uint8,
    high=np.uint8,  # the dice, or 0 before the roll
    low=np.uint8,
    is_opening=np.bool_,
    padding_=(np.uint8, 4),
)
_SIZES = Sizes(
    state=_STATE,
    players=2,
    moves=2**40,
    most_moves=3072,  # fifteen checkers can play a double in 3,060 ways at most
    features=FEATURES,
    most_active=MOST_ACTIVE,
    points=3,
    has_chance=True,
)


class Backgammon(StockGame):
    name = "backgammon"
    usual_games, usual_steps, usual_moves, branching, opening_plies = 300_000, 56, 15, 100, 0
    rules_seconds = 175e-9
    usual_settings = {"replay.batches": 2, "play.max_plies": 1000}  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__(_SIZES)

    @functools.cached_property
    def engine(self) -> StockEngine:
        from tdleaf.games.backgammon import features, notation, rules
        from tdleaf.games.stock.engine import StockEngine

        return StockEngine(self.name, self.sizes, notation, (rules, features))

    def are_sound(self, steps: np.ndarray) -> bool:
        checkers, side = steps["state"]["checkers"], steps["state"]["side"]
        are_whole = (checkers >= 0).all() and (checkers.sum(axis=2) == 15).all()
        return bool(are_whole and (side <= 1).all() and super().are_sound(steps))
