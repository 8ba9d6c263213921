"""What models are measured by: Elo on a ladder of frozen players, or alone, their mean score."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, ClassVar, TypeAlias

import numpy as np
from pydantic import BaseModel

from tdleaf.search.limits import Limit

Tally: TypeAlias = dict[str, list[int]]  # by opponent: the pairs that scored 0, ½, 1, 1½ and 2

ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = 1.959964
MEASURES = {"elo": "Elo", "score": "Score"}  # by their keys in metrics and summaries


def score_of(elo: Any) -> Any:
    """Of a lead in Elo, or of an array of them."""
    return 1 / (1 + 10 ** (-elo / 400))


@dataclass(frozen=True)
class Rating:
    """With its 95% interval."""

    value: float
    low: float
    high: float
    games: int
    tally: Tally = field(default_factory=dict, repr=False)
    cpu_seconds: float = field(default=0, repr=False, compare=False)
    reached: dict[int, float] = field(default_factory=dict)  # the share of games, by milestone

    @property
    def margin(self) -> float:
        return max(self.value - self.low, self.high - self.value)

    def __str__(self) -> str:
        return f"{self.value:.0f} [{self.low:.0f}, {self.high:.0f}]"


class Scale(BaseModel):
    """The mean score of a game for one player."""

    measure: ClassVar[str] = "score"

    version: int
    # Of each search by the model, unless it is told otherwise.
    nodes: int | None = None
    depth: int | None = None

    @property
    def limit(self) -> Limit:
        return Limit(nodes=self.nodes, depth=self.depth)

    def figures(self, rating: Rating) -> dict[str, float]:
        return {f"{self.measure}{end}": value for end, value in _ends(rating).items()}

    def margin_of(self, rating: Rating) -> float:
        """As a `Goal` counts it: here, in thousandths of the score."""
        return 1000 * rating.margin / max(abs(rating.value), 1e-9)


class EloScale(Scale):
    measure: ClassVar[str] = "elo"

    rungs: dict[str, float]  # Elo, by name
    # Rungs that were added on top. They are left out of the win rate, which would move with them.
    extension: list[str] = []
    most_pairs: int  # that can be played before an opening comes round again
    # [Elo, deviation]: how far a model's results against other models stray from what its results
    # against the rungs predict, as a standard deviation. No number of games narrows it.
    intransitivity: list[tuple[float, float]]

    def figures(self, rating: Rating) -> dict[str, float]:
        return super().figures(rating) | {
            f"win_rate{end}": round(self.win_rate(elo), 4) for end, elo in _ends(rating).items()
        }

    def margin_of(self, rating: Rating) -> float:
        return rating.margin

    def nearest(self, elo: float, count: int) -> list[str]:
        return sorted(self.rungs, key=lambda name: abs(self.rungs[name] - elo))[:count]

    def least_margin(self, elo: float) -> float:
        return Z_95 * float(np.interp(elo, *np.transpose(self.intransitivity)))

    def win_rate(self, elo: float) -> float:
        """The score to expect against a rung that is drawn at random."""
        rungs = (rung for name, rung in self.rungs.items() if name not in self.extension)
        return fmean(score_of(elo - rung) for rung in rungs)


def in_words(figures: dict[str, Any]) -> str:
    """Those of `Scale.figures`."""
    if "elo" not in figures:
        return "Mean score {score:,.0f} [{score_low:,.0f}, {score_high:,.0f}]".format_map(figures)
    return (
        "Elo {elo:.0f} [{elo_low:.0f}, {elo_high:.0f}], win rate {win_rate:.1%} "
        "[{win_rate_low:.1%}, {win_rate_high:.1%}]"
    ).format_map(figures)


def _ends(rating: Rating) -> dict[str, float]:
    return {"": rating.value, "_low": rating.low, "_high": rating.high}
