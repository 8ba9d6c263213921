"""The process that carries events to MLflow, as training sees it."""

import json
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from tracking.events import EventLog, read_receipt
from tracking.store import ENVIRONMENT

_PATIENCE = 60  # seconds to wait for the last events; a new store takes a while to make
_HURRIED_PATIENCE = 4

log = logging.getLogger("tdleaf")


class Courier:
    """A process of its own, so that a slow or dead server costs training nothing.

    It outlives a driver that is killed, for long enough to tell MLflow so.
    """

    def __init__(self, first: Path, is_hurried: Callable[[], bool] = lambda: False) -> None:
        """The store of the folder `first` is opened at once, since a new one is slow to make."""
        self._first, self._is_hurried = first, is_hurried
        self._folders: list[Path] = []

    def __enter__(self) -> Self:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tracking.delivery", self._first],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"MLFLOW_HTTP_REQUEST_TIMEOUT": "10", **os.environ, **ENVIRONMENT},
            bufsize=0,
            start_new_session=True,  # out of Ctrl-C's reach
        )
        assert self._process.stdin
        self._pipe = self._process.stdin
        return self

    def follow(self, folder: Path) -> None:
        self._folders.append(folder)
        with suppress(BrokenPipeError):
            self._pipe.write(json.dumps(str(folder)).encode() + b"\n")

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        started = time.monotonic()
        try:
            while self._folders and self._process.poll() is None:
                if time.monotonic() - started > (
                    _HURRIED_PATIENCE if self._is_hurried() else _PATIENCE
                ):
                    break
                time.sleep(0.05)
        finally:
            self._process.kill()
            self._process.wait()
        for folder in self._folders:
            receipt = read_receipt(folder)
            if next(EventLog(folder).read(receipt.offset), None):
                log.warning(
                    "MLflow does not have all of this yet (%s). Nothing is lost: the next "
                    "`tdleaf resume` of %s sends the rest.",
                    receipt.problem or "it was slow",
                    folder,
                )
                break
