"""What the learner has planned for one round, whichever way the weights are held."""

from typing import NamedTuple

import numpy as np

from tdleaf.errors import TdleafError
from tdleaf.learner.replay import Store
from tdleaf.learner.targets import Rule


class DivergedError(TdleafError):
    def __str__(self) -> str:
        advice = "The last good checkpoint is kept. Lower optimiser.rate."
        return f"training diverged: {self.args[0]}. {advice}"


class RoundPlan(NamedTuple):
    store: Store
    new_games: np.ndarray  # `STORED_GAME`s
    games: np.ndarray  # those of every step, new and replayed
    sizes: list[int]  # of each step, in games
    steps_before: int
    rule: Rule
    rate: float


class Learned(NamedTuple):
    squared_error: float  # of the new games, before they were learned
    helpers_seconds: float = 0  # of CPU time, on other threads
