"""What pairs of games come to."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from tdleaf.arena.statistics.pentanomial import Sprt, elo_of, mean_score, score_interval
from tdleaf.rating.scores import margin_of_mean


@dataclass(frozen=True)
class Pair:
    """Two games from one opening, with A as White and then as Black."""

    points: list[float]  # of each game, for A
    seconds: list[float]  # that A and B took
    nodes: int
    forfeits: list[tuple[int, str]]  # who (0 for A), and what happened
    pgn: str = ""
    ended_at: float = 0  # seconds of the match so far, over all its sittings

    @property
    def results(self) -> list[int]:
        return [(points > 0) - (points < 0) for points in self.points]


@dataclass
class MatchResult:
    """Everything is from A's side."""

    a: str
    b: str
    sprt: Sprt | None = None
    wins: int = 0
    draws: int = 0
    losses: int = 0
    pairs: list[int] = field(default_factory=lambda: [0] * 5)  # that scored 0, ½, 1, 1½ and 2
    thinking_seconds: list[float] = field(default_factory=lambda: [0.0, 0.0])
    forfeits: list[list[str]] = field(default_factory=lambda: [[], []])
    nodes: int = 0  # of our own searches
    seconds: float = 0
    llr: float = 0
    _points: list[float] = field(default_factory=list, repr=False)  # a game, in each pair

    def add(self, pair: Pair) -> None:
        self.wins += pair.results.count(1)
        self.draws += pair.results.count(0)
        self.losses += pair.results.count(-1)
        self.pairs[sum(pair.results) + 2] += 1
        self._points.append(fmean(pair.points))
        self.nodes += pair.nodes
        self.seconds = pair.ended_at
        for player in range(2):
            self.thinking_seconds[player] += pair.seconds[player]
        for player, report in pair.forfeits:
            self.forfeits[player].append(report)
        if self.sprt:
            self.llr = self.sprt.llr(self.pairs)

    @property
    def games(self) -> int:
        return 2 * sum(self.pairs)

    @property
    def score(self) -> float:
        return mean_score(self.pairs)

    @property
    def elo(self) -> float:
        return elo_of(self.score)

    @property
    def elo_low(self) -> float:
        return elo_of(score_interval(self.pairs)[0])

    @property
    def elo_high(self) -> float:
        return elo_of(score_interval(self.pairs)[1])

    @property
    def points(self) -> float:
        """A game. In backgammon a gammon counts twice, and in most games a win counts once."""
        return fmean(self._points)

    @property
    def points_margin(self) -> float:
        """Each way, for a 95% interval."""
        return margin_of_mean(self._points)

    @property
    def verdict(self) -> str | None:
        """The hypothesis that the sequential test has accepted: `H0`, `H1` or neither."""
        return self.sprt.verdict(self.llr) if self.sprt else None

    def as_dict(self) -> dict[str, Any]:
        """For JSON, which has no infinity."""
        names = ["a", "b", "games", "wins", "draws", "losses", "pairs", "score"]
        names += ["elo", "elo_low", "elo_high", "points", "points_margin"]
        names += ["thinking_seconds", "forfeits", "nodes", "seconds"]
        names += ["llr", "verdict"] if self.sprt else []
        figures = {name: getattr(self, name) for name in names}
        return {
            name: None if value in (math.inf, -math.inf) else value
            for name, value in figures.items()
        }
