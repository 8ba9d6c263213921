"""What runs in each Ray actor's process."""

import contextlib
import os
import threading

from tdleaf.actors.specs import EvalSpec, Rollout, RolloutSpec
from tdleaf.cluster.fingerprint import fingerprint
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model
from tdleaf.rating.adaptive import EvalResult


class Worker:
    def __init__(self) -> None:
        self._working = threading.Lock()  # a job that was sent twice may arrive twice

    def fingerprint(self) -> dict[str, str]:
        return fingerprint()

    def prepare(self, folder: str) -> None:
        self._actor = load_game().actor()
        with contextlib.suppress(OSError):  # other machines need not have it
            os.chdir(folder)  # where the paths in a sparring partner's command start

    def rollout(self, spec: RolloutSpec, model: Model) -> Rollout:
        with self._working:
            return self._actor.rollout(spec, model)

    def evaluate(self, spec: EvalSpec, model: Model) -> EvalResult:
        with self._working:
            return self._actor.evaluate(spec, model)

    def is_working(self) -> bool:
        """Answered on another thread, even during a long batch."""
        return self._working.locked()

    def close(self) -> None:
        """End the sparring partners, whose threads would keep this process from exiting."""
        self._actor.close()
