"""From the rated runs of a sweep to one result for each mix of settings."""

from collections import defaultdict
from statistics import fmean

from tdleaf.arena.statistics.bradley_terry import mean_over_seeds
from tdleaf.sweeps.grid import Cell, public_text
from tdleaf.sweeps.rating import Rated
from tdleaf.sweeps.report import CellResult, Point


def results_of(
    cells: list[Cell], curves: list[list[Rated]], compared_keys: list[str]
) -> list[CellResult]:
    seeds = defaultdict[tuple[str, ...], list[list[Rated]]](list)
    for cell, curve in zip(cells, curves, strict=True):
        mix = tuple(public_text(key, cell.values.get(key, "n/a")) for key in compared_keys)
        seeds[mix].append(curve)
    return [
        CellResult(dict(zip(compared_keys, values, strict=True)), len(group), _mean_curve(group))
        for values, group in seeds.items()
    ]


def _mean_curve(curves: list[list[Rated]]) -> list[Point]:
    """Lined up from the end, since a very short run may lack its early snapshots."""
    return [
        Point(
            fmean(rated.games for rated in stage),
            fmean(rated.cpu_seconds for rated in stage),
            *mean_over_seeds([rated.elo for rated in stage]),
            *mean_over_seeds([rated.win_rate for rated in stage]),
        )
        for stage in zip(*map(reversed, curves), strict=False)
    ][::-1]
