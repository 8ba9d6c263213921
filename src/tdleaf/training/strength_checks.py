"""Rating a run's snapshots as it goes on, from its starting weights to its final model."""

import dataclasses
import math
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from tdleaf.arena.statistics.pentanomial import elo_of, mean_score
from tdleaf.cluster.jobs import ActorPool
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.models.file import read_model_file, save_model
from tdleaf.models.interface import Model
from tdleaf.rating.adaptive import EvalResult, Goal, Meeting
from tdleaf.rating.scale import EloScale, Rating
from tdleaf.search.limits import Limit
from tdleaf.tracking.events import EventLog
from tdleaf.training.evaluation import Evaluator
from tdleaf.training.folder import SNAPSHOTS, numbered_file, numbered_files
from tdleaf.training.history import read_ratings
from tdleaf.training.run import Run
from tdleaf.training.state import RunState

_SHARE_OF_EARLY_CHECKS = 0.52  # of the CPU time for rating; the first and the last have the rest
_SHORT_MINUTES, _SHORT_GAMES = 1, 30_000  # below these, the first check is as rough as the others
_ROUGH_MARGIN = 150
# Pairs against the baseline. The final model plays the second number too, unless it is one-sided.
_BASELINE_PAIRS, _FINAL_BASELINE_PAIRS = (8,), (10, 100)
_ONE_SIDED = 0.4  # from an even score


def _early_goal(cpu_seconds: float) -> Goal:
    """A check that can nearly afford ±60 may overdraw its time to get there."""
    return Goal(20, cpu_seconds, widest_margin=58 if cpu_seconds > 0.3 else _ROUGH_MARGIN)


def _final_goal(cpu_seconds: float) -> Goal:
    """Likewise for ±25. However short the run is, its result is known to ±40."""
    return Goal(12, cpu_seconds, widest_margin=24.5 if cpu_seconds > 2 else 39.5)


class _Checked(NamedTuple):
    games: int
    rating: Rating
    baseline: EvalResult | None


class StrengthChecks:
    """One thread rates the snapshots in turn. Each gets one point, whatever stops the run."""

    def __init__(self, run: Run, pool: ActorPool, state: RunState, events: EventLog) -> None:
        self._settings, self._snapshots = run.config.yardstick, run.folder / SNAPSHOTS
        games, minutes = run.config.games or 0, run.config.minutes or 0
        is_short = games < _SHORT_GAMES and minutes < _SHORT_MINUTES
        self._first_goal = Goal(_ROUGH_MARGIN if is_short else 60)
        self._pool, self._state, self._events = pool, state, events
        game = load_game(run.config.game)
        self._scale, self._baseline_name = game.scale(), game.baseline_name
        self._thread, self._is_closed = ThreadPoolExecutor(1), threading.Event()
        self._open, self._asked = deque[Future[_Checked | None]](), set[int]()
        self.ratings = read_ratings(run.folder, self._scale)
        self._guess = self.ratings[max(self.ratings)].value if self.ratings else None
        state.checks = self._checks_due(run.config.progress(state.games, state.seconds))

    def begin(self, model: Model) -> None:
        """With the checks that were in play when the run was last stopped."""
        if self._settings.checks and self._state.games == 0:
            self._save(model)
        # A later one may be reached again, and prove to be the final model.
        reached = self._state.games + (not self._is_spent)
        self._ask_for_saved(lambda games: games < reached)

    def end(self) -> None:
        """With any snapshot from before a crash that the run has not reached again."""
        self._ask_for_saved(lambda games: games != self._state.games)

    def is_due(self, progress: float) -> bool:
        return progress < 1 and self._checks_due(progress) > self._state.checks

    def start(self, model: Model, progress: float) -> None:
        state = self._state
        earned = self._settings.share * (state.cpu_seconds - state.checked_cpu_seconds)
        state.checks, state.checked_cpu_seconds = self._checks_due(progress), state.cpu_seconds
        self._save(model)
        self._ask(state.games, _early_goal(_SHARE_OF_EARLY_CHECKS * earned))

    def start_final(self, model: Model) -> None:
        """Once the earlier checks have ended, with all of the time for rating that they left."""
        state = self._state
        if not self._settings.checks:
            return
        goal = _final_goal(self._settings.share * state.cpu_seconds - state.yardstick_cpu_seconds)
        known, saved = self.ratings.get(state.games), self._read(state.games)
        is_precise = known and self._scale.margin_of(known) <= goal.widest_margin
        if is_precise and saved and saved.sha256 == model.sha256:
            return
        self._save(model, replaces=True)
        self._open.append(
            self._thread.submit(self._check, state.games, goal, _FINAL_BASELINE_PAIRS)
        )

    def collect(self, seconds: float = 0) -> bool:
        """Log the checks that have ended, after waiting so long. True if none is left."""
        if seconds:
            wait(self._open, seconds)
        while self._open and self._open[0].done():
            if checked := self._open.popleft().result():
                self._log(checked)
        return not self._open

    def close(self) -> None:
        self._is_closed.set()
        self._thread.shutdown(cancel_futures=True)

    @property
    def _is_spent(self) -> bool:
        return self._state.checks == self._settings.checks

    def _save(self, model: Model, replaces: bool = False) -> None:
        """After a crash, a run passes snapshots that it saved before. They keep their points."""
        path = numbered_file(self._snapshots, self._state.games)
        if replaces or not path.exists():
            self._snapshots.mkdir(exist_ok=True)
            save_model(model, path)

    def _read(self, games: int) -> Model | None:
        try:
            return read_model_file(numbered_file(self._snapshots, games))
        except InputError:  # it is not written yet, or the user has deleted it
            return None

    def _ask_for_saved(self, is_wanted: Callable[[int], bool]) -> None:
        for games in filter(
            is_wanted, (int(path.stem) for path in numbered_files(self._snapshots))
        ):
            self._ask(games, self._first_goal)

    def _ask(self, games: int, goal: Goal) -> None:
        if games not in self.ratings and games not in self._asked:
            self._asked.add(games)
            self._open.append(self._thread.submit(self._check, games, goal, _BASELINE_PAIRS))

    def _check(self, games: int, goal: Goal, baseline_pairs: tuple[int, ...]) -> _Checked | None:
        if not (model := self._read(games)):
            return None
        evaluator = Evaluator(self._pool, model, self._is_closed)
        baseline = self._meet_baseline(evaluator, baseline_pairs)
        left = goal.cpu_seconds - (baseline.cpu_seconds if baseline else 0)
        rating = evaluator.rate(dataclasses.replace(goal, cpu_seconds=left), self._guess)
        self._guess = rating.value
        return _Checked(games, rating, baseline)

    def _meet_baseline(self, evaluator: Evaluator, counts: tuple[int, ...]) -> EvalResult | None:
        if not self._baseline_name:
            return None
        spent, limit = 0.0, Limit(nodes=self._settings.nodes)
        for pairs in counts:  # afresh, so that the first look does not bias the second
            result = evaluator.meet(Meeting(self._baseline_name, pairs, pairs), limit)
            spent += result.cpu_seconds
            if abs(mean_score(result.pairs) - 0.5) > _ONE_SIDED:
                break
        return result._replace(cpu_seconds=spent)

    def _log(self, checked: _Checked) -> None:
        (games, rating, baseline), state = checked, self._state
        is_logged, self.ratings[games] = games in self.ratings, rating
        state.yardstick_cpu_seconds += rating.cpu_seconds
        metrics = self._scale.figures(rating) | {"yardstick_games": rating.games}
        metrics |= {f"reached/{milestone}": share for milestone, share in rating.reached.items()}
        tally = dict(sorted(rating.tally.items()))
        if baseline and self._baseline_name:
            state.yardstick_cpu_seconds += baseline.cpu_seconds
            tally = {self._baseline_name: baseline.pairs} | tally
            metrics[f"elo/{self._baseline_name}"] = _finite_elo(baseline.pairs)
        state.win_rates = {name: mean_score(pairs) for name, pairs in tally.items()}
        for name, pairs in tally.items():
            metrics[f"win_rate/{name}"] = state.win_rates[name]
            metrics[f"yardstick_games/{name}"] = 2 * sum(pairs)
        if isinstance(self._scale, EloScale):
            metrics |= _gain(self.ratings[min(self.ratings)], rating)
        if not is_logged:
            self._events.metrics(games, metrics)

    def _checks_due(self, progress: float) -> int:
        return int(min(progress, 1) * self._settings.checks + 1e-9)


def _finite_elo(pairs: list[int]) -> float:
    """With one more game, a draw."""
    played = 2 * sum(pairs)
    return elo_of((mean_score(pairs) * played + 0.5) / (played + 1))


def _gain(first: Rating, now: Rating) -> dict[str, float]:
    gain, margin = (
        now.value - first.value,
        0 if now is first else math.hypot(first.margin, now.margin),
    )
    return {"elo/ladder": gain, "elo/ladder_low": gain - margin, "elo/ladder_high": gain + margin}
