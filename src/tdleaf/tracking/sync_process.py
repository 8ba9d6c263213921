"""The process that syncs events to MLflow, as training sees it."""

import json
import logging
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from tdleaf.tracking.cursor import read_cursor
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.redaction import redact
from tdleaf.tracking.store import mlflow_environment

_PATIENCE = 60  # seconds to wait for the last events; a new store takes a while to make
_HURRIED_PATIENCE = 4
_MOST_RESTARTS = 2

log = logging.getLogger("tdleaf")


class SyncProcess:
    """A process of its own, so that a slow or dead server costs training nothing.

    It outlives a driver that is killed, for long enough to tell MLflow so.
    """

    def __init__(self, first: Path, is_hurried: Callable[[], bool] = lambda: False) -> None:
        """The store of the folder `first` is opened at once, since a new one is slow to make."""
        self._first, self._is_hurried = first, is_hurried
        self._folders: list[Path] = []
        self._lock = threading.Lock()
        self._is_closed = self._is_abandoned = False
        self._death = ""  # how the process last died, if it did

    def __enter__(self) -> Self:
        # Not a pipe, which would break when the process outlives the driver.
        self._errors = tempfile.TemporaryFile("a+", errors="replace")
        self._start()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()
        return self

    def follow(self, folder: Path) -> None:
        with self._lock:
            self._folders.append(folder)
            self._tell(folder)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            self._pipe.close()
        started = time.monotonic()
        try:
            while self._folders and self._supervisor.is_alive():
                patience = _HURRIED_PATIENCE if self._is_hurried() else _PATIENCE
                if time.monotonic() - started > patience:
                    break
                self._supervisor.join(0.05)
        finally:
            with self._lock:
                self._is_abandoned = True
                self._process.kill()
            self._process.wait()
            self._errors.close()
        self._report()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tdleaf.tracking.sync_main", self._first],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            env=mlflow_environment(),
            bufsize=0,
            start_new_session=True,  # out of Ctrl-C's reach
        )
        assert self._process.stdin
        self._pipe = self._process.stdin
        for folder in self._folders:
            self._tell(folder)
        if self._is_closed:
            self._pipe.close()

    def _tell(self, folder: Path) -> None:
        with suppress(BrokenPipeError):
            self._pipe.write(json.dumps(str(folder)).encode() + b"\n")

    def _supervise(self) -> None:
        for restarts_left in range(_MOST_RESTARTS, -1, -1):
            code = self._process.wait()
            with self._lock:
                if code == 0 or self._is_abandoned:
                    return
                self._death = f"the MLflow sync process {self._cause_of(code)}"
                outlook = "It starts again" if restarts_left else "It stays down"
                log.warning("%s. %s.", self._death, outlook)
                if restarts_left:
                    self._pipe.close()
                    self._start()

    def _cause_of(self, code: int) -> str:
        if code < 0:
            names = {number.value: number.name for number in signal.Signals}
            return f"was ended by {names.get(-code, f'signal {-code}')}"
        self._errors.seek(0)
        last_line = redact(self._errors.read()).strip().rpartition("\n")[2]
        return f"crashed: {last_line[:300] or f'exit status {code}'}"

    def _report(self) -> None:
        """Once for each cause, since a sweep's runs mostly share theirs."""
        lacking: dict[tuple[str, str], list[Path]] = {}
        for folder in self._folders:
            cursor, events = read_cursor(folder), EventLog(folder)
            is_behind = events.path.exists() and next(events.read(cursor.offset), None)
            if is_behind or cursor.uploads:
                what = "all of this" if is_behind else ", ".join(cursor.uploads.values())
                causes = filter(None, (self._death, cursor.problem))
                cause = "; ".join(causes) or "it was slow"
                lacking.setdefault((what, cause), []).append(folder)
            elif cursor.is_deleted:
                log.info("The MLflow run of %s was deleted, and stays so.", folder)
        for (what, cause), (folder, *others) in lacking.items():
            is_run = (folder / "config.toml").exists()
            log.warning(
                "MLflow does not have %s yet (%s). Nothing is lost: the next `tdleaf %s` of %s "
                "sends the rest.%s",
                what,
                cause,
                "resume" if is_run else "sweep",
                folder,
                f" The same holds for {len(others)} more of the sweep's runs." if others else "",
            )
