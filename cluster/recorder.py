"""Writing down a run as it goes: metrics, snapshots, checkpoints, the model and the summary."""

import dataclasses
import logging
from importlib.metadata import version
from pathlib import Path

from actors.actor import Played
from actors.samples import sample_pgn
from actors.sparring import own_score
from cluster.checkpoints import Checkpoint, save_checkpoint
from cluster.config import settings_of
from cluster.folder import CHECKPOINTS, GAMES, PICTURE, SNAPSHOTS, write_summary
from cluster.jobs import Workforce
from cluster.metrics import Adviser, Window
from cluster.rounds import Round
from cluster.run import Run
from cluster.state import RunState
from engine.files import write_text
from engine.insight import Insight
from engine.model import Model, Tensors
from engine.model_file import FILE_NAME, save_model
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

    def save_snapshot(self, model: Model) -> None:
        folder = self._run.folder / SNAPSHOTS
        folder.mkdir(exist_ok=True)
        save_model(self._with_origin(model), folder / f"{self._state.games:012}.safetensors")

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

        write_text(self._run.folder / GAMES, sample_pgn(model, self._run.folder.name))
        if self._latest:
            draw_piece_squares(
                Insight(model, self._latest.steps).piece_squares(), self._run.folder / PICTURE
            )

    def _with_origin(self, model: Model) -> Model:
        settings = settings_of(self._run.config)
        # Models are passed around, so they name no folder of the machine that made them.
        settings["model.init"] = Path(settings["model.init"]).name
        origin = self._state.model_dump(include=_TOTALS)
        origin |= {"tdleaf": version("tdleaf"), "settings": settings}
        if self._state.started_from:
            origin["started_from"] = self._state.started_from
        return dataclasses.replace(model, origin=origin)
