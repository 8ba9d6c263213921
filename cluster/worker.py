"""What runs in each Ray actor's process."""

import contextlib
import os
import threading

from actors.actor import Actor, Batch, Played
from actors.yardstick import Contest, Contested, play_contest
from arena.limits import Limit
from cluster.fingerprint import fingerprint
from engine.jit import compile_lock
from engine.model import Model, material_model


def ready_actor() -> Actor:
    """An actor whose compiled code is all loaded, so that its first batch takes no longer."""
    with compile_lock():
        actor, model = Actor(), material_model()
        actor.play(Batch(seed=0, first_game=0, games=1, limit=Limit(depth=1)), model)
        play_contest(Contest(seed=0, nodes=1, pairs=1), model, model)
    return actor


class Worker:
    def __init__(self) -> None:
        self._working = threading.Lock()  # a job that was sent twice may arrive twice

    def fingerprint(self) -> dict[str, str]:
        return fingerprint()

    def prepare(self, folder: str) -> None:
        self._actor = ready_actor()
        with contextlib.suppress(OSError):  # other machines need not have it
            os.chdir(folder)  # where the paths in a sparring partner's command start

    def play(self, batch: Batch, model: Model) -> Played:
        with self._working:
            return self._actor.play(batch, model)

    def contest(self, contest: Contest, model: Model, opponent: Model) -> Contested:
        with self._working:
            return play_contest(contest, model, opponent)

    def is_working(self) -> bool:
        """Answered on another thread, even during a long batch."""
        return self._working.locked()

    def close(self) -> None:
        """End the sparring partners, whose threads would keep this process from exiting."""
        self._actor.close()
