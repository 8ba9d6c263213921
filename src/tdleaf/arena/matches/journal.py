"""The finished pairs of a match, on disk until it ends, so that a stopped match can go on."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from tdleaf.arena.matches.results import Pair
from tdleaf.errors import InputError
from tdleaf.storage.files import write_text
from tdleaf.system.user_folders import state_folder

_VERSION = 3

log = logging.getLogger("tdleaf")


class Journal:
    def __init__(self, path: Path) -> None:
        self._path, self.pairs = path, list[Pair]()
        with suppress(FileNotFoundError, ValueError):  # a crash may have cut the last line off
            for line in path.read_text(encoding="utf-8").splitlines():
                self.pairs.append(Pair(**json.loads(line)))
        write_text(path, "".join(map(_line, self.pairs)))

    def add(self, pair: Pair) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(_line(pair))

    def discard(self) -> None:
        self._path.unlink()


@contextmanager
def open_journal(command: object, contents: object, fresh: bool) -> Iterator[Journal]:
    """The games are decided by what the user gave, and by the contents of what that names."""
    folder = state_folder() / f"matches-v{_VERSION}"
    path = folder / f"{_digest(command)}-{_digest(contents)}.jsonl"
    earlier = [file for file in folder.glob(f"{_digest(command)}-*.jsonl") if file.stat().st_size]
    if earlier and path not in earlier and not fresh:
        log.info(
            "A player, the book or tdleaf has changed since this match stopped. Starting over."
        )
    try:
        lock = FileLock(path.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise InputError("this very match is being played by another command") from None
    with lock:
        if fresh:
            path.unlink(missing_ok=True)
        yield Journal(path)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


def _line(pair: Pair) -> str:
    return json.dumps(asdict(pair) | {"pgn": ""}) + "\n"
