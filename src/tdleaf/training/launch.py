"""From a checked run to a finished one: the folder, the tracker, Ray and the signals."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from tdleaf.actors.worker import Setup, Worker
from tdleaf.cluster.jobs import ActorPool
from tdleaf.cluster.options import ClusterOptions
from tdleaf.config.build import build_config, settings_of, to_toml
from tdleaf.config.code import check_code
from tdleaf.config.effects import check_effects
from tdleaf.config.privacy import public_opponent, public_settings
from tdleaf.config.schema import Config
from tdleaf.config.sources import Source, merge
from tdleaf.errors import InputError, reason_for
from tdleaf.games.interface import load_game
from tdleaf.models.file import FILE_NAME
from tdleaf.plugins.plugin import Plugin
from tdleaf.storage.files import write_text
from tdleaf.storage.reports import untouched_reports
from tdleaf.system.resources import usable_cores
from tdleaf.system.threads import in_background
from tdleaf.tracking.download import starting_model
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.names import name_by_settings
from tdleaf.tracking.store import is_embedded_here
from tdleaf.tracking.sync_process import SyncProcess
from tdleaf.training.folder import (
    CONFIG,
    PLUGINS,
    SUMMARY,
    check_free,
    lock_run_dir,
    mark_failed,
    new_folder,
    read_summary,
    refuse_job_scratch,
    write_summary,
)
from tdleaf.training.run import Run, resumed_run
from tdleaf.training.state import OnRound, Progress

OnProgress: TypeAlias = Callable[[Progress], None]
Summary: TypeAlias = dict[str, Any]

_PUBLIC_CONFIG = ".public-config.toml"

log = logging.getLogger("tdleaf")


def train(
    sources: list[Source],
    out: Path | None,
    cluster: ClusterOptions,
    on_progress: OnProgress = lambda now: None,
    on_round: OnRound | None = None,
) -> tuple[Path, Summary]:
    starting_model.cache_clear()
    config = build_config(sources)
    check_effects(sources, [config])
    check_code(config)
    load_game(config.game).check(config, is_local=cluster.address is None)
    folder = out.expanduser().absolute() if out else new_folder(Path("runs").absolute())
    with lock_run_dir(folder):
        check_free(folder)
        run = Run(folder, config, list(merge(sources)))
        write_config(run)
        try:
            return folder, _launch(run, cluster, on_progress, on_round, is_stamped=not out)
        finally:
            has_begun = EventLog(folder).path.exists()
            if not has_begun:  # so that the same command can be given again
                (folder / CONFIG).unlink(missing_ok=True)


def resume(
    folder: Path,
    changes: list[Source],
    cluster: ClusterOptions,
    on_progress: OnProgress = lambda now: None,
    on_round: OnRound | None = None,
) -> tuple[Path, Summary]:
    folder = folder.expanduser().absolute()
    if not (folder / CONFIG).is_file():
        raise InputError(f"{folder}: it is not a run folder: it has no {CONFIG}")
    starting_model.cache_clear()
    with lock_run_dir(folder):
        run = resumed_run(folder, changes)
        if not run.is_finished:
            check_code(run.config)
            return folder, _launch(
                run, cluster, on_progress, on_round, EventLog(folder).has_stamp()
            )
        log.info("This run has spent its budget. A larger --minutes or --games extends it.")
        with SyncProcess(folder) as mlflow_sync:
            mlflow_sync.follow(folder)
        return folder, tracked_summary(folder)


def _launch(
    run: Run,
    cluster: ClusterOptions,
    on_progress: OnProgress,
    on_round: OnRound | None,
    is_stamped: bool,
) -> Summary:
    stop = threading.Event()
    if cluster.address is None:
        run = replace(run, most_cores=usable_cores())
    try:
        with cluster_ready(run.folder, run.config, cluster, stop) as (mlflow_sync, compiling):
            from tdleaf.cluster.pool import RayActorPool

            setup = Setup.of(cluster.working_folder, run.config.game)
            with RayActorPool(Worker, setup, cluster.max_actors) as pool:
                compiling.result()
                pool.wait_until_ready()
                actors = f"{pool.live_actors} actor{'s' * (pool.live_actors != 1)}"
                log.info("Training with %s into %s", actors, run.folder)
                with stopping_on_signals(stop):
                    run_training(
                        run,
                        pool,
                        mlflow_sync.follow,
                        stop,
                        on_progress,
                        on_round,
                        is_stamped=is_stamped,
                    )
    finally:
        summary = tracked_summary(run.folder) if (run.folder / SUMMARY).exists() else {}
    return summary


@contextmanager
def cluster_ready(
    folder: Path, config: Config, cluster: ClusterOptions, stop: threading.Event
) -> Iterator[tuple[SyncProcess, Future[None]]]:
    """MLflow, Ray and the compiler are all slow to start, so they start together.

    Gives the compiler's work as a future, so that the actors can start beside it too.
    """
    if is_embedded_here():
        refuse_job_scratch(Path("mlflow.db"), "Set MLFLOW_TRACKING_URI")
    with SyncProcess(folder, is_hurried=stop.is_set) as mlflow_sync:
        from tdleaf.cluster.connection import connected
        from tdleaf.training.start import warm_up

        compiling = in_background(warm_up, config)
        log.info("%s", f"Joining Ray at {cluster.address}" if cluster.address else "Starting Ray")
        with connected(cluster.address, cluster.local_cpus):
            yield mlflow_sync, compiling


def run_training(
    run: Run,
    pool: ActorPool,
    follow: Callable[[Path], None],
    stop: threading.Event,
    on_progress: OnProgress,
    on_round: OnRound | None = None,
    parent: Path | None = None,
    is_stamped: bool = False,
) -> str:
    """Train, and tell the tracker truly how that ended.

    `parent` is the folder of a sweep. `is_stamped` says that the run's own is named by the time.
    """
    from tdleaf.training.loop import TrainingLoop

    run = run.planned_for(pool.expected_actors)
    folder, tracking = run.folder, run.config.tracking
    events, settings = EventLog(folder), public_settings(settings_of(run.config))
    _keep_copies(plugins := check_code(run.config), folder)
    write_config(run)
    write_text(folder / _PUBLIC_CONFIG, to_toml(settings))
    stamp = folder.name if is_stamped else None
    name = tracking.name or (name_by_settings(settings, run.given) if stamp else folder.name)
    events.start(tracking.experiment, name, settings, parent, stamp)
    follow(folder)

    def end(status: str, reason: str = "", better_snapshot: str | None = None) -> None:
        names = {FILE_NAME: FILE_NAME, _PUBLIC_CONFIG: CONFIG} | untouched_reports(folder)
        events.end(status, names, reason=reason, better_snapshot=better_snapshot, upload_as=names)

    try:
        with load_game(run.config.game).blamed():
            status = TrainingLoop(run, pool, stop, on_progress, on_round).run()
    except BaseException as error:
        reason = reason_for(error)
        for opponent in run.config.sparring.opponents:
            reason = reason.replace(opponent, public_opponent(opponent))
        for plugin in plugins:
            reason = reason.replace(plugin.path, Path(plugin.path).name)
        # A full disk must not hide the first error.
        with suppress(OSError, InputError):
            mark_failed(folder, reason)
        with suppress(OSError):
            end("failed", reason)
        raise
    end(status, better_snapshot=read_summary(folder).get("better_snapshot"))
    return status


def write_config(run: Run) -> None:
    write_text(run.folder / CONFIG, to_toml(settings_of(run.config)))


def _keep_copies(plugins: list[Plugin], folder: Path) -> None:
    """So that the run can go on, and its models can play, after the user has edited a file."""
    for plugin in plugins:
        if not plugin.given:
            (folder / PLUGINS / plugin.digest).mkdir(parents=True, exist_ok=True)
            write_text(folder / PLUGINS / plugin.digest / plugin.name, plugin.source)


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
