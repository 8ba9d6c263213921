"""A run's folder, which one command at a time may write."""

import datetime
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cluster.site import is_ray_job
from engine.errors import InputError
from engine.files import write_text
from engine.model_file import FILE_NAME
from tracking.events import read_receipt

CONFIG = "config.toml"
SUMMARY = "summary.json"
CHECKPOINTS = "checkpoints"
SNAPSHOTS = "snapshots"
GAMES = "games.pgn"
PICTURE = "piece_squares.png"
ARTIFACTS = (FILE_NAME, CONFIG, GAMES, PICTURE)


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
def holding(folder: Path) -> Iterator[None]:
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
    return any((folder / name).exists() for name in (CONFIG, FILE_NAME, SUMMARY, CHECKPOINTS))


def read_summary(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / SUMMARY).read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(
            f"{folder / SUMMARY}: it is damaged ({error}). Delete it and resume."
        ) from None


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    summary["mlflow_run_id"] = read_receipt(folder).run_id
    write_text(folder / SUMMARY, json.dumps(summary, indent=2) + "\n")
