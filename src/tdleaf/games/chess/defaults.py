"""The defaults that follow the work and the kind of run. A setting that the user gives wins.

docs/planning.md explains the rules.
"""

import math
from collections.abc import Collection

from tdleaf.config.course import Course
from tdleaf.config.forecast import Machine
from tdleaf.config.schedules import largest, schedule_of, tidy, value_at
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
_WIDEST, _DEEPEST, _FEWEST_REPLAYS = 512, 8, 3
_TIMES = (0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)  # at which sizes may change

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
        return str(given.get(key, "")).lower()

    usual = _NET | ({} if given.keys() & BUDGET else {"minutes": DEFAULT_MINUTES})
    if chosen("model.kind") in ("linear", "spline", "none"):
        usual |= _TABLES
    if given.get("play.book"):
        usual["play.opening_plies"] = 2  # or a small book would give the same games again
    if given.get("sparring.opponents"):
        knightcap = read_file(PRESETS / "knightcap.toml").settings
        usual |= {key: knightcap[key] for key in _SPARRING} | {"rounds.in_play": 2}
    if given.get("sparring.opponents") or given.get("td.only_foreseen"):
        usual["td.step"] = "move"
    if chosen("td.view") == "backward" or chosen("optimiser.kind") == "sgd":
        usual |= _TEXTBOOK
    return usual


class Planner:
    """The settings for a run of so many games. `draft` holds the usual ones, and the user's."""

    def __init__(
        self, draft: Config, given: Collection[str], games: int, machine: Machine | None
    ) -> None:
        self._draft, self._given, self._machine = draft, given, machine
        self._course = Course(draft.model.experience, games)
        self._length = self._course.total / _USUAL_GAMES
        self._is_net, self._is_adam = draft.model.kind == "net", draft.optimiser.kind == "adam"
        first, *others = _DEEPER_AT
        starts = min(first, self._course.total / 2), *others  # depth 1 gets half at most
        self._deeper_at = [self._course.progress_at(games) for games in starts]

    def settings(self) -> Settings:
        plan = {"td.lambda": self._course.remainder(self._draft.td.lam)}
        if self._is_net:
            share = min(max(self._course.games / _USUAL_GAMES, 0.4), 1)
            plan["replay.positions"] = int(tidy(share * _NET["replay.positions"]))
            plan["model.width"] = self._width
        if self._draft.sparring.opponents:
            return plan | self._optimiser(steps=1, length=1)
        step, shards = self._step_shape()
        return (
            plan
            | self._schedules(step)
            | {"optimiser.games": step, "learner.shards": shards}
            | self._optimiser(
                steps=step / _USUAL_STEP if self._is_adam else 1,
                length=max(self._length, 0.4) if self._is_net and self._is_adam else 1,
            )
        )

    @property
    def _width(self) -> int:
        width = self._draft.model.width if self._is_net else 0
        if "model.width" in self._given:
            return width
        return WIDTH_STEP * round(min(width * max(self._length, 1) ** 0.4, _WIDEST) / WIDTH_STEP)

    def _optimiser(self, steps: float, length: float) -> Settings:
        """One step stands for so many usual `steps`. A longer course needs less restraint."""
        usual, course = self._draft.optimiser, self._course
        rate = course.remainder(usual.rate, steps**0.6 * course.boldness**0.5 / length**0.35)
        average = usual.average ** (steps * course.boldness)
        if course.earlier:  # or a short run's average would still be the starting model
            average = min(average, max(1 - steps * _USUAL_STEP / course.games, 0))
        return {
            "optimiser.rate": course.warmed_up(rate),
            "optimiser.decay": tidy(usual.decay * steps**0.5 / length**0.4),
            "optimiser.average": tidy(average, 4),
        }

    def _step_shape(self) -> tuple[int, int]:
        step = self._draft.optimiser.games
        is_free = self._is_adam and "optimiser.games" not in self._given
        if is_free:
            ideal = min(0.2 * math.sqrt(self._course.total), self._course.games / 100)
            step = min(max(8 * round(ideal / 8), _USUAL_STEP), MAX_STEP_GAMES)
        stages = [self._stage(progress, step) for progress in (0.3, 0.9)]
        step, shards = step_shape(step, is_free, stages, self._machine)
        if is_free and "rounds.games" in self._given:
            most = largest(self._draft.rounds.games)  # a round is cut into equal steps
            step = math.ceil(most / math.ceil(most / step))
        return step, min(shards, step)

    def _schedules(self, step: int) -> Settings:
        course, depths, replays, rounds = self._course, {}, {}, {}
        for time in sorted({*_TIMES, *(time for time in self._deeper_at if 0 < time < 1)}):
            stage, learned = self._stage(time, step), course.earlier + time * course.games
            depths[time], replays[time] = stage.depth, stage.replays
            rounds[time] = round_games(stage, step, course.games, learned, self._machine)
        return {
            "search.depth": schedule_of(depths),
            "replay.batches": schedule_of(replays),
            "rounds.games": schedule_of(rounds),
        }

    def _stage(self, progress: float, step: int) -> Stage:
        learning = step_seconds(self._width, step, shards=1)
        return fitted_stage(
            self._depths(progress), self._replays(progress), learning, self._machine
        )

    def _depths(self, progress: float) -> dict[int, float]:
        """Those that will do, the best first, each with the seconds of a game."""
        search, best = self._draft.search, 1 + sum(time <= progress for time in self._deeper_at)
        nodes = value_at(search.nodes, progress)
        if nodes or "search.depth" in self._given:
            return {best: playing_seconds(self._width, value_at(search.depth, progress), nodes)}
        return {depth: playing_seconds(self._width, depth) for depth in range(best, _DEEPEST + 1)}

    def _replays(self, progress: float) -> list[int]:
        """The numbers that will do, the best first. A long course has new games to spare."""
        replay, course = self._draft.replay, self._course
        usual = value_at(replay.batches, progress)
        if "replay.batches" in self._given:
            return [usual]
        share = course.boldness * course.share_of_own(progress, _USUAL_GAMES, replay.recency)
        best = round(usual * max(max(self._length, 1) ** -0.3, 0.5) * share)
        return list(range(best, min(best, _FEWEST_REPLAYS) - 1, -1))
