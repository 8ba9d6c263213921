"""Making one MLflow run agree with one folder's events. Any step of it can be repeated safely."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag

from tdleaf.models.file import FILE_NAME
from tdleaf.tracking.client import client_for
from tdleaf.tracking.cursor import Cursor, read_cursor, write_cursor
from tdleaf.tracking.events import Event, milliseconds
from tdleaf.tracking.logged_model import log_model
from tdleaf.tracking.redaction import describe, without_secrets
from tdleaf.tracking.runs import STARTS, RunFinder
from tdleaf.tracking.setting_texts import text_of, value_of
from tdleaf.tracking.store import earlier_store, store_uri
from tdleaf.tracking.tags import description_of, tags_of

_STATUSES = {"finished": "FINISHED", "stopped": "KILLED", "failed": "FAILED"}
_DESCRIPTION = "mlflow.note.content"
# A run's own page orders its charts by the alphabet, whatever the view. These copies come first.
_HEADLINES = {name: f"_strength/{name}" for name in ("elo", "win_rate", "score")}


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
                client, copy = client_for(uri_of(folder)), Path(scratch, Path(shown).name)
                shutil.copy(path, copy)
                client.log_artifact(cursor.run_id, str(copy))
                if shown == FILE_NAME:
                    log_model(client, cursor.run_id, copy)
        except Exception as error:  # each kind of artifact store has its own
            failures[name] = describe(error)
    return failures


def _send(client: MlflowClient, run: Run, finder: RunFinder, cursor: Cursor, is_last: bool) -> None:
    run_id = run.info.run_id
    latest = next(event for event in reversed(finder.events) if event["event"] in ("start", "end"))
    cursor.status = _STATUSES[latest["status"]] if latest["event"] == "end" else "RUNNING"
    status = "KILLED" if is_last and cursor.status == "RUNNING" else cursor.status
    # A run that is being killed may have no time for more than its status.
    is_status_first = status in ("RUNNING", "KILLED")
    if is_status_first:
        _set_status(client, run, status, latest)
    starts = finder.own_starts(run)
    params, changes = _settings(run, starts)
    tags = tags_of(finder.events, is_live=status == "RUNNING") | {STARTS: finder.starts_tag()}
    tags |= {f"changed.{key}": text_of(now) for key, (_, now) in changes.items()}
    # A name or a description that the user has given in the UI stays.
    if run.info.run_name in (start["name"] for start in starts[:-1]):
        tags["mlflow.runName"] = starts[-1]["name"]
    if run.data.tags.get(_DESCRIPTION, "") in ("", cursor.description):
        tags[_DESCRIPTION] = description_of(finder.events, changes)
    for key in [key for key in run.data.tags if tags.get(key) == ""]:
        client.delete_tag(run_id, key)
    changed = [
        RunTag(key, text) for key, text in tags.items() if text and text != run.data.tags.get(key)
    ]
    unsent = [event for event in finder.events if event["offset"] > cursor.offset]
    client.log_batch(run_id, list(_new_points(client, run, unsent)), params, changed)
    cursor.description = tags.get(_DESCRIPTION, cursor.description)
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


def _settings(run: Run, starts: list[Event]) -> tuple[list[Param], dict[str, tuple[Any, Any]]]:
    """The new parameters, and since none can change, the first and last value of each that did."""
    params, changes = dict(run.data.params), dict[str, tuple[Any, Any]]()
    for start in starts:
        for key, value in start["settings"].items():
            first = params.setdefault(key, text_of(value))
            # By value too, since an older release wrote 0 as 0.0.
            if (first != text_of(value) and value_of(first) != value) or key in changes:
                changes[key] = value_of(first), value
    return [Param(key, text) for key, text in params.items() if key not in run.data.params], changes


def _new_points(client: MlflowClient, run: Run, events: list[Event]) -> Iterator[Metric]:
    """MLflow cannot replace a point, so the first at each step stands. The store says which."""
    highest = {metric.key: metric.step for metric in run.data.to_proto().metrics}
    fetched, taken = set[str](), set[tuple[str, int]]()
    for event in events:
        values = event.get("values", {})
        copies = {copy: values[key] for key, copy in _HEADLINES.items() if key in values}
        for key, value in (values | copies).items():
            step = event["games"]
            if step <= highest.get(key, -1) and key not in fetched:
                history = client.get_metric_history(run.info.run_id, key)
                taken |= {(key, point.step) for point in history}
                fetched.add(key)
            if (key, step) not in taken:
                taken.add((key, step))
                yield Metric(key, value, milliseconds(event), step)
