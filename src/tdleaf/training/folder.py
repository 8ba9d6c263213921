"""A run's folder, which one command at a time may write."""

import datetime
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tdleaf.cluster.options import is_ray_job
from tdleaf.config.sources import read_file
from tdleaf.errors import InputError
from tdleaf.models.file import FILE_NAME
from tdleaf.storage.files import write_text
from tdleaf.tracking.cursor import read_cursor

CONFIG = "config.toml"
SUMMARY = "summary.json"
CHECKPOINTS = "checkpoints"
SNAPSHOTS = "snapshots"
PLUGINS = "plugins"
BOOK = f"{CHECKPOINTS}/openings.epd"
KEPT_GAMES = {"parquet": "games", "pgn": "pgn"}  # the folder for each format
_RUN_FILES = (CONFIG, FILE_NAME, SUMMARY, CHECKPOINTS, SNAPSHOTS)
_TRACKING_FILES = ("events.jsonl", "tracking.json")


def new_folder(parent: Path) -> Path:
    """Named by the time. Making it is what claims the name."""
    stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        folder = parent / (stamp if number == 1 else f"{stamp}-{number}")
        try:
            folder.mkdir(parents=True)
            break
        except OSError as error:
            if not folder.is_dir():
                raise InputError(f"{folder}: {error.strerror}") from None
    return folder


@contextmanager
def lock_run_dir(folder: Path) -> Iterator[None]:
    refuse_job_scratch(folder, "Give --out a lasting folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another tdleaf command is writing this folder") from None
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    with lock:
        yield


def refuse_job_scratch(path: Path, remedy: str) -> None:
    """`ray job submit --working-dir` runs in a copy that Ray deletes afterwards."""
    if is_ray_job() and "runtime_resources" in path.absolute().parts:
        raise InputError(f"{path}: Ray deletes a job's working folder. {remedy}.")


def holds_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in _RUN_FILES)


def check_free(folder: Path) -> None:
    """For a new run or sweep: nothing that it writes may be there."""
    kept = [
        path
        for suffix, name in KEPT_GAMES.items()
        for path in numbered_files(folder / name, suffix)
    ]
    for name in (*_RUN_FILES, *_TRACKING_FILES, *(str(path.relative_to(folder)) for path in kept)):
        if not (folder / name).exists():
            continue
        if (folder / CONFIG).is_file() and not read_file(folder / CONFIG).is_typed:
            raise InputError(
                f"{folder}: it holds a run already. Use `tdleaf resume`, or another --out."
            )
        raise InputError(f"{folder}: tdleaf would write over its {name}. Give another --out.")


def numbered_file(folder: Path, games: int, suffix: str = "safetensors") -> Path:
    """A checkpoint, a snapshot or some games."""
    return folder / f"{games:012}.{suffix}"


def numbered_files(folder: Path, suffix: str = "safetensors") -> list[Path]:
    """Oldest first. A copy that the user has named is not among them."""
    return sorted(folder.glob("[0-9]" * 12 + f".{suffix}"))


def read_summary(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / SUMMARY).read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(
            f"{folder / SUMMARY}: it is damaged ({error}). Delete it and resume."
        ) from None


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    summary["mlflow_run_id"] = read_cursor(folder).run_id
    write_text(folder / SUMMARY, json.dumps(summary, indent=2) + "\n")


def mark_failed(folder: Path, reason: str) -> None:
    """In place and within the file's one block, since the cause may be a full disk."""
    summary = read_summary(folder) | {"status": "failed", "error": reason[:300]}
    with (folder / SUMMARY).open("r+", encoding="utf-8") as file:
        file.write(json.dumps(summary, indent=2) + "\n")
        file.truncate()
