"""A ladder of frozen players whose ratings are known, and a place on it."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np
from pydantic import BaseModel

Tally: TypeAlias = dict[str, list[int]]  # by opponent: the pairs that scored 0, ½, 1, 1½ and 2

ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = 1.959964


def score_of(elo: Any) -> Any:
    """Of a lead in Elo, or of an array of them."""
    return 1 / (1 + 10 ** (-elo / 400))


class Scale(BaseModel):
    version: int
    nodes: int  # that a model searches for each move, unless it is told otherwise
    rungs: dict[str, float]  # Elo, by name
    most_pairs: int  # that can be played before an opening comes round again
    # [Elo, deviation]: how far a model's results against other models stray from what its results
    # against the rungs predict, as a standard deviation. No number of games narrows it.
    intransitivity: list[tuple[float, float]]

    def nearest(self, elo: float, count: int) -> list[str]:
        return sorted(self.rungs, key=lambda name: abs(self.rungs[name] - elo))[:count]

    def least_margin(self, elo: float) -> float:
        return Z_95 * float(np.interp(elo, *np.transpose(self.intransitivity)))

    def win_rate(self, elo: float) -> float:
        """The score to expect against a rung that is drawn at random."""
        return fmean(score_of(elo - rung) for rung in self.rungs.values())


@dataclass(frozen=True)
class Rating:
    """With its 95% interval."""

    elo: float
    elo_low: float
    elo_high: float
    games: int
    tally: Tally = field(default_factory=dict, repr=False)
    cpu_seconds: float = field(default=0, repr=False, compare=False)

    @property
    def margin(self) -> float:
        return max(self.elo - self.elo_low, self.elo_high - self.elo)

    def figures(self, scale: Scale) -> dict[str, float]:
        elos = {"": self.elo, "_low": self.elo_low, "_high": self.elo_high}
        return {f"elo{end}": elo for end, elo in elos.items()} | {
            f"win_rate{end}": round(scale.win_rate(elo), 4) for end, elo in elos.items()
        }

    def __str__(self) -> str:
        return f"{self.elo:.0f} [{self.elo_low:.0f}, {self.elo_high:.0f}]"
