"""The courier's process: it follows the folders named on its input, until that input closes."""

import contextlib
import json
import sys
import threading
from pathlib import Path

from filelock import FileLock

from tracking.client import client_for
from tracking.events import read_receipt, write_receipt
from tracking.mirror import Mirror
from tracking.store import store_uri, without_password

_PAUSE_SECONDS = 4


def main() -> None:
    folders: list[Path] = []
    news, closed = threading.Event(), threading.Event()

    def listen() -> None:
        for line in sys.stdin:
            folders.append(Path(json.loads(line)))
            news.set()
        closed.set()
        news.set()

    threading.Thread(target=listen, daemon=True).start()
    with contextlib.suppress(Exception):  # the first delivery will meet it again, and report it
        client_for(store_uri(read_receipt(Path(sys.argv[1])).uri))
    mirrors: dict[Path, Mirror] = {}
    while True:
        news.wait(_PAUSE_SECONDS)
        news.clear()
        is_last = closed.is_set()
        for folder in list(folders):
            if not _deliver(folder, mirrors, is_last):
                break  # they share a store, and children need their parent's run
        if is_last:
            return


def _deliver(folder: Path, mirrors: dict[Path, Mirror], is_last: bool) -> bool:
    # The courier of a driver that was killed may still be at work.
    with FileLock(folder / ".tracking.lock"):
        try:
            if folder not in mirrors:
                mirrors[folder] = Mirror(folder)
            mirrors[folder].catch_up(is_last)
        except Exception as error:  # whatever the store's trouble is, the next round tries again
            mirrors.pop(folder, None)
            problem = without_password(f"{type(error).__name__}: {error}")[:200]
            write_receipt(folder, read_receipt(folder).model_copy(update={"problem": problem}))
            return False
    return True


if __name__ == "__main__":
    main()
