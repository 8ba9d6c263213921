"""The defaults that follow the work, in any game. A setting that the user gives wins.

docs/planning.md explains the rules.
"""

import functools
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from tdleaf.config.course import Course
from tdleaf.config.forecast import Machine
from tdleaf.config.schedules import largest, schedule_of, tidy, value_at
from tdleaf.config.schema import MAX_STEP_GAMES, Config
from tdleaf.config.sizing import Stage, fitted_stage, round_games, step_shape
from tdleaf.config.sources import Settings
from tdleaf.games.interface import Costs
from tdleaf.models.sizes import MAX_ATTACK_WIDTH, WIDTH_STEP, Widths

USUAL_STEP = 16  # the games in a step that a game's usual settings suit
_WIDEST, _FEWEST_REPLAYS = 512, 3
_TIMES = (0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)  # at which sizes may change


@dataclass(frozen=True)
class Recipe:
    """What the planner must know of a game. Seconds are of CPU time, on one core of a Zen 5."""

    usual_games: int  # the course that its usual settings suit
    # The games at which each depth from 2 on begins. Many shallow games teach more than a few deep
    # ones, until the model has outgrown them.
    deeper_at: tuple[int, ...]
    deepest: int  # that it may choose, to keep a learner from falling behind
    playing_seconds: Callable[[Widths, int, int], float]  # of a game, by depth and nodes
    step_seconds: Callable[[Widths, int, int], float]  # for each game, by games and shards

    def costs(self, config: Config, progress: float) -> Costs:
        model = config.model
        widths = Widths(model.width, model.attack_width) if model.kind == "net" else Widths()
        search, replays = config.search, value_at(config.replay.batches, progress)
        limit = value_at(search.depth, progress), value_at(search.nodes, progress)
        step = self.step_seconds(widths, config.optimiser.games, config.learner.shards)
        return Costs(self.playing_seconds(widths, *limit), (1 + replays) * step)


class Planner:
    """The settings for a run of so many games. `draft` holds the usual ones, and the user's."""

    def __init__(
        self,
        recipe: Recipe,
        draft: Config,
        given: Collection[str],
        games: int,
        machine: Machine | None,
    ) -> None:
        self._recipe, self._draft, self._given, self._machine = recipe, draft, given, machine
        self._course = Course(draft.model.experience, games)
        self._length = self._course.total / self._recipe.usual_games
        self._is_net, self._is_adam = draft.model.kind == "net", draft.optimiser.kind == "adam"
        # If there is a depth 2, depth 1 gets half at most.
        starts = [min(games, self._course.total / 2) for games in recipe.deeper_at[:1]]
        starts += recipe.deeper_at[1:]
        self._deeper_at = [self._course.progress_at(games) for games in starts]

    def settings(self) -> Settings:
        plan = {"td.lambda": self._course.remainder(self._draft.td.lam)}
        if self._is_net:
            share = min(max(self._course.games / self._recipe.usual_games, 0.4), 1)
            plan["replay.positions"] = int(tidy(share * self._draft.replay.positions))
            plan["model.width"], plan["model.attack_width"] = self._widths
        if self._draft.sparring.opponents:
            return plan | self._optimiser(steps=1, length=1)
        step, shards = self._step_shape()
        return (
            plan
            | self._schedules(step)
            | {"optimiser.games": step, "learner.shards": shards}
            | self._optimiser(
                steps=step / USUAL_STEP if self._is_adam else 1,
                length=max(self._length, 0.4) if self._is_net and self._is_adam else 1,
            )
        )

    @functools.cached_property
    def _widths(self) -> Widths:
        def grown(key: str, usual: int, most: int) -> int:
            if key in self._given:
                return usual
            return WIDTH_STEP * round(min(usual * max(self._length, 1) ** 0.4, most) / WIDTH_STEP)

        if not self._is_net:
            return Widths()
        return Widths(
            grown("model.width", self._draft.model.width, _WIDEST),
            grown("model.attack_width", self._draft.model.attack_width, MAX_ATTACK_WIDTH),
        )

    def _optimiser(self, steps: float, length: float) -> Settings:
        """One step stands for so many usual `steps`. A longer course needs less restraint."""
        usual, course = self._draft.optimiser, self._course
        rate = course.remainder(usual.rate, steps**0.6 * course.boldness**0.5 / length**0.35)
        average = usual.average ** (steps * course.boldness)
        if course.earlier:  # or a short run's average would still be the starting model
            average = min(average, max(1 - steps * USUAL_STEP / course.games, 0))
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
            step = min(max(8 * round(ideal / 8), USUAL_STEP), MAX_STEP_GAMES)
        stages = [self._stage(progress, step) for progress in (0.3, 0.9)]
        step, shards = step_shape(step, is_free, stages, self._machine)
        if is_free and "rounds.games" in self._given:
            most = largest(self._draft.rounds.games)  # a round is cut into equal steps
            step = math.ceil(most / math.ceil(most / step))
        return step, min(shards, step)

    def _schedules(self, step: int) -> Settings:
        course, depths, replays, rounds = self._course, {}, {}, {}
        usual, length = largest(self._draft.rounds.games), course.games / self._recipe.usual_games
        for time in sorted({*_TIMES, *(time for time in self._deeper_at if 0 < time < 1)}):
            stage, learned = self._stage(time, step), course.earlier + time * course.games
            depths[time], replays[time] = stage.depth, stage.replays
            rounds[time] = round_games(stage, step, usual, length, learned, self._machine)
        return {
            "search.depth": schedule_of(depths),
            "replay.batches": schedule_of(replays),
            "rounds.games": schedule_of(rounds),
        }

    def _stage(self, progress: float, step: int) -> Stage:
        learning = self._recipe.step_seconds(self._widths, step, 1)
        return fitted_stage(
            self._depths(progress), self._replays(progress), learning, self._machine
        )

    def _depths(self, progress: float) -> dict[int, float]:
        """Those that will do, the best first, each with the seconds of a game."""
        search, best = self._draft.search, 1 + sum(time <= progress for time in self._deeper_at)
        nodes, seconds = value_at(search.nodes, progress), self._recipe.playing_seconds
        if nodes or "search.depth" in self._given:
            return {best: seconds(self._widths, value_at(search.depth, progress), nodes)}
        depths = range(best, max(self._recipe.deepest, best) + 1)
        return {depth: seconds(self._widths, depth, 0) for depth in depths}

    def _replays(self, progress: float) -> list[int]:
        """The numbers that will do, the best first. A long course has new games to spare."""
        replay, course = self._draft.replay, self._course
        usual = value_at(replay.batches, progress)
        if "replay.batches" in self._given:
            return [usual]
        share = course.boldness * course.share_of_own(
            progress, self._recipe.usual_games, replay.recency
        )
        best = round(usual * max(max(self._length, 1) ** -0.3, 0.5) * share)
        return list(range(best, min(best, _FEWEST_REPLAYS) - 1, -1))
