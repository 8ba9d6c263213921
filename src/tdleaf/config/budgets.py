"""Turning a budget of games into one of minutes, and back, with the schedules that go with it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tdleaf.config.forecast import Machine, Position, forecast
from tdleaf.config.schedules import points_of, tidy, value_at
from tdleaf.config.schema import MAX_GAMES, Config
from tdleaf.config.sources import BUDGET, Settings

_SCHEDULED = (
    *("search.depth", "search.nodes", "td.lambda"),
    *("optimiser.rate", "replay.batches", "rounds.games"),
)
_GUESSES = 4  # the time is nearly a power of the games, so each guess is much better than the last


def games_in_time(
    plan_for: Callable[[int], Config], minutes: float, machine: Machine, start: Position
) -> int:
    """The budget of games whose plan would end at about that time."""
    seconds = max(60 * minutes - start.seconds, 1e-3)
    more = 300 * seconds * machine.cores

    def total() -> int:
        return min(int(start.games + more) + 1, MAX_GAMES)

    for _ in range(_GUESSES):
        stretches = forecast(plan_for(total()), machine, start)
        more *= (seconds / (stretches[-1].end.seconds - start.seconds)) ** 0.8
    return total()


def with_budget(
    settings: Settings, config: Config, machine: Machine, start: Position, minutes: float | None
) -> Settings:
    """Some of `config`'s settings, for so many minutes, or with None for the games that it buys."""
    stretches = forecast(config, machine, start)
    places = [start, *(stretch.end for stretch in stretches)]
    before, end = [config.progress(*place) for place in places], places[-1]
    if minutes is None:
        budget: Settings = {"games": max(round(end.games), 1)}
        after = np.array([place.games / end.games for place in places])
    else:
        budget, first = {"minutes": minutes}, min(start.seconds / (60 * minutes), 0.999)
        seconds = [place.seconds for place in places]
        after = np.interp(seconds, (start.seconds, end.seconds), (first, 1))
    # A straight line bends where games become dearer.
    bends = [time for time, _ in points_of(config.search.depth)]

    def retimed(points: Any) -> Any:
        times = {time for time, _ in points} | {*bends} if _is_smooth(points) else dict(points)
        kept = sorted({before[0], *(time for time in times if time > before[0])})
        moved = {
            tidy(np.interp(time, before, after), 3): _tidied(value_at(points, time))
            for time in kept
        }
        return [list(point) for point in moved.items()]

    return budget | {
        key: retimed(value) if key in _SCHEDULED and isinstance(value, list) else value
        for key, value in settings.items()
        if key not in BUDGET
    }


def _is_smooth(points: list[Any]) -> bool:
    return isinstance(points[0][1], float)


def _tidied(value: float) -> float:
    return tidy(value, 3) if isinstance(value, float) else value
