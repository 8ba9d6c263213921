"""Making one MLflow run agree with one folder's events. Any step of it can be repeated safely."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag

from tdleaf.tracking.client import client_for
from tdleaf.tracking.cursor import Cursor, read_cursor, write_cursor
from tdleaf.tracking.events import Event, milliseconds
from tdleaf.tracking.redaction import describe, without_secrets
from tdleaf.tracking.runs import STARTS, RunFinder
from tdleaf.tracking.store import earlier_store, store_uri

_STATUSES = {"finished": "FINISHED", "stopped": "KILLED", "failed": "FAILED"}
_REASON = "tdleaf.reason"
_MOST_REASON_LENGTH = 1000


def uri_of(folder: Path) -> str:
    return store_uri(earlier_store(folder))


def sync(folder: Path, is_last: bool) -> None:
    """All but the uploads. `is_last` says that a run which has not ended never will."""
    uri, cursor = uri_of(folder), read_cursor(folder)
    client, finder = client_for(uri), RunFinder(folder, uri)
    run = finder.find_or_create()
    if run is None:
        cursor.uploads = {}
    else:
        if (cursor.uri, cursor.run_id) != (without_secrets(uri), run.info.run_id):
            cursor = Cursor(uri=uri, run_id=run.info.run_id, offset=finder.first_offset(run))
            cursor.store_created = finder.store_created()
            write_cursor(folder, cursor)
        cursor.store_created = cursor.store_created or finder.store_created()
        _send(client, run, finder, cursor, is_last)
    cursor.offset = finder.events[-1]["offset"] if finder.events else 0
    cursor.is_deleted = finder.is_deleted
    cursor.problem = cursor.problem if cursor.uploads else ""
    write_cursor(folder, cursor)


def upload(folder: Path, cursor: Cursor) -> dict[str, str]:
    """Returns the cause of each upload that failed, by the file's name."""
    failures = {}
    for name, shown in cursor.uploads.items():
        path = folder / Path(name).name
        if not (path.is_file() and cursor.run_id):
            continue
        try:
            with tempfile.TemporaryDirectory() as scratch:
                copy = shutil.copy(path, Path(scratch, Path(shown).name))
                client_for(uri_of(folder)).log_artifact(cursor.run_id, str(copy))
        except Exception as error:  # each kind of artifact store has its own
            failures[name] = describe(error)
    return failures


def _send(client: MlflowClient, run: Run, finder: RunFinder, cursor: Cursor, is_last: bool) -> None:
    run_id = run.info.run_id
    latest = next(event for event in reversed(finder.events) if event["event"] != "metrics")
    cursor.status = _STATUSES[latest["status"]] if latest["event"] == "end" else "RUNNING"
    status = "KILLED" if is_last and cursor.status == "RUNNING" else cursor.status
    # A run that is being killed may have no time for more than its status.
    is_status_first = status in ("RUNNING", "KILLED")
    if is_status_first:
        _set_status(client, run, status, latest)
    params, tags = _settings(run, finder.own_starts(run))
    tags[STARTS] = finder.starts_tag()
    if reason := latest.get("reason"):
        tags[_REASON] = reason[:_MOST_REASON_LENGTH]
    elif _REASON in run.data.tags:
        client.delete_tag(run_id, _REASON)
    changed = [RunTag(key, text) for key, text in tags.items() if run.data.tags.get(key) != text]
    unsent = [event for event in finder.events if event["offset"] > cursor.offset]
    client.log_batch(run_id, list(_new_points(client, run, unsent)), params, changed)
    if not is_status_first:
        _set_status(client, run, status, latest)
    for event in unsent:
        names = event.get("upload_as", {})
        cursor.uploads |= {name: names.get(name, name) for name in event.get("artifacts", ())}


def _set_status(client: MlflowClient, run: Run, status: str, latest: Event) -> None:
    ended = milliseconds(latest) if latest["event"] == "end" else None
    if run.info.status == status and ended in (None, run.info.end_time):
        return
    if status == "RUNNING":
        client.update_run(run.info.run_id, status)
    else:
        client.set_terminated(run.info.run_id, status, ended)


def _settings(run: Run, starts: list[Event]) -> tuple[list[Param], dict[str, str]]:
    """A parameter cannot change in MLflow, so a resume's changes become tags."""
    params, tags = dict(run.data.params), {}
    for start in starts:
        for key, value in start["settings"].items():
            text = _as_text(value)
            if params.setdefault(key, text) != text or f"changed.{key}" in tags:
                tags[f"changed.{key}"] = text
    return [Param(key, text) for key, text in params.items() if key not in run.data.params], tags


def _new_points(client: MlflowClient, run: Run, events: list[Event]) -> Iterator[Metric]:
    """MLflow cannot replace a point, so the first at each step stands. The store says which."""
    highest = {metric.key: metric.step for metric in run.data.to_proto().metrics}
    fetched, taken = set[str](), set[tuple[str, int]]()
    for event in events:
        for key, value in event.get("values", {}).items():
            step = event["games"]
            if step <= highest.get(key, -1) and key not in fetched:
                history = client.get_metric_history(run.info.run_id, key)
                taken |= {(key, point.step) for point in history}
                fetched.add(key)
            if (key, step) not in taken:
                taken.add((key, step))
                yield Metric(key, value, milliseconds(event), step)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
