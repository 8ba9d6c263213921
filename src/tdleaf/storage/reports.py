"""Sample games, tables and pictures. Their names are common, so a user's file may be in the way."""

import hashlib
import itertools
import json
import logging
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tdleaf.storage.files import replacing, write_text

_DIGESTS = ".reports.json"  # by file name: the report's usual name, and the SHA-256 as written

log = logging.getLogger("tdleaf")


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """An empty folder to write into. Its files then replace only those that we wrote before."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        ours = untouched_reports(folder)
        for report in sorted(Path(scratch).iterdir()):
            contents = report.read_bytes()
            path = next(
                path
                for path in _names_for(folder / report.name)
                if path.name in ours or not path.exists() or _holds(path, _digest(contents))
            )
            if path.name != report.name:
                log.info("%s is not as tdleaf left it, so the new one is %s", report.name, path)
            with replacing(path) as partial:
                partial.write_bytes(contents)
            ours = {name: usual for name, usual in ours.items() if usual != report.name}
            ours[path.name] = report.name
    digests = {name: [usual, _digest((folder / name).read_bytes())] for name, usual in ours.items()}
    write_text(folder / _DIGESTS, json.dumps(digests))


def untouched_reports(folder: Path) -> dict[str, str]:
    """The usual name of each file that is still as we wrote it."""
    try:
        digests = json.loads((folder / _DIGESTS).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return {name: usual for name, (usual, sha) in digests.items() if _holds(folder / name, sha)}


def is_our_picture(path: Path, pixels: tuple[int, int]) -> bool:
    """By its size and its maker, which an editor would change."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(100)
    return b"IHDR" + struct.pack(">II", *pixels) in head and b"Matplotlib" in head


def _names_for(path: Path) -> Iterator[Path]:
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def _holds(path: Path, digest: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()
