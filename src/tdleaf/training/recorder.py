"""Writing down a run as it goes: metrics, checkpoints, the model and the summary."""

import dataclasses
import logging
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import NamedTuple

from tdleaf.actors.specs import Rollout
from tdleaf.cluster.jobs import ActorPool
from tdleaf.config.build import settings_of
from tdleaf.config.privacy import origin_of
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.games.trajectory import Trajectories
from tdleaf.learner.learner import Hyperparameters, Learner
from tdleaf.models.file import FILE_NAME, read_model_file, save_model
from tdleaf.models.interface import Model
from tdleaf.rating.scale import MEASURES, Rating
from tdleaf.storage.reports import publishing
from tdleaf.system.provenance import provenance
from tdleaf.tracking.events import EventLog
from tdleaf.training.archive import Archive
from tdleaf.training.checkpoints import Checkpoint, save_checkpoint
from tdleaf.training.folder import CHECKPOINTS, write_summary
from tdleaf.training.history import rating_summary
from tdleaf.training.metrics import Adviser, Window
from tdleaf.training.rounds import Round
from tdleaf.training.run import Run
from tdleaf.training.sparring import own_score
from tdleaf.training.state import RunState

_TOTALS = {"games", "positions", "seconds", "cpu_seconds"}
_SUMMARISED = _TOTALS | {"nodes", "yardstick_cpu_seconds", "win_rates", "resumed_from_games"}

log = logging.getLogger("tdleaf")


class Learning(NamedTuple):
    """How the learner took one round."""

    hyper: Hyperparameters
    step_games: int
    threads: int
    error: float
    seconds: float


class Recorder:
    def __init__(self, run: Run, state: RunState, pool: ActorPool) -> None:
        self._run, self._state, self._pool = run, state, pool
        self._game = load_game(run.config.game)
        self.events = EventLog(run.folder)
        self.games_per_second = 0.0
        self._window, self._adviser = Window(pool), Adviser()
        self._latest: Trajectories | None = None
        self._scheduled: dict[str, float] = {}
        self._writer = ThreadPoolExecutor(1, "checkpoints")
        self._writing: Future[None] | None = None
        self._archive = Archive(run.folder, run.config, state.games)
        self._round_window = Window(pool)

    def note(self, played_round: Round, rollout: Rollout, learning: Learning) -> None:
        hyper = learning.hyper
        staleness = self._state.games - len(rollout.games.episodes) - played_round.learned_from
        self._window.add(rollout.games, learning.error, staleness, learning.seconds)
        self._round_window.add(rollout.games, learning.error, staleness, learning.seconds)
        self._latest = rollout.games
        self._archive.add(rollout.transcripts)
        self._scheduled = {
            "search.depth": played_round.limit.depth or 0,
            "search.nodes": played_round.limit.nodes or 0,
            "td.lambda": hyper.lam,
            "optimiser.rate": hyper.rate,
            "replay.batches": hyper.replays,
            "optimiser.games": learning.step_games,
            "learner.threads": learning.threads,
            "rounds.games": len(rollout.games.episodes),
        }
        for fault in rollout.faults:
            log.warning("A game was truncated: %s", fault)

    def round_metrics(self) -> dict[str, float]:
        """Of the rounds since the last call."""
        window, self._round_window = self._round_window, Window(self._pool)
        return window.metrics() | self._scheduled | self._state.model_dump(include=_TOTALS)

    def log_if_due(self, model: Model) -> None:
        if self._window.seconds >= min(max(1, self._state.seconds / 50), 30):
            self.log_window(model)

    def log_window(self, model: Model) -> None:
        if not (self._window.games and self._latest):
            return
        state, metrics = self._state, self._window.metrics() | self._scheduled
        metrics |= {"seconds": state.seconds, "cpu_seconds": state.cpu_seconds}
        metrics |= self._game.metrics(model, self._latest)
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
            games = read_model_file(path).origin.get("games", 0)
            if games > self._state.games:
                kept = shutil.copy2(path, path.with_stem(f"model-{games}"))
                log.warning("The model after %s games is kept as %s", f"{games:,}", kept)

    def save(
        self,
        model: Model,
        learner: Learner,
        playing: list[Model],
        ratings: dict[int, Rating],
        status: str,
    ) -> None:
        """While the run is `running`, the files are written in the background."""
        self.wait_until_saved()
        run, frozen, state = self._run, ExitStack(), self._state.model_copy(deep=True)
        tensors = frozen.enter_context(learner.frozen_state())
        checkpoint = Checkpoint(settings_of(run.config), run.given, state, tensors, playing)
        self._writing = self._writer.submit(
            self._write,
            self._archive.flush(),
            checkpoint,
            frozen,
            self.with_origin(model),
            dict(ratings),
            status,
        )
        if status != "running":
            self.wait_until_saved()

    def has_saved(self) -> bool:
        """Raises the error of a save that has failed."""
        if self._writing and self._writing.done():
            self.wait_until_saved()
        return not self._writing

    def wait_until_saved(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def close(self) -> None:
        self._writer.shutdown()
        self._archive.close()

    def _write(
        self,
        keeping_games: Future[None],
        checkpoint: Checkpoint,
        frozen: ExitStack,
        model: Model,
        ratings: dict[int, Rating],
        status: str,
    ) -> None:
        run, state = self._run, checkpoint.state
        with frozen:
            keeping_games.result()
            save_checkpoint(run.folder / CHECKPOINTS, checkpoint)
        save_model(model, run.folder / FILE_NAME)
        counters = state.model_dump(include=_SUMMARISED, exclude_none=True)
        summary = {"version": 1, "status": status, **counters, "weights_sha256": model.sha256}
        scale = self._game.scale()
        rated = rating_summary(ratings, scale, state.games, run.folder)
        if status != "running" and "better_snapshot" in rated:
            log.warning(
                "This run has ended clearly weaker than %s, whose %s is %s.",
                run.folder / rated["better_snapshot"],
                MEASURES[scale.measure],
                rated[f"better_snapshot_{scale.measure}"],
            )
        write_summary(run.folder, summary | rated | {"provenance": provenance()})

    def save_samples(self, model: Model) -> None:
        with publishing(self._run.folder) as folder:
            self._game.write_samples(model, self._latest, self._run.folder.name, folder)

    def with_origin(self, model: Model) -> Model:
        totals = self._state.model_dump(include=_TOTALS)
        origin = origin_of(self._run.config, totals, self._state.started_from)
        return dataclasses.replace(model, origin=origin)
