"""From the rated runs of a sweep to one result for each mix of settings."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from tdleaf.rating.scale import Z_95, Rating
from tdleaf.rating.seeds import Estimate, mean_over_seeds
from tdleaf.sweeps.grid import Cell, public_text
from tdleaf.sweeps.rating import Rated


@dataclass(frozen=True)
class Point:
    """Of one run, or the mean over seeds."""

    games: float  # of training
    cpu_seconds: float
    rating: Rating


@dataclass(frozen=True)
class SeedResult:
    cell: Cell
    curve: list[Point]  # from the starting weights to the final model


@dataclass(frozen=True)
class CellResult:
    values: dict[str, str]  # of the settings that are compared
    runs: list[SeedResult]
    curve: list[Point]  # the last is the final models'

    @property
    def seeds(self) -> int:
        return len(self.runs)


def results_of(
    cells: list[Cell], curves: list[list[Rated]], compared_keys: list[str]
) -> list[CellResult]:
    groups = defaultdict[tuple[str, ...], list[tuple[Cell, list[Rated]]]](list)
    for cell, curve in zip(cells, curves, strict=True):
        mix = tuple(public_text(key, cell.values.get(key, "n/a")) for key in compared_keys)
        groups[mix].append((cell, curve))
    return [
        CellResult(
            dict(zip(compared_keys, values, strict=True)),
            [SeedResult(cell, [_mean([rated]) for rated in curve]) for cell, curve in group],
            _mean_curve([curve for _, curve in group]),
        )
        for values, group in groups.items()
    ]


def _mean_curve(curves: list[list[Rated]]) -> list[Point]:
    """Lined up from the end, since a very short run may lack its early snapshots."""
    return [_mean(list(stage)) for stage in zip(*map(reversed, curves), strict=False)][::-1]


def _mean(seeds: list[Rated]) -> Point:
    ratings = [rated.rating for rated in seeds]
    pooled = ratings[0]
    if len(ratings) > 1:
        mean, margin = mean_over_seeds(
            [Estimate(each.value, each.margin / Z_95) for each in ratings]
        )
        ends = round(mean - margin, 1), round(mean + margin, 1)
        pooled = Rating(round(mean, 1), *ends, sum(each.games for each in ratings))
    return Point(
        fmean(rated.games for rated in seeds), fmean(rated.cpu_seconds for rated in seeds), pooled
    )
