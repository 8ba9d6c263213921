"""Spending games where they tell most: in waves, against the rungs nearest to the estimate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, TypeAlias

from tdleaf.rating.estimate import fit, rating_from
from tdleaf.rating.scale import EloScale, Rating, Scale, Tally
from tdleaf.rating.scores import mean_rating

_RUNGS_AT_ONCE = 3
_FIRST_PAIRS = 2  # against each
_MOST_GROWTH = 2  # a wave's pairs over all those before it, which may have been aimed badly
_FIRST_LONE_PAIRS, _MOST_LONE_PAIRS = 15, 50_000
_EVEN_PAIRS = 240_000  # over the squared margin: the pairs that even games without draws need


class Meeting(NamedTuple):
    opponent: str
    first_opening: int
    pairs: int

    def split(self, most_pairs: int) -> list["Meeting"]:
        end = self.first_opening + self.pairs
        starts = range(self.first_opening, end, most_pairs)
        return [Meeting(self.opponent, start, min(most_pairs, end - start)) for start in starts]


class EvalResult(NamedTuple):
    pairs: list[int]  # how many scored 0, ½, 1, 1½ and 2 for the player
    cpu_seconds: float
    # Of each game, if it has one player.
    scores: Sequence[float] = ()
    milestones: Sequence[int] = ()


Play: TypeAlias = Callable[[list[Meeting]], list[EvalResult]]


@dataclass(frozen=True)
class Goal:
    """Play until the interval is within ±`margin`, or until the CPU time is spent."""

    margin: float
    cpu_seconds: float = math.inf
    widest_margin: float = math.inf  # this is reached whatever it costs
    least_games: int = 0


def rate(
    scale: Scale, play: Play, goal: Goal, guess: float | None = None, job_pairs: int = 32
) -> Rating:
    """`play` gets meetings of at most `job_pairs`, and may play them side by side."""
    if isinstance(scale, EloScale):
        return _on_ladder(scale, play, goal, guess, job_pairs)
    return _alone(scale, play, goal, job_pairs)


def _alone(scale: Scale, play: Play, goal: Goal, job_pairs: int) -> Rating:
    """A pair is just two games."""
    scores, milestones, cpu_seconds, wanted = list[float](), list[int](), 0.0, _FIRST_LONE_PAIRS
    while wanted > 0:
        for result in play(Meeting("", len(scores) // 2, wanted).split(job_pairs)):
            scores += result.scores
            milestones += result.milestones
            cpu_seconds += result.cpu_seconds
        rating, played = mean_rating(scores, milestones, cpu_seconds), len(scores) // 2
        to_goal, to_widest = (
            played * (scale.margin_of(rating) / margin) ** 2
            for margin in (goal.margin, goal.widest_margin)
        )
        affordable = played * goal.cpu_seconds / max(cpu_seconds, 1e-9)
        total = max(min(to_goal, affordable), to_widest, goal.least_games / 2)
        wanted = math.ceil(min(total, (1 + _MOST_GROWTH) * played, _MOST_LONE_PAIRS) - played)
    return rating


def _on_ladder(
    scale: EloScale, play: Play, goal: Goal, guess: float | None, job_pairs: int
) -> Rating:
    elo = fmean(scale.rungs.values()) if guess is None else guess
    tally: Tally = {}
    played, cpu_seconds, wanted = 0, 0.0, _RUNGS_AT_ONCE * _FIRST_PAIRS
    while wanted > 0:
        each = math.ceil(wanted / _RUNGS_AT_ONCE)
        meetings = [
            part
            for index, rung in enumerate(scale.nearest(elo, _RUNGS_AT_ONCE))
            for part in Meeting(rung, played + index * each, each).split(job_pairs)
        ]
        for meeting, (pairs, seconds, *_) in zip(meetings, play(meetings), strict=True):
            before = tally.get(meeting.opponent, [0] * 5)
            tally[meeting.opponent] = [old + new for old, new in zip(before, pairs, strict=True)]
            played, cpu_seconds = played + meeting.pairs, cpu_seconds + seconds
        elo, below, above = fit(scale, tally)
        noise = max(below, above)
        affordable = played * (goal.cpu_seconds / max(cpu_seconds, 1e-9) - 1) - _RUNGS_AT_ONCE
        wanted = math.ceil(
            min(
                max(
                    min(_pairs_for(goal.margin, scale, elo, noise, played), affordable),
                    _pairs_for(goal.widest_margin, scale, elo, noise, played),
                    goal.least_games / 2 - played,
                ),
                _MOST_GROWTH * played,
                scale.most_pairs - played,
            )
        )
    return rating_from(scale, tally, cpu_seconds)


def _pairs_for(margin: float, scale: EloScale, elo: float, noise: float, played: int) -> float:
    """How many more. Where the scale itself is vaguer than the margin, it is not chased."""
    least = scale.least_margin(elo)
    is_in_reach = least < 0.92 * margin
    allowed = math.sqrt((margin - 0.1) ** 2 - least**2) if is_in_reach else max(margin, least / 3)
    if noise <= allowed:
        return 0
    more = max(played * ((noise / allowed) ** 2 - 1), 0.03 * played)
    # A player beyond the ladder's end wins every game, however many are played.
    return min(more, 3 * _EVEN_PAIRS / allowed**2 + 30 - played)
