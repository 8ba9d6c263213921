"""A user's function that is called after each round."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from tdleaf.errors import InputError
from tdleaf.workbench.games import Games
from tdleaf.workbench.player import Player

if TYPE_CHECKING:
    from tdleaf.training.state import Report

_NAME = re.compile(r"(?=.{1,250}$)\w[\w. -]*(/\w[\w. -]*)*")  # one that MLflow takes
# Metrics that a round does not have, but that the run logs.
_OURS = re.compile(
    r"(elo|score|reached|win_rate|yardstick_games|piece_value|rating|_strength|sparring\.nodes)(/.*)?"
)


class Round:
    """What a callback is given, once the learner has taken a round."""

    def __init__(self, report: Report) -> None:
        self.games = Games(report.rollout, report.config)
        self.metrics = {name: float(value) for name, value in report.metrics.items()}
        self._report = report
        self.has_stopped = False

    @functools.cached_property
    def model(self) -> Player:
        """With what this round has taught it."""
        return Player(self._report.model)

    def log(self, metrics: Mapping[str, float] | None = None, /, **more: float) -> None:
        """Send metrics to MLflow, with the games so far as their step."""
        values = {**(metrics or {}), **more}
        for name, value in values.items():
            if not (isinstance(name, str) and _NAME.fullmatch(name)):
                raise InputError(f"{name!r:.60}: a metric's name has letters, digits and _ - . /")
            if name in self._report.metrics or _OURS.fullmatch(re.sub("_(low|high)$", "", name)):
                raise InputError(f"the metric {name} is tdleaf's own. Choose another name.")
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"the metric {name} = {value!r:.60}: should be a finite number")
        self._report.log(values)

    def stop(self) -> None:
        """End the run after this round, with a checkpoint that `tdleaf.resume` can go on from."""
        self.has_stopped = True
        self._report.stop()


class Callback:
    """Between the training loop and the user's function."""

    def __init__(self, function: Callable[[Round], Any]) -> None:
        from tdleaf.plugins.plugin import Plugin

        if not callable(function):
            raise InputError(f"callback = {function!r:.60}: should be a function")
        self._function, self._plugin = function, Plugin.from_function(function)
        self.has_stopped = False

    def __call__(self, report: Report) -> None:
        played = Round(report)
        with self._plugin.blamed():
            self._function(played)
        self.has_stopped |= played.has_stopped
