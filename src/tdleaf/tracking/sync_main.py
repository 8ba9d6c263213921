"""The sync process: it follows the folders named on its input, until that input closes."""

import json
import math
import queue
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_PAUSE_SECONDS = 4
_PAUSE_AFTER_SIGTERM = 0.2
_SECONDS_AFTER_SIGTERM = 10
_UPLOADS_AT_ONCE = 4


class _Inbox:
    """What the driver and the system have said so far."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self.is_closed, self.deadline = False, math.inf
        self._news = queue.SimpleQueue[None]()  # unlike an Event, it is safe in a signal handler
        signal.signal(signal.SIGTERM, self._on_sigterm)
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_terminated(self) -> bool:
        return self.deadline < math.inf

    def wait(self) -> None:
        with suppress(queue.Empty):
            self._news.get(timeout=_PAUSE_AFTER_SIGTERM if self.is_terminated else _PAUSE_SECONDS)
            while True:
                self._news.get_nowait()

    def _listen(self) -> None:
        for line in sys.stdin:
            self.folders.append(Path(json.loads(line)))
            self._news.put(None)
        self.is_closed = True
        self._news.put(None)

    def _on_sigterm(self, *_: object) -> None:
        """`ray job stop` sends it to the driver too, and SIGKILL soon: the runs are marked now."""
        self.deadline = min(self.deadline, time.monotonic() + _SECONDS_AFTER_SIGTERM)
        self._news.put(None)


def main() -> None:
    inbox = _Inbox()
    # MLflow takes seconds to import, and SIGTERM may come meanwhile.
    from tdleaf.tracking.client import client_for
    from tdleaf.tracking.follower import Follower
    from tdleaf.tracking.sync import uri_of

    with suppress(Exception):  # the first sync will meet it again, and report it
        client_for(uri_of(Path(sys.argv[1])))
    uploader = ThreadPoolExecutor(_UPLOADS_AT_ONCE)
    followers: list[Follower] = []
    is_closed = False
    while not is_closed:
        inbox.wait()
        is_closed = inbox.is_closed
        followers += [Follower(folder, uploader) for folder in inbox.folders[len(followers) :]]
        for follower in followers:
            follower.catch_up(is_closed or inbox.is_terminated)
            follower.start_upload()
        if time.monotonic() > inbox.deadline and not is_closed:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)
    for follower in followers:  # an upload that began earlier may have failed, or be stale
        follower.wait_for_upload()
        follower.start_upload()


if __name__ == "__main__":
    main()
