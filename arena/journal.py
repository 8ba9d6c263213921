"""The finished pairs of a match, on disk until it ends, so that a stopped match can go on."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from arena.results import Pair
from engine.errors import InputError
from engine.files import write_text

_VERSION = 1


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
def open_journal(identity: str, fresh: bool) -> Iterator[Journal]:
    """`identity` is everything that decides the match's games."""
    name = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:24]
    path = platformdirs.user_state_path("tdleaf") / f"matches-v{_VERSION}" / f"{name}.jsonl"
    try:
        lock = FileLock(path.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise InputError("this very match is being played by another command") from None
    with lock:
        if fresh:
            path.unlink(missing_ok=True)
        yield Journal(path)


def _line(pair: Pair) -> str:
    return json.dumps(asdict(pair) | {"pgn": ""}) + "\n"
