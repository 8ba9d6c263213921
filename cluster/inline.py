"""Training in one thread, without Ray or MLflow: the baseline of `tdleaf bench`."""

import threading
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import Any

from cluster.config import build_config
from cluster.folder import read_summary
from cluster.launch import OnProgress, carry_out
from cluster.layers import Layer, merge
from cluster.run import Run
from cluster.start import warm_up
from cluster.worker import Worker
from engine.model import Model


class InlineActor:
    live_actors, busy_seconds, repeated_jobs = 1, 0.0, 0

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def broadcast(self, model: Model) -> Model:
        return model

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        done = Future[Any]()
        done.set_result(getattr(self._worker, method)(*arguments))
        return done


def train_inline(layers: list[Layer], folder: Path) -> dict[str, Any]:
    folder.mkdir()
    return run_inline(Run(folder, build_config(layers), list(merge(layers))))


def run_inline(
    run: Run, stop: threading.Event | None = None, on_progress: OnProgress = lambda now: None
) -> dict[str, Any]:
    warm_up(run.config)
    worker = Worker()
    worker.prepare(".")
    with closing(worker):
        carry_out(
            run, InlineActor(worker), lambda folder: None, stop or threading.Event(), on_progress
        )
    return read_summary(run.folder)
