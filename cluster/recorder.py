"""Writing down a run as it goes: metrics, snapshots, checkpoints, the model and the summary."""

import dataclasses
import logging
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version

from actors.actor import Played
from actors.samples import sample_pgn
from actors.sparring import own_score
from cluster.checkpoints import Checkpoint, save_checkpoint
from cluster.config import settings_of
from cluster.folder import (
    CHECKPOINTS,
    GAMES,
    PICTURE,
    SNAPSHOTS,
    numbered_file,
    numbered_files,
    write_summary,
)
from cluster.jobs import Workforce
from cluster.metrics import Adviser, Window
from cluster.privacy import public_origin
from cluster.reports import publishing
from cluster.rounds import Round
from cluster.run import Run
from cluster.state import RunState
from engine.errors import InputError
from engine.files import write_text
from engine.insight import Insight
from engine.model import Model, Tensors
from engine.model_file import FILE_NAME, read_model, save_model
from engine.trajectory import Trajectories
from learner.learner import Lesson
from tracking.events import EventLog

_TOTALS = {"games", "positions", "seconds", "cpu_seconds"}
_SUMMARISED = _TOTALS | {"nodes", "yardstick_cpu_seconds", "win_rates", "resumed_from_games"}

log = logging.getLogger("tdleaf")


class Recorder:
    def __init__(self, run: Run, state: RunState, pool: Workforce) -> None:
        self._run, self._state, self._pool = run, state, pool
        self.events = EventLog(run.folder)
        self.games_per_second = 0.0
        self._window, self._adviser = Window(pool), Adviser()
        self._latest: Trajectories | None = None
        self._scheduled: dict[str, float] = {}

    def note(
        self, played_round: Round, played: Played, lesson: Lesson, error: float, seconds: float
    ) -> None:
        """Count a round that took the learner so many seconds."""
        staleness = len(self._latest.episodes) if self._latest else 0
        self._window.add(played.games, error, staleness, seconds)
        self._latest = played.games
        self._scheduled = {
            "search.depth": played_round.limit.depth or 0,
            "search.nodes": played_round.limit.nodes or 0,
            "td.lambda": lesson.lam,
            "optimiser.rate": lesson.rate,
            "replay.batches": lesson.replays,
            "rounds.games": len(played.games.episodes),
        }
        for fault in played.faults:
            log.warning("A game was cut off: %s", fault)

    def log_if_due(self, model: Model) -> None:
        if self._window.seconds >= min(max(1, self._state.seconds / 50), 30):
            self.log_window(model)

    def log_window(self, model: Model) -> None:
        if not (self._window.games and self._latest):
            return
        state, metrics = self._state, self._window.metrics() | self._scheduled
        metrics |= {"seconds": state.seconds, "cpu_seconds": state.cpu_seconds}
        values = Insight(model, self._latest.steps).piece_values()
        metrics |= {f"piece_value/{name}": value for name, value in values.items()}
        if self._run.config.sparring.opponents:
            metrics["sparring.nodes"] = state.opponent_nodes
            metrics["win_rate/sparring"] = own_score(self._latest)
        self.events.metrics(state.games, metrics)
        self._adviser.observe(metrics, self._window.seconds)
        self.games_per_second, self._window = metrics["games_per_second"], Window(self._pool)

    def keep_later_model(self) -> None:
        """After its newest checkpoint is lost, a run goes on from before its saved model."""
        path = self._run.folder / FILE_NAME
        with suppress(InputError):
            games = read_model(path).origin.get("games", 0)
            if games > self._state.games:
                kept = shutil.copy2(path, path.with_stem(f"model-{games}"))
                log.warning("The model after %s games is kept as %s", f"{games:,}", kept)

    def save_snapshot(self, model: Model) -> None:
        folder = self._run.folder / SNAPSHOTS
        folder.mkdir(exist_ok=True)
        save_model(self._with_origin(model), numbered_file(folder, self._state.games))

    def unchecked_snapshots(self) -> Iterator[tuple[int, Model]]:
        """Those whose games were still in play when the run was stopped or killed."""
        checked = {
            event["games"]
            for event, _ in self.events.read()
            if "win_rate/material" in event.get("values", ())
        }
        for path in numbered_files(self._run.folder / SNAPSHOTS):
            if int(path.stem) not in checked:
                with suppress(InputError):
                    yield int(path.stem), read_model(path)

    def save(self, model: Model, learner: Tensors, models: dict[str, Model], status: str) -> None:
        run = self._run
        checkpoint = Checkpoint(settings_of(run.config), run.given, self._state, learner, models)
        save_checkpoint(run.folder / CHECKPOINTS, checkpoint)
        save_model(self._with_origin(model), run.folder / FILE_NAME)
        counters = self._state.model_dump(include=_SUMMARISED, exclude_none=True)
        summary = {"version": 1, "status": status, **counters, "weights_sha256": model.sha256}
        write_summary(run.folder, summary)

    def save_samples(self, model: Model) -> None:
        from tracking.plots import draw_piece_squares  # Matplotlib is slow to import

        with publishing(self._run.folder) as folder:
            write_text(folder / GAMES, sample_pgn(model, self._run.folder.name))
            if self._latest:
                squares = Insight(model, self._latest.steps).piece_squares()
                draw_piece_squares(squares, folder / PICTURE)

    def _with_origin(self, model: Model) -> Model:
        origin = self._state.model_dump(include=_TOTALS)
        origin |= {"tdleaf": version("tdleaf"), "settings": settings_of(self._run.config)}
        if self._state.started_from:
            origin["started_from"] = self._state.started_from
        return dataclasses.replace(model, origin=public_origin(origin))
