"""The defaults that follow the work and the kind of run. A setting that the user gives wins.

Training is planned as one course, counted in games from random weights. A run that starts from a
trained model joins that course where the model left it. docs/planning.md explains the rules.
"""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from tdleaf.config.forecast import Machine
from tdleaf.config.schedules import largest, tidy, value_at
from tdleaf.config.schema import MAX_STEP_GAMES, Config
from tdleaf.config.sizing import Stage, fitted_stage, round_games, step_shape
from tdleaf.config.sources import BUDGET, PRESETS, Settings, read_file
from tdleaf.games.chess.costs import playing_seconds, step_seconds
from tdleaf.models.sizes import WIDTH_STEP

DEFAULT_MINUTES = 2
# The games at which each depth from 2 on begins. Many shallow games teach more than a few deep
# ones, until the model has outgrown them.
_DEEPER_AT = (14_000, 130_000, 600_000, 1_500_000, 3_000_000)
_USUAL_GAMES = 80_000  # the course that the settings below suit
_USUAL_STEP = 16  # and the games in each of its steps
_WIDEST, _DEEPEST = 512, 8
_TIMES = (0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)  # at which sizes may change
_WARM_UP = 0.05  # of a run that gives a trained model to a new optimiser

_NET: Settings = {
    "model.width": 128,
    "search.depth": 2,
    "td.lambda": [[0, 0.4], [1, 0.7]],
    "optimiser.rate": [[0, 2.4e-3], [1, 1.2e-4]],
    "optimiser.games": _USUAL_STEP,
    "optimiser.decay": 0.1,
    "optimiser.average": 0.998,
    "replay.batches": 12,
    "replay.positions": 10_000_000,  # 400 MB
    "learner.shards": 1,
    "rounds.games": 256,
    "rounds.in_play": 3,
}
_TABLES = {
    "td.lambda": 0.7,
    "optimiser.rate": [[0, 4e-3], [0.2, 1e-3], [1, 5e-5]],
    "optimiser.decay": 0,
    "replay.batches": 4,
    "replay.positions": 4_000_000,
}
_TEXTBOOK = {
    "optimiser.kind": "sgd",
    "optimiser.rate": 1e-2,
    "optimiser.games": 1,
    "optimiser.decay": 0,
    "optimiser.average": 0,
    "replay.batches": 0,
}
# Sparring games are few and slow, so steps come often, and are small enough not to memorise them.
_SPARRING = "search.depth", "rounds.games", "optimiser.games", "optimiser.rate", "replay.batches"


def usual_settings(given: Settings) -> Settings:
    """For this kind of run, whatever its length. `given` is not checked yet."""

    def chosen(key: str) -> str:
        return str(given.get(key)).lower()

    usual = _NET | ({} if given.keys() & BUDGET else {"minutes": DEFAULT_MINUTES})
    if chosen("model.kind") in ("linear", "spline"):
        usual |= _TABLES
    if given.get("sparring.opponents"):
        knightcap = read_file(PRESETS / "knightcap.toml").settings
        usual |= {key: knightcap[key] for key in _SPARRING} | {"rounds.in_play": 2}
    if given.get("sparring.opponents") or given.get("td.only_foreseen"):
        usual["td.step"] = "move"
    if chosen("td.view") == "backward" or chosen("optimiser.kind") == "sgd":
        usual |= _TEXTBOOK
    return usual


class _Course(NamedTuple):
    earlier: int  # the games that the starting model has had
    games: int  # of this run

    @property
    def length(self) -> float:
        """Over that of the usual course."""
        return max((self.earlier + self.games) / _USUAL_GAMES, 0.4)

    @property
    def boldness(self) -> float:
        """Below 1 if this run adds fewer games than the model has had, and could undo more."""
        return min(2 * self.games / (self.earlier + self.games), 1)

    @property
    def deeper_at(self) -> list[float]:
        """As this run's progress. Depth 1 is for the first half of a course at most."""
        first, *others = _DEEPER_AT
        starts = min(first, (self.earlier + self.games) / 2), *others
        return [tidy((games - self.earlier) / self.games, 3) for games in starts]

    def remainder(self, schedule: Any, factor: float = 1) -> Any:
        """This run's part of a schedule for the whole course."""
        if isinstance(schedule, int | float):
            return tidy(factor * schedule, 3)
        joins = self.earlier / (self.earlier + self.games)
        times = [joins, *(time for time, _ in schedule if time > joins)]
        return [
            [tidy((time - joins) / (1 - joins), 3), tidy(factor * value_at(schedule, time), 3)]
            for time in times
        ]


def planned_settings(
    draft: Config, given: Collection[str], games: int, machine: Machine | None
) -> Settings:
    course, is_net = _Course(draft.model.experience, games), draft.model.kind == "net"
    plan: Settings = {"td.lambda": course.remainder(draft.td.lam)}
    width = draft.model.width if is_net else 0
    if is_net:
        if "model.width" not in given:
            width = min(width * max(course.length, 1) ** 0.4, _WIDEST)
            plan["model.width"] = width = WIDTH_STEP * round(width / WIDTH_STEP)
        share = min(max(games / _USUAL_GAMES, 0.4), 1)
        plan["replay.positions"] = int(tidy(share * _NET["replay.positions"]))
    if draft.sparring.opponents:
        return plan | _optimiser(draft, course, factor=1)
    plan |= _sizes(draft, given, course, width, machine)
    is_adam = draft.optimiser.kind == "adam"
    factor = plan["optimiser.games"] / _USUAL_STEP if is_adam else 1
    return plan | _optimiser(draft, course, factor)


def _optimiser(draft: Config, course: _Course, factor: float) -> Settings:
    """`factor` is how many usual steps one of this run's stands for."""
    optimiser = draft.optimiser
    is_tuned = draft.model.kind == "net" and optimiser.kind == "adam"
    length = course.length if is_tuned and not draft.sparring.opponents else 1
    # More games need less restraint, and larger steps have less noise.
    rate = course.remainder(optimiser.rate, factor**0.6 * math.sqrt(course.boldness) / length**0.35)
    if course.earlier and not isinstance(rate, float):
        later = [point for point in rate if point[0] > _WARM_UP]
        rate = [[0, 0.0], [_WARM_UP, tidy(value_at(rate, _WARM_UP), 3)], *later]
    return {
        "optimiser.rate": rate,
        "optimiser.decay": tidy(optimiser.decay * math.sqrt(factor) / length**0.4),
        "optimiser.average": tidy(optimiser.average ** (factor * max(course.boldness, 0.25)), 4),
    }


def _sizes(
    draft: Config, given: Collection[str], course: _Course, width: int, machine: Machine | None
) -> Settings:
    """Depth, replays, steps and rounds: all that decides how many cores a run can use."""
    step = draft.optimiser.games

    def stage(progress: float) -> Stage:
        nodes, limit = (
            value_at(each, progress) for each in (draft.search.nodes, draft.search.depth)
        )
        first = 1 + sum(time <= progress for time in course.deeper_at)
        if nodes or "search.depth" in given:
            seconds = {first: playing_seconds(width, limit, nodes)}
        else:
            seconds = {depth: playing_seconds(width, depth) for depth in range(first, _DEEPEST + 1)}
        replays = [value_at(draft.replay.batches, progress)]
        if "replay.batches" not in given:
            usual = replays[0] * max(max(course.length, 1) ** -0.3, 0.5)  # new games abound
            most = round(usual * course.boldness * _share_in_store(course, progress, draft))
            replays = list(range(most, min(most, 3) - 1, -1))
        return fitted_stage(seconds, replays, step_seconds(width, step, 1), machine)

    is_free = "optimiser.games" not in given and draft.optimiser.kind == "adam"
    if is_free:
        ideal = min(0.2 * math.sqrt(course.earlier + course.games), course.games / 100)
        step = min(max(8 * round(ideal / 8), _USUAL_STEP), MAX_STEP_GAMES)
    step, shards = step_shape(step, is_free, [stage(0.3), stage(0.9)], machine)
    if is_free and "rounds.games" in given:
        most = largest(draft.rounds.games)  # a round is cut into equal steps
        step = math.ceil(most / math.ceil(most / step))
    times = sorted({*_TIMES, *(time for time in course.deeper_at if 0 < time < 1)})
    stages = {time: stage(time) for time in times}
    rounds = {
        time: round_games(
            stages[time], step, course.games, course.earlier + time * course.games, machine
        )
        for time in times
    }
    return {
        "search.depth": _changes({time: stage.depth for time, stage in stages.items()}),
        "replay.batches": _changes({time: stage.replays for time, stage in stages.items()}),
        "rounds.games": _changes(rounds),
        "optimiser.games": step,
        "learner.shards": min(shards, step),
    }


def _share_in_store(course: _Course, progress: float, draft: Config) -> float:
    """Of the replay's draws, those that would fall on this run's games and not on earlier ones.

    The earlier games are gone, and to draw the few new ones in their place would memorise them.
    """
    own = max(progress, 0.02) * course.games
    stored = min(course.earlier + own, _USUAL_GAMES)
    return min(own / stored, 1) ** (1 / draft.replay.recency)


def _changes(values: dict[float, int]) -> list[list[float]] | int:
    points: list[list[float]] = []
    for time, value in values.items():
        if not points or points[-1][1] != value:
            points.append([time, value])
    return points if len(points) > 1 else values[0]
