"""What runs in each Ray actor's process."""

import contextlib
import os
import threading
from typing import NamedTuple, Self

from tdleaf.actors.specs import EvalSpec, Rollout, RolloutSpec
from tdleaf.cluster.fingerprint import fingerprint
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model
from tdleaf.models.patches import Patch, with_patches
from tdleaf.plugins.allowed import admit
from tdleaf.plugins.plugin import Plugin
from tdleaf.rating.adaptive import EvalResult


class Setup(NamedTuple):
    folder: str  # where the user ran the command
    game: str
    plugin: Plugin | None  # a user's game

    @classmethod
    def of(cls, folder: str, game: str) -> Self:
        return cls(folder, game, load_game(game).plugin)


class Worker:
    def __init__(self) -> None:
        self._working = threading.Lock()  # a job that was sent twice may arrive twice

    def fingerprint(self) -> dict[str, str]:
        return fingerprint()

    def prepare(self, setup: Setup) -> None:
        if setup.plugin:
            admit(setup.plugin)
        self._game = load_game(setup.game)
        self._actor = self._game.actor()
        with contextlib.suppress(OSError):  # other machines need not have it
            os.chdir(setup.folder)  # where the paths in a sparring partner's command start

    def rollout(self, spec: RolloutSpec, model: Model, *patches: Patch) -> Rollout:
        with self._working, self._game.blamed():
            return self._actor.rollout(spec, with_patches(model, patches))

    def evaluate(self, spec: EvalSpec, model: Model, *patches: Patch) -> EvalResult:
        with self._working, self._game.blamed():
            return self._actor.evaluate(spec, with_patches(model, patches))

    def is_working(self) -> bool:
        """Answered on another thread, even during a long batch."""
        return self._working.locked()

    def close(self) -> None:
        """End the sparring partners, whose threads would keep this process from exiting."""
        self._actor.close()
