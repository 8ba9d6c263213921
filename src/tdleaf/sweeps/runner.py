"""Running a grid: its cells side by side on one Ray, and then the rating and the report."""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tdleaf.actors.worker import Setup, Worker
from tdleaf.cluster.jobs import ActorPool
from tdleaf.cluster.options import ClusterOptions
from tdleaf.config.build import settings_of
from tdleaf.config.code import check_code
from tdleaf.config.privacy import public_settings
from tdleaf.config.sources import BUDGET, read_file
from tdleaf.errors import InputError, reason_for
from tdleaf.games.interface import load_game
from tdleaf.storage.reports import publishing, untouched_reports
from tdleaf.sweeps.grid import Cell, Grid
from tdleaf.system.resources import usable_cores
from tdleaf.tracking.events import Event, EventLog
from tdleaf.tracking.sync_process import SyncProcess
from tdleaf.training.folder import CONFIG, check_free, holds_run, lock_run_dir
from tdleaf.training.launch import cluster_ready, run_training, stopping_on_signals, tracked_summary
from tdleaf.training.run import Run, resumed_run
from tdleaf.training.state import Progress

if TYPE_CHECKING:
    from tdleaf.sweeps.results import CellResult

_LOGGED = {"elo", "win_rate", "score"}

log = logging.getLogger("tdleaf")


@dataclass
class SweepOutcome:
    folder: Path
    table: list[list[str]] = field(default_factory=list)  # headings first
    failures: dict[str, str] = field(default_factory=dict)  # the cause, by the cell's name
    is_stopped: bool = False

    @property
    def status(self) -> str:
        if self.is_stopped:
            return "stopped"
        return "failed" if self.failures else "finished"


def run_sweep(
    grid: Grid, out: Path | None, cluster: ClusterOptions, show: Callable[[float, str], None]
) -> SweepOutcome:
    folder = (out or Path("sweeps") / grid.name).expanduser().absolute()
    starts = _earlier_starts(folder)
    given_before = {key.removeprefix("sweep.") for start in starts for key in start["settings"]}
    for cell in grid.cells:
        _check_cell(cell, folder / cell.folder_name, cluster, given_before)
    if holds_run(folder):
        raise InputError(f"{folder}: it holds a single run. Give another --out.")
    if not starts:
        check_free(folder)
    with lock_run_dir(folder):
        sweep = _Sweep(grid, folder, cluster, show)
        sweep.run()
        for cell in sweep.finished:
            tracked_summary(folder / cell.folder_name)
    return sweep.outcome


def _earlier_starts(folder: Path) -> list[Event]:
    events = EventLog(folder)
    return [event for event, _ in events.read() if "uid" in event] if events.path.is_file() else []


def _check_cell(cell: Cell, folder: Path, cluster: ClusterOptions, given_before: set[str]) -> None:
    """A cell keeps the defaults that it began with, even if a later release has others."""
    check_code(cell.config)
    load_game(cell.config.game).check(cell.config, is_local=cluster.address is None)
    if (folder / CONFIG).exists():
        before, now = read_file(folder / CONFIG).settings, settings_of(cell.config)
        given = (key for key in now if key in cell.given or key in given_before or key in BUDGET)
        if key := next((key for key in given if before.get(key) != now[key]), None):
            raise InputError(
                f"{folder.parent}: this sweep was begun with {key} = {before.get(key)!r}, "
                f"not {now[key]!r}. Give another --out."
            )


def _run_of(cell: Cell, folder: Path) -> Run:
    return resumed_run(folder, []) if holds_run(folder) else Run(folder, cell.config, cell.given)


class _Sweep:
    def __init__(
        self, grid: Grid, folder: Path, cluster: ClusterOptions, show: Callable[[float, str], None]
    ) -> None:
        self._grid, self._folder, self._cluster, self._show = grid, folder, cluster, show
        self._stop, self._events = threading.Event(), EventLog(folder)
        self._fractions = dict.fromkeys((cell.name for cell in grid.cells), 0.0)
        self._setup = Setup.of(cluster.working_folder, grid.game)
        self.outcome = SweepOutcome(folder)

    @property
    def finished(self) -> list[Cell]:
        return [cell for cell in self._grid.cells if self._fractions[cell.name] == 1]

    def run(self) -> None:
        config, status, reason = self._grid.cells[0].config, "failed", ""
        with (
            cluster_ready(self._folder, config, self._cluster, self._stop) as (
                mlflow_sync,
                compiling,
            ),
            stopping_on_signals(self._stop),
        ):
            # Under other keys than the cells', or the UI would mix lists into its numeric axes.
            given = public_settings(self._grid.settings)
            settings = {f"sweep.{key}": value for key, value in given.items()}
            name = given.get("tracking.name") or self._grid.name
            self._events.start(config.tracking.experiment, name, settings)
            mlflow_sync.follow(self._folder)
            try:
                compiling.result()
                self._train_cells(mlflow_sync)
                if self.finished and not self._stop.is_set():
                    self._rate_and_report()
                self.outcome.is_stopped = self._stop.is_set()
                status = self.outcome.status
                if failures := len(self.outcome.failures):
                    reason = (
                        f"{failures} of its {len(self._grid.cells)} runs failed, and each says why"
                    )
            except Exception as error:
                reason = reason_for(error)
                raise
            finally:
                reports = untouched_reports(self._folder)
                self._events.end(status, reports, reason=reason, upload_as=reports)

    def _train_cells(self, mlflow_sync: SyncProcess) -> None:
        from tdleaf.cluster.capacity import gather_cpus
        from tdleaf.cluster.pool import RayActorPool

        # Cells are compared, so they wait for a growing cluster and get equal shares of it.
        cpus = gather_cpus(self._cluster.max_actors, self._stop)
        if self._stop.is_set():
            return
        # Each cell's learner needs a core of this machine.
        side_by_side = min(cpus, len(self._grid.cells), usable_cores())
        log.info(
            "%d cells, %d at a time with %d actors each, into %s",
            len(self._grid.cells),
            side_by_side,
            cpus // side_by_side,
            self._folder,
        )
        with contextlib.ExitStack() as stack:
            idle = queue.SimpleQueue[ActorPool]()
            may_rent = self._cluster.max_actors is not None
            pools = [
                stack.enter_context(
                    RayActorPool(Worker, self._setup, cpus // side_by_side, may_rent=may_rent)
                )
                for _ in range(side_by_side)
            ]
            for pool in pools:
                pool.wait_until_ready(self._stop)
                idle.put(pool)
            executor = stack.enter_context(ThreadPoolExecutor(side_by_side))
            jobs = [
                executor.submit(self._train_cell, cell, idle, mlflow_sync)
                for cell in self._grid.cells
            ]
            while wait(jobs, 0.25).not_done:
                done = sum(self._fractions.values()) / len(jobs)
                self._show(0.8 * done, f"{len(self.finished)} of {len(jobs)} cells trained")

    def _train_cell(
        self, cell: Cell, idle: queue.SimpleQueue[ActorPool], mlflow_sync: SyncProcess
    ) -> None:
        if self._stop.is_set():
            return
        folder, pool = self._folder / cell.folder_name, idle.get()

        def note(now: Progress) -> None:
            self._fractions[cell.name] = min(now.fraction, 0.999)

        try:
            with lock_run_dir(folder):
                run = _run_of(cell, folder)
                if run.is_finished:
                    mlflow_sync.follow(folder)
                    status = "finished"
                else:
                    status = run_training(
                        run, pool, mlflow_sync.follow, self._stop, note, parent=self._folder
                    )
            if status == "finished":
                self._fractions[cell.name] = 1
        except Exception as error:  # whatever it is, the other cells go on
            cause = reason_for(error)
            self.outcome.failures[cell.name] = cause
            log.warning("The cell %s failed, and the rest go on: %s", cell.name, cause)
        finally:
            idle.put(pool)

    def _rate_and_report(self) -> None:
        from tdleaf.cluster.pool import RayActorPool
        from tdleaf.sweeps.rating import Rater
        from tdleaf.sweeps.report import description, printed_table, write_report
        from tdleaf.sweeps.results import results_of

        grid, cells, scale = self._grid, self.finished, load_game(self._grid.game).scale()
        runs = [self._folder / cell.folder_name for cell in cells]
        with RayActorPool(Worker, self._setup, self._cluster.max_actors) as pool:
            pool.wait_until_ready(self._stop)
            rater = Rater(self._folder, scale, grid.rating, pool, self._stop)
            curves = rater.rate(
                runs, lambda done: self._show(0.8 + 0.2 * done, "rating the models")
            )
        if curves is None:
            return
        for run, curve in zip(runs, curves, strict=True):
            for rated in curve:
                figures = scale.figures(rated.rating)
                metrics = {f"rating/{name}": figures[name] for name in figures.keys() & _LOGGED}
                EventLog(run).metrics(rated.games, metrics)
        results = results_of(cells, curves, grid.compared_keys)
        with publishing(self._folder) as folder:
            write_report(results, folder, scale, rater.limit)
        self.outcome.table = printed_table(results, scale)
        self._log_standings(results, description(results, scale, rater.limit))

    def _log_standings(self, results: list[CellResult], description: str) -> None:
        """The order of MLflow's table: the cells by their means, any that failed, and the sweep."""
        from tdleaf.sweeps.report import strongest_first

        elos = {
            run.cell.folder_name: str(result.curve[-1].rating)
            for result in strongest_first(results)
            for run in sorted(result.runs, key=lambda run: -run.curve[-1].rating.value)
        }
        failed = [cell.folder_name for cell in self._grid.cells if cell.folder_name not in elos]
        now = time.time()
        for place, name in enumerate([*elos, *failed]):
            if _earlier_starts(self._folder / name):
                EventLog(self._folder / name).standing(now, place, elos.get(name, ""))
        self._events.standing(now, len(self._grid.cells), description=description)
