"""A sweep's ratings: the runs' own checks, and more games where [rating] asks for more."""

import contextlib
import json
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tdleaf.cluster.jobs import ActorPool
from tdleaf.models.file import FILE_NAME, read_model_file
from tdleaf.models.interface import Model
from tdleaf.rating.adaptive import Goal
from tdleaf.rating.scale import Rating, Scale
from tdleaf.search.limits import Limit
from tdleaf.storage.files import write_text
from tdleaf.sweeps.grid import RatingSettings
from tdleaf.training.evaluation import Evaluator
from tdleaf.training.folder import SNAPSHOTS, numbered_files
from tdleaf.training.history import read_ratings

_FILE_NAME = "ratings.json"


@dataclass(frozen=True)
class Rated:
    games: int  # of training
    cpu_seconds: float
    rating: Rating


class Rater:
    """What it plays is kept in the sweep's folder, so that no model is rated twice."""

    def __init__(
        self,
        folder: Path,
        scale: Scale,
        settings: RatingSettings,
        pool: ActorPool,
        stop: threading.Event,
    ) -> None:
        self._settings, self._pool, self._stop = settings, pool, stop
        self._scale, self._path = scale, folder / _FILE_NAME
        self.limit = Limit(nodes=settings.nodes) if settings.nodes else scale.limit
        self._known: dict[str, list[float]] = {}
        with contextlib.suppress(FileNotFoundError, KeyError, ValueError):
            self._known = json.loads(self._path.read_bytes())["ratings"]

    def rate(
        self, runs: list[Path], on_progress: Callable[[float], None]
    ) -> list[list[Rated]] | None:
        """Each run's curve, which ends with its final model. None if it was asked to stop."""
        curves = []
        try:
            with ThreadPoolExecutor(max(self._pool.live_actors, 1)) as threads:
                for curve in threads.map(self._curve, runs):
                    curves.append(curve)
                    on_progress(len(curves) / len(runs))
        except CancelledError:
            return None
        finally:
            write_text(self._path, json.dumps({"version": 1, "ratings": self._known}))
        return curves

    def _curve(self, run: Path) -> list[Rated]:
        own = read_ratings(run, self._scale) if self.limit == self._scale.limit else {}
        final = read_model_file(run / FILE_NAME)
        curve: list[Rated] = []
        for path in numbered_files(run / SNAPSHOTS):
            if int(path.stem) < final.origin["games"]:
                model = read_model_file(path)
                rating = own.get(int(path.stem)) or self._rate(model, self._settings.games, curve)
                curve.append(Rated(int(path.stem), model.origin["cpu_seconds"], rating))
        games, checked = 3 * self._settings.games, own.get(final.origin["games"])
        rating = checked if checked and checked.games >= games else self._rate(final, games, curve)
        return [*curve, Rated(final.origin["games"], final.origin["cpu_seconds"], rating)]

    def _rate(self, model: Model, games: int, earlier: list[Rated]) -> Rating:
        key = f"{model.sha256[:16]} {self._scale.version} {self.limit.nodes} {games}"
        if key not in self._known:
            goal = Goal(margin=150, least_games=games)
            guess = earlier[-1].rating.value if earlier else None
            found = Evaluator(self._pool, model, self._stop).rate(goal, guess, self.limit)
            self._known[key] = [found.value, found.low, found.high, found.games]
        value, low, high, played = self._known[key]
        return Rating(value, low, high, int(played))
