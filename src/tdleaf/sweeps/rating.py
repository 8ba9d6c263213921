"""Rating a sweep's models: all of them meet the same opponents, at the same node limit."""

import contextlib
import json
import math
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tdleaf.actors.specs import EvalResult, EvalSpec
from tdleaf.arena.statistics.bradley_terry import Estimate, fit_ratings
from tdleaf.arena.statistics.pentanomial import mean_score
from tdleaf.cluster.jobs import ActorPool
from tdleaf.games.interface import load_game
from tdleaf.models.file import FILE_NAME, read_model_file
from tdleaf.models.interface import Model
from tdleaf.storage.files import write_text
from tdleaf.sweeps.grid import RatingSettings
from tdleaf.training.folder import SNAPSHOTS, numbered_files

_CURVE_POINTS = (0.2, 0.5)  # the snapshots that are rated too, as fractions of their run
_PANEL_QUANTILES = (0.5, 0.85)  # the sweep's own models that join `material` as opponents
_OPENINGS_SEED = 10**6
_JOBS_FOR_EACH_ACTOR = 3


@dataclass(frozen=True)
class Rated:
    games: int  # of training
    cpu_seconds: float
    elo: Estimate  # over `material`
    win_rate: Estimate  # against the common opponents


class Rater:
    """Results are kept in the sweep's folder, so that no meeting is played twice."""

    def __init__(
        self, folder: Path, settings: RatingSettings, pool: ActorPool, stop: threading.Event
    ) -> None:
        self._settings, self._pool, self._stop = settings, pool, stop
        self._path = folder / "meetings.json"
        self._known: dict[str, list[int]] = {}
        with contextlib.suppress(FileNotFoundError, KeyError, ValueError):
            self._known = json.loads(self._path.read_bytes())["meetings"]

    def rate(
        self, runs: list[Path], on_progress: Callable[[float], None]
    ) -> list[list[Rated]] | None:
        """Each run's curve, which ends with its final model. None if it was asked to stop."""
        curves = [[str(path) for path in _curve(run)] for run in runs]
        pairs = {name: math.ceil(self._settings.games / 6) for curve in curves for name in curve}
        pairs |= {curve[-1]: math.ceil(self._settings.games / 2) for curve in curves}

        meetings = self._meet(pairs, ["material"], lambda done: on_progress(done / 3))
        if self._stop.is_set():
            return None
        ranked = sorted(
            (curve[-1] for curve in curves), key=lambda name: mean_score(meetings[name, "material"])
        )
        panel = [
            "material",
            *dict.fromkeys(ranked[int(quantile * len(ranked))] for quantile in _PANEL_QUANTILES),
        ]
        meetings |= self._meet(pairs, panel[1:], lambda done: on_progress((1 + 2 * done) / 3))
        if self._stop.is_set():
            return None

        elos = fit_ratings(
            {key: counts for key, counts in meetings.items() if key[0] != key[1]}, "material"
        )

        def rated(name: str) -> Rated:
            origin = _model(name).origin
            counts = np.sum([meetings[name, other] for other in panel], axis=0)
            score = mean_score(counts.tolist())
            error = math.sqrt(counts @ (np.linspace(0, 1, 5) - score) ** 2) / counts.sum()
            return Rated(origin["games"], origin["cpu_seconds"], elos[name], Estimate(score, error))

        return [[rated(name) for name in curve] for curve in curves]

    def _meet(
        self, pairs: dict[str, int], opponents: list[str], on_progress: Callable[[float], None]
    ) -> dict[tuple[str, str], list[int]]:
        keys: dict[tuple[str, str], str] = {}
        playing: dict[Future[EvalResult], str] = {}
        for seed, opponent in enumerate(opponents, _OPENINGS_SEED):
            rival = _model(opponent)
            for name, count in pairs.items():
                model, contest = _model(name), EvalSpec(seed, self._settings.nodes, count)
                key = keys[name, opponent] = (
                    f"{model.sha256[:16]} {rival.sha256[:16]} {seed} {contest.nodes} {count}"
                )
                if key not in self._known and not self._stop.is_set():
                    playing[self._submit(contest, model, rival)] = key
                # Only a few wait at once, or a large sweep would hold all its models in memory.
                self._collect(playing, _JOBS_FOR_EACH_ACTOR * self._pool.live_actors)
                on_progress(len(keys) / (len(pairs) * len(opponents)))
        self._collect(playing, 0)
        write_text(self._path, json.dumps({"version": 1, "meetings": self._known}))
        return {meeting: self._known[key] for meeting, key in keys.items() if key in self._known}

    def _submit(self, contest: EvalSpec, model: Model, rival: Model) -> Future[EvalResult]:
        return self._pool.submit(
            "evaluate", contest, self._pool.broadcast(model), self._pool.broadcast(rival)
        )

    def _collect(self, playing: dict[Future[EvalResult], str], most_left: int) -> None:
        while len(playing) > most_left and not self._stop.is_set():
            for job in wait(playing, 0.2, FIRST_COMPLETED).done:
                self._known[playing.pop(job)] = job.result().pairs


def _model(name: str) -> Model:
    return load_game().baseline() if name == "material" else read_model_file(Path(name))


def _curve(run: Path) -> list[Path]:
    snapshots = numbered_files(run / SNAPSHOTS)
    earlier = snapshots[:-1]  # the last is the final model
    places = [max(round(point * len(snapshots)) - 1, 0) for point in _CURVE_POINTS]
    chosen = [earlier[place] for place in places if earlier]
    return [*dict.fromkeys(chosen), run / FILE_NAME]
