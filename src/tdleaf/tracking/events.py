"""A run's log of events. Training only ever appends to it, so tracking cannot hold training up."""

import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from tdleaf.system.provenance import provenance
from tdleaf.tracking.copies import is_copy
from tdleaf.tracking.redaction import redact, without_secrets_within

Event: TypeAlias = dict[str, Any]


class EventLog:
    def __init__(self, folder: Path) -> None:
        self._folder, self.path = folder, folder / "events.jsonl"
        self._has_written = False

    def start(
        self,
        experiment: str,
        name: str,
        settings: Mapping[str, Any],
        parent: Path | None = None,
        stamp: str | None = None,
    ) -> None:
        """Once for a new run, and again for each resume.

        `stamp` is the folder's name, if tdleaf chose it and not the user.
        """
        parent_folder = parent and os.path.relpath(parent, self._folder)
        self._add(
            "start",
            version=1,
            uid=uuid.uuid4().hex,
            experiment=experiment,
            name=name,
            settings={key: without_secrets_within(value) for key, value in settings.items()},
            parent=parent_folder,
            stamp=stamp,
            provenance=provenance(),
        )

    def has_stamp(self) -> bool:
        """Whether the folder still has the name that tdleaf chose for it."""
        events = self.read() if self.path.exists() else ()
        return any(event.get("stamp") == self._folder.name for event, _ in events)

    def metrics(self, games: int, values: Mapping[str, float]) -> None:
        self._add(
            "metrics", games=games, values={key: float(value) for key, value in values.items()}
        )

    def standing(
        self, rated_at: float, place: int, cell_elo: str = "", description: str = ""
    ) -> None:
        """A run's row among its sweep's, from 0 at the top. They all give the same `rated_at`."""
        self._add(
            "standing",
            rated_at=int(1000 * rated_at),
            place=place,
            cell_elo=cell_elo,
            description=without_secrets_within(description),
        )

    def end(
        self,
        status: str,
        artifacts: Iterable[str] = (),
        *,
        reason: str = "",
        better_snapshot: str | None = None,
        upload_as: Mapping[str, str] | None = None,
    ) -> None:
        """`status` is finished, stopped or failed, and `reason` says why it did not finish.

        `artifacts` are names in the folder. `upload_as` gives any of them another name in MLflow.
        """
        self._add(
            "end",
            status=status,
            reason=redact(reason),
            better_snapshot=better_snapshot,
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
        event = {"event": kind, "time": time.time(), **fields}
        if not self._has_written:
            event |= self._whereabouts()
        with self.path.open("ab+") as file:
            is_torn = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            file.write((b"\n" if is_torn else b"") + json.dumps(event).encode() + b"\n")
        self._has_written = True

    def _whereabouts(self) -> Event:
        """The first event written in a new place names it, and in a copy it forks the run."""
        here = self._folder.resolve()
        events = [event for event, _ in self.read()] if self.path.exists() else []
        before = next((Path(event["folder"]) for event in events[::-1] if "folder" in event), None)
        if before == here:
            return {}
        if events and is_copy(here / self.path.name, before):
            return {"folder": str(here), "fork": uuid.uuid4().hex}
        return {"folder": str(here)}


def milliseconds(event: Event) -> int:
    """Its time, as MLflow counts it."""
    return int(1000 * event["time"])
