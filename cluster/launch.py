"""From a checked run to a finished one: the folder, the tracker, Ray and the signals."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from cluster.config import build_config, check_opponents, settings_of, to_toml
from cluster.effects import check_effects
from cluster.folder import (
    CONFIG,
    SUMMARY,
    check_free,
    holding,
    mark_failed,
    new_folder,
    read_summary,
    refuse_job_scratch,
    write_summary,
)
from cluster.jobs import Workforce
from cluster.layers import Layer, merge
from cluster.privacy import public_opponent, public_settings
from cluster.reports import untouched_reports
from cluster.run import Run, resumed_run
from cluster.settings import Config
from cluster.site import Site
from cluster.state import Progress
from engine.errors import InputError, reason_for
from engine.files import write_text
from engine.model_file import FILE_NAME
from engine.threads import in_background
from tracking.courier import Courier
from tracking.events import EventLog
from tracking.store import is_embedded_here

OnProgress: TypeAlias = Callable[[Progress], None]
Summary: TypeAlias = dict[str, Any]

_PUBLIC_CONFIG = ".public-config.toml"

log = logging.getLogger("tdleaf")


def train(
    layers: list[Layer], out: Path | None, site: Site, on_progress: OnProgress = lambda now: None
) -> tuple[Path, Summary]:
    config = build_config(layers)
    check_effects(layers, [config])
    if site.address is None:
        check_opponents(config)
    folder = out.expanduser().absolute() if out else new_folder(Path("runs").absolute())
    with holding(folder):
        check_free(folder)
        run = Run(folder, config, list(merge(layers)))
        write_config(run)
        try:
            return folder, _launch(run, site, on_progress)
        finally:
            has_begun = EventLog(folder).path.exists()
            if not has_begun:  # so that the same command can be given again
                (folder / CONFIG).unlink(missing_ok=True)


def resume(
    folder: Path, changes: list[Layer], site: Site, on_progress: OnProgress = lambda now: None
) -> tuple[Path, Summary]:
    folder = folder.expanduser().absolute()
    if not (folder / CONFIG).is_file():
        raise InputError(f"{folder}: it is not a run folder: it has no {CONFIG}")
    with holding(folder):
        run = resumed_run(folder, changes)
        if not run.is_finished:
            return folder, _launch(run, site, on_progress)
        log.info("This run has spent its budget. A larger --minutes or --games extends it.")
        with Courier(folder) as courier:
            courier.follow(folder)
        return folder, tracked_summary(folder)


def _launch(run: Run, site: Site, on_progress: OnProgress) -> Summary:
    stop = threading.Event()
    try:
        with cluster_ready(run.folder, run.config, site, stop) as courier:
            from cluster.pool import Pool

            with Pool(site.working_folder, site.most_actors) as pool:
                pool.wait_until_ready()
                log.info("Training with %d actors into %s", pool.live_actors, run.folder)
                with stopping_on_signals(stop):
                    carry_out(run, pool, courier.follow, stop, on_progress)
    finally:
        summary = tracked_summary(run.folder) if (run.folder / SUMMARY).exists() else {}
    return summary


@contextmanager
def cluster_ready(
    folder: Path, config: Config, site: Site, stop: threading.Event
) -> Iterator[Courier]:
    """MLflow, Ray and the compiler are all slow to start, so they start together."""
    if is_embedded_here():
        refuse_job_scratch(Path("mlflow.db"), "Set MLFLOW_TRACKING_URI")
    with Courier(folder, is_hurried=stop.is_set) as courier:
        from cluster.connection import connected
        from cluster.start import warm_up

        compiling = in_background(warm_up, config)
        log.info("Joining Ray at %s", site.address) if site.address else log.info("Starting Ray")
        with connected(site.address, site.local_cpus):
            compiling.result()
            yield courier


def carry_out(
    run: Run,
    pool: Workforce,
    follow: Callable[[Path], None],
    stop: threading.Event,
    on_progress: OnProgress,
    parent: Path | None = None,
) -> str:
    """Train, and tell the tracker truly how that ended. `parent` is the folder of a sweep."""
    from cluster.training import Training

    folder, tracking = run.folder, run.config.tracking
    events, settings = EventLog(folder), public_settings(settings_of(run.config))
    write_config(run)
    write_text(folder / _PUBLIC_CONFIG, to_toml(settings))
    events.start(tracking.experiment, tracking.name or folder.name, settings, parent)
    follow(folder)

    def end(status: str, reason: str = "") -> None:
        names = {FILE_NAME: FILE_NAME, _PUBLIC_CONFIG: CONFIG} | untouched_reports(folder)
        events.end(status, names, reason=reason, upload_as=names)

    try:
        status = Training(run, pool, stop, on_progress).run()
    except BaseException as error:
        reason = reason_for(error)
        for opponent in run.config.sparring.opponents:
            reason = reason.replace(opponent, public_opponent(opponent))
        # A full disk must not hide the first error.
        with suppress(OSError, InputError):
            mark_failed(folder, reason)
        with suppress(OSError):
            end("failed", reason)
        raise
    end(status)
    return status


def write_config(run: Run) -> None:
    write_text(run.folder / CONFIG, to_toml(settings_of(run.config)))


def tracked_summary(folder: Path) -> Summary:
    """The summary, with the MLflow run's id, which may have come after it was written."""
    summary = read_summary(folder)
    with suppress(OSError):  # the id is in tracking.json too
        write_summary(folder, summary)
    return summary


@contextmanager
def stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """Ctrl-C and SIGTERM ask for a checkpoint. Ray sets its own handler as it starts."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
