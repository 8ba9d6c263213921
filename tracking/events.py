"""A run's log of events. Training only ever appends to it, so tracking cannot hold training up."""

import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import BaseModel, ValidationError

from engine.files import write_text
from tracking.store import without_password

Event: TypeAlias = dict[str, Any]

_RECEIPT = "tracking.json"


class EventLog:
    def __init__(self, folder: Path) -> None:
        self._folder, self.path = folder, folder / "events.jsonl"

    def start(
        self, experiment: str, name: str, settings: Mapping[str, Any], parent: Path | None = None
    ) -> None:
        """Once for a new run, and again for each resume."""
        if self.path.exists():
            self._append("")  # ends a line that a crash cut off
        parent_folder = parent and os.path.relpath(parent, self._folder)
        self._add(
            "start",
            version=1,
            uid=uuid.uuid4().hex,
            experiment=experiment,
            name=name,
            settings=settings,
            parent=parent_folder,
        )

    def metrics(self, games: int, values: Mapping[str, float]) -> None:
        self._add(
            "metrics", games=games, values={key: float(value) for key, value in values.items()}
        )

    def end(
        self,
        status: str,
        artifacts: Iterable[str] = (),
        *,
        reason: str = "",
        upload_as: Mapping[str, str] | None = None,
    ) -> None:
        """`status` is finished, stopped or failed, and `reason` says why it did not finish.

        `artifacts` are names in the folder. `upload_as` gives any of them another name in MLflow.
        """
        self._add(
            "end",
            status=status,
            reason=without_password(reason),
            artifacts=[name for name in artifacts if (self._folder / name).exists()],
            upload_as=dict(upload_as or {}),
        )

    def read(self, offset: int = 0) -> Iterator[tuple[Event, int]]:
        """Each whole event from a byte offset on, with the offset that follows it."""
        with self.path.open("rb") as file:
            file.seek(offset)
            for line in file:
                offset += len(line)
                if line.endswith(b"}\n"):
                    try:
                        yield json.loads(line), offset
                    except ValueError:
                        continue

    def _add(self, kind: str, **fields: Any) -> None:
        self._append(json.dumps({"event": kind, "time": time.time(), **fields}))

    def _append(self, line: str) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(line + "\n")


class Receipt(BaseModel):
    """How much of a log MLflow has."""

    version: int = 1
    uri: str | None = None  # without any password
    run_id: str | None = None
    offset: int = 0
    status: str = "RUNNING"
    problem: str = ""  # why the last delivery failed, if it did


def read_receipt(folder: Path) -> Receipt:
    try:
        return Receipt.model_validate_json((folder / _RECEIPT).read_bytes())
    except (FileNotFoundError, ValidationError):
        return Receipt()


def write_receipt(folder: Path, receipt: Receipt) -> None:
    write_text(folder / _RECEIPT, receipt.model_dump_json(indent=2) + "\n")
