"""Training in one thread, without Ray or MLflow: the baseline of `tdleaf bench`."""

import threading
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import Any

from tdleaf.actors.worker import Setup, Worker
from tdleaf.config.build import build_config
from tdleaf.config.sources import Source, merge
from tdleaf.training.folder import read_summary
from tdleaf.training.launch import OnProgress, run_training
from tdleaf.training.run import Run
from tdleaf.training.start import warm_up
from tdleaf.training.state import OnRound


class InlineActor:
    live_actors, expected_actors, busy_seconds, repeated_jobs = 1, 1, 0.0, 0

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def broadcast(self, weights: Any) -> Any:
        return weights

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        done = Future[Any]()
        done.set_result(getattr(self._worker, method)(*arguments))
        return done


def train_inline(
    sources: list[Source], folder: Path, on_round: OnRound | None = None
) -> dict[str, Any]:
    folder.mkdir()
    return run_inline(Run(folder, build_config(sources), list(merge(sources))), on_round=on_round)


def run_inline(
    run: Run,
    stop: threading.Event | None = None,
    on_progress: OnProgress = lambda now: None,
    on_round: OnRound | None = None,
) -> dict[str, Any]:
    warm_up(run.config)
    worker = Worker()
    worker.prepare(Setup.of(".", run.config.game))
    with closing(worker):
        run_training(
            run,
            InlineActor(worker),
            lambda folder: None,
            stop or threading.Event(),
            on_progress,
            on_round,
        )
    return read_summary(run.folder)
