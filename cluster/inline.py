"""Training in one thread, without Ray or MLflow: the baseline of `tdleaf bench`."""

import threading
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import Any

from cluster.config import build_config
from cluster.folder import read_summary
from cluster.layers import Layer, merge
from cluster.run import Run
from cluster.start import warm_up
from cluster.training import Training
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
    run = Run(folder, build_config(layers), list(merge(layers)))
    folder.mkdir()
    warm_up(run.config)
    worker = Worker()
    worker.prepare(".")
    with closing(worker):
        Training(run, InlineActor(worker), threading.Event(), lambda progress: None).run()
    return read_summary(folder)
