"""One folder, as the sync process follows it: what is due, and what went wrong."""

from concurrent.futures import Executor, Future
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from tdleaf.tracking.cursor import read_cursor, write_cursor
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.redaction import describe
from tdleaf.tracking.sync import sync, upload


class Follower:
    """Uploads run on `uploader`, since an artifact store can fail or hang while metrics work."""

    def __init__(self, folder: Path, uploader: Executor) -> None:
        self._folder, self._uploader = folder, uploader
        # The sync process of a driver that was killed may still be at work.
        self._lock = FileLock(folder / ".tracking.lock")
        self._synced_size: int | None = None
        self._upload: Future[None] | None = None

    def catch_up(self, is_last: bool) -> None:
        log = EventLog(self._folder).path
        with suppress(OSError):  # the folder is gone, or its disk is full
            size = log.stat().st_size
            is_killed = is_last and read_cursor(self._folder).status == "RUNNING"
            if size != self._synced_size or is_killed:
                self._synced_size = size if self._sync(is_last) else None

    def start_upload(self) -> None:
        is_idle = self._upload is None or self._upload.done()
        if is_idle and self._synced_size and read_cursor(self._folder).uploads:
            self._upload = self._uploader.submit(self._upload_all)

    def wait_for_upload(self) -> None:
        if self._upload:
            self._upload.exception()

    def _sync(self, is_last: bool) -> bool:
        with self._lock:
            try:
                sync(self._folder, is_last)
            except Exception as error:  # whatever the store's trouble, the next round tries again
                cursor = read_cursor(self._folder)
                cursor.problem = describe(error)
                write_cursor(self._folder, cursor)
                return False
        return True

    def _upload_all(self) -> None:
        before = read_cursor(self._folder)
        failures = upload(self._folder, before)
        with self._lock:
            cursor = read_cursor(self._folder)
            since = EventLog(self._folder).read(before.offset)
            if any(event["event"] == "end" for event, _ in since):
                return  # the files have changed meanwhile, so they go again
            cursor.uploads = {name: before.uploads[name] for name in failures}
            cursor.problem = next(iter(failures.values()), "")
            write_cursor(self._folder, cursor)
