"""Training as one course, counted in games from random weights.

A run that starts from a trained model joins that course where the model left it.
"""

from typing import Any, NamedTuple

from tdleaf.config.schedules import tidy, value_at

_WARM_UP, _FEWEST_WARM_UP_GAMES = 0.05, 1000


class Course(NamedTuple):
    earlier: int  # the games that the starting model has had
    games: int  # of this run

    @property
    def total(self) -> int:
        return self.earlier + self.games

    @property
    def boldness(self) -> float:
        """Below 1 if this run adds fewer games than the model has had, and so could undo more."""
        return min(max(2 * self.games / self.total, 0.25), 1)

    def progress_at(self, games: float) -> float:
        """This run's, at that point of the course."""
        return tidy((games - self.earlier) / self.games, 3)

    def remainder(self, schedule: Any, factor: float = 1) -> Any:
        """This run's part of a schedule for the whole course."""
        if isinstance(schedule, int | float):
            return tidy(factor * schedule, 3)
        joins = self.earlier / self.total
        later = {self.progress_at(time * self.total): time for time, _ in schedule if time > joins}
        return [
            [progress, tidy(factor * value_at(schedule, time), 3)]
            for progress, time in ({0.0: joins} | later).items()
        ]

    def warmed_up(self, rate: Any) -> Any:
        """A new optimiser's first steps are large and blind, which only a trained model minds."""
        if not self.earlier or self.games < _FEWEST_WARM_UP_GAMES or isinstance(rate, float):
            return rate
        later = [point for point in rate if point[0] > _WARM_UP]
        return [[0, 0.0], [_WARM_UP, tidy(value_at(rate, _WARM_UP), 3)], *later]

    def share_of_own(self, progress: float, stored_games: int, recency: float) -> float:
        """Of the replay's draws, those that would fall on this run's games and not earlier ones.

        The earlier games are gone, and to draw the few new ones in their place would memorise them.
        """
        own = max(progress, 0.02) * self.games
        return min(own / min(self.earlier + own, stored_games), 1) ** (1 / recency)
