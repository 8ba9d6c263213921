"""The learner, stepped by hand."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.workbench.games import Games
from tdleaf.workbench.player import Player

if TYPE_CHECKING:
    import numpy as np

    from tdleaf.models.interface import Model

_ITS_SETTINGS = (
    "seed",
    "game",
    "model.",
    "search.",
    "td.",
    "optimiser.",
    "replay.",
    "learner.",
    "play.",
)
_USUAL_GAMES = 10_000


class Learner:
    """The learner of `tdleaf.train`, in this process. Its schedules run over so many `games`."""

    def __init__(
        self,
        config: str | Path | None = None,
        *,
        games: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        from tdleaf.config.build import build_config
        from tdleaf.config.code import check_code
        from tdleaf.config.effects import check_effects, keep_to
        from tdleaf.config.sources import Source, sources_from

        arguments = {"games": games, "seed": seed}
        sources = sources_from(config, ("settings", settings or {}), ("the arguments", arguments))
        keep_to(sources[-2], _ITS_SETTINGS)
        self._config = build_config([Source("", {"games": _USUAL_GAMES}), *sources])
        if not self._config.games:
            raise InputError(f"{config}: its budget is in minutes. Give one of games.")
        check_effects(sources, [self._config])
        check_code(self._config)
        from tdleaf.learner import learner
        from tdleaf.workbench.selfplay import SelfPlay

        game, self._selfplay = load_game(self._config.game), SelfPlay(self._config, threads)
        start = game.initial_model(self._config)
        self._learner, self._origin = (
            learner.Learner(start, self._config, game.engine.step),
            start.origin,
        )
        self._played = 0
        self.games = 0  # that it has learned from

    @property
    def model(self) -> Player:
        """As it would play now: the running average of the weights, rounded to integers."""
        return Player(self._model())

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """A copy of the floats that are being learned, by tensor."""
        return {name: tensor.copy() for name, tensor in self._learner.weights.tensors.items()}

    def play(self, games: int) -> Games:
        """The next games of its own, with the search that its settings ask for by now."""
        played = self._selfplay.play(self._model(), self._played, games, self._progress)
        self._played += games
        return played

    def update(self, games: Games, *, lam: float | None = None, rate: float | None = None) -> float:
        """Learn from these games, and from replayed ones. Returns their RMS error before that."""
        from tdleaf.learner.learner import Hyperparameters

        self._check(games, lam, rate)
        planned = Hyperparameters.at(self._config, self._progress)
        hyper = Hyperparameters(
            planned.lam if lam is None else lam,
            planned.rate if rate is None else rate,
            planned.replays,
        )
        with closing(self._learner) as learner:
            error = learner.update(games.trajectories, hyper, self._config.learner.threads or 1)
        self.games += len(games)
        return error

    @property
    def _progress(self) -> float:
        return min(self._config.progress(self.games, 0), 1)

    def _model(self) -> Model:
        from tdleaf.config.privacy import origin_of

        origin = origin_of(self._config, {"games": self.games}, self._origin)
        return dataclasses.replace(self._learner.model(), origin=origin)

    def _check(self, games: Games, lam: float | None, rate: float | None) -> None:
        if not isinstance(games, Games):
            raise InputError(f"{games!r:.60}: should be games from `play` or tdleaf.selfplay")
        if (theirs := games.config.game) != (ours := self._config.game):
            raise InputError(f"games cannot be mixed: these are {theirs}, and it learns {ours}")
        if (theirs := games.config.td.rule) != (ours := self._config.td.rule):
            raise InputError(f"these games were played for td.rule = {theirs!r}, not {ours!r}")
        if lam is not None and not 0 <= lam <= 1:
            raise InputError(f"lam = {lam}: should be from 0 to 1")
        if rate is not None and not 0 <= rate < math.inf:
            raise InputError(f"rate = {rate}: should be 0 or more")
