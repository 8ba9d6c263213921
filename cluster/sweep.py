"""Running a grid: its cells side by side on one Ray, and then the rating and the report."""

import contextlib
import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

from cluster.config import check_opponents, settings_of
from cluster.folder import CONFIG, check_free, holding, holds_run
from cluster.grid import Cell, Grid
from cluster.jobs import Workforce
from cluster.launch import carry_out, cluster_ready, stopping_on_signals, tracked_summary
from cluster.layers import read_file
from cluster.privacy import public_settings
from cluster.reports import publishing, untouched_reports
from cluster.run import Run, resumed_run
from cluster.settings import MAX_ACTORS
from cluster.site import Site
from cluster.state import Progress
from engine.cores import usable_cores
from engine.errors import InputError, reason_for
from tracking.courier import Courier
from tracking.events import EventLog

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
    grid: Grid, out: Path | None, site: Site, show: Callable[[float, str], None]
) -> SweepOutcome:
    folder = (out or Path("sweeps") / grid.name).expanduser().absolute()
    for cell in grid.cells:
        _check_cell(cell, folder / cell.folder_name, site)
    if holds_run(folder):
        raise InputError(f"{folder}: it holds a single run. Give another --out.")
    if not _has_begun(folder):
        check_free(folder)
    with holding(folder):
        sweep = _Sweep(grid, folder, site, show)
        sweep.run()
        for cell in sweep.finished:
            tracked_summary(folder / cell.folder_name)
    return sweep.outcome


def _has_begun(folder: Path) -> bool:
    events = EventLog(folder)
    return events.path.is_file() and any("uid" in event for event, _ in events.read())


def _check_cell(cell: Cell, folder: Path, site: Site) -> None:
    if site.address is None:
        check_opponents(cell.config)
    if (folder / CONFIG).exists():
        before, now = read_file(folder / CONFIG).settings, settings_of(cell.config)
        if key := next((key for key in now if before.get(key) != now[key]), None):
            raise InputError(
                f"{folder.parent}: this sweep was begun with {key} = {before.get(key)!r}, "
                f"not {now[key]!r}. Give another --out."
            )


def _run_of(cell: Cell, folder: Path) -> Run:
    return resumed_run(folder, []) if holds_run(folder) else Run(folder, cell.config, cell.given)


class _Sweep:
    def __init__(
        self, grid: Grid, folder: Path, site: Site, show: Callable[[float, str], None]
    ) -> None:
        self._grid, self._folder, self._site, self._show = grid, folder, site, show
        self._stop, self._events = threading.Event(), EventLog(folder)
        self._fractions = dict.fromkeys((cell.name for cell in grid.cells), 0.0)
        self.outcome = SweepOutcome(folder)

    @property
    def finished(self) -> list[Cell]:
        return [cell for cell in self._grid.cells if self._fractions[cell.name] == 1]

    def run(self) -> None:
        config, status = self._grid.cells[0].config, "failed"
        with (
            cluster_ready(self._folder, config, self._site, self._stop) as courier,
            stopping_on_signals(self._stop),
        ):
            # Under other keys than the cells', or the UI would mix lists into its numeric axes.
            given = public_settings(self._grid.settings)
            settings = {f"sweep.{key}": value for key, value in given.items()}
            name = given.get("tracking.name") or self._grid.name
            self._events.start(config.tracking.experiment, name, settings)
            courier.follow(self._folder)
            try:
                self._train_cells(courier)
                if self.finished and not self._stop.is_set():
                    self._rate_and_report()
                self.outcome.is_stopped = self._stop.is_set()
                status = self.outcome.status
            finally:
                reports = untouched_reports(self._folder)
                self._events.end(status, reports, upload_as=reports)

    def _train_cells(self, courier: Courier) -> None:
        from cluster.pool import Pool, free_cpus

        # Each cell's learner needs a core of this machine.
        cpus = min(free_cpus(), self._site.most_actors or MAX_ACTORS)
        side_by_side = min(cpus, len(self._grid.cells), usable_cores())
        log.info(
            "%d cells, %d at a time with %d actors each, into %s",
            len(self._grid.cells),
            side_by_side,
            cpus // side_by_side,
            self._folder,
        )
        with contextlib.ExitStack() as stack:
            idle = queue.SimpleQueue[Workforce]()
            for _ in range(side_by_side):
                pool = stack.enter_context(Pool(self._site.working_folder, cpus // side_by_side))
                pool.wait_until_ready()
                idle.put(pool)
            executor = stack.enter_context(ThreadPoolExecutor(side_by_side))
            jobs = [
                executor.submit(self._train_cell, cell, idle, courier) for cell in self._grid.cells
            ]
            while wait(jobs, 0.25).not_done:
                done = sum(self._fractions.values()) / len(jobs)
                self._show(0.8 * done, f"{len(self.finished)} of {len(jobs)} cells trained")

    def _train_cell(self, cell: Cell, idle: queue.SimpleQueue[Workforce], courier: Courier) -> None:
        if self._stop.is_set():
            return
        folder, pool = self._folder / cell.folder_name, idle.get()

        def note(now: Progress) -> None:
            self._fractions[cell.name] = min(now.fraction, 0.999)

        try:
            with holding(folder):
                run = _run_of(cell, folder)
                if run.is_finished:
                    courier.follow(folder)
                    status = "finished"
                else:
                    status = carry_out(
                        run, pool, courier.follow, self._stop, note, parent=self._folder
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
        from cluster.findings import findings_of
        from cluster.pool import Pool
        from cluster.rating import Rater
        from tracking.report import printed_table, write_report

        grid, cells = self._grid, self.finished
        runs = [self._folder / cell.folder_name for cell in cells]
        with Pool(self._site.working_folder, self._site.most_actors) as pool:
            pool.wait_until_ready()
            rater = Rater(self._folder, grid.rating, pool, self._stop)
            curves = rater.rate(
                runs, lambda done: self._show(0.8 + 0.2 * done, "rating the models")
            )
        if curves is None:
            return
        for run, curve in zip(runs, curves, strict=True):
            for rated in curve:
                metrics = {
                    "rating/elo": round(rated.elo.value),
                    "rating/win_rate": rated.win_rate.value,
                }
                EventLog(run).metrics(rated.games, metrics)
        findings = findings_of(cells, curves, grid.compared_keys)
        with publishing(self._folder) as folder:
            write_report(findings, folder, grid.rating.nodes)
        self.outcome.table = printed_table(findings)
