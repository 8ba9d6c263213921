"""Keeping one MLflow run equal to one folder's log of events."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, RunTag, ViewType

from tracking.client import client_for, experiment_id
from tracking.events import Event, EventLog, Receipt, read_receipt, write_receipt
from tracking.store import store_uri, without_password

_STATUSES = {"finished": "FINISHED", "stopped": "KILLED", "failed": "FAILED"}
_EVENTS_AT_ONCE = 40  # so that a delivery that fails has little to repeat


class Mirror:
    def __init__(self, folder: Path) -> None:
        self._folder, self._log = folder, EventLog(folder)
        earlier = read_receipt(folder)
        self._uri = store_uri(earlier.uri)
        self._client = client_for(self._uri)
        self._run_id = self._find_or_create_run(next(self._log.read())[0])
        receipt = earlier if earlier.run_id == self._run_id else Receipt(run_id=self._run_id)
        receipt.uri, receipt.problem = without_password(self._uri), ""
        write_receipt(folder, receipt)
        self._client.update_run(self._run_id, receipt.status)

    def catch_up(self, is_last: bool) -> None:
        """`is_last` says that the writer is gone, so a run that has not ended was killed."""
        receipt = read_receipt(self._folder)
        for kind, events in itertools.groupby(self._log.read(receipt.offset), _kind_of):
            if kind == "metrics":
                self._send_metrics(events, receipt)
                continue
            for event, end in events:
                receipt.status = self._start(event) if kind == "start" else self._end(event)
                self._confirm(receipt, end)
        if is_last and receipt.status == "RUNNING":
            self._client.set_terminated(self._run_id, "KILLED")

    def _send_metrics(self, events: Iterator[tuple[Event, int]], receipt: Receipt) -> None:
        while batch := list(itertools.islice(events, _EVENTS_AT_ONCE)):
            metrics = [
                Metric(key, value, int(1000 * event["time"]), event["games"])
                for event, _ in batch
                for key, value in event["values"].items()
            ]
            self._client.log_batch(self._run_id, metrics=metrics)
            self._confirm(receipt, batch[-1][1])

    def _confirm(self, receipt: Receipt, offset: int) -> None:
        receipt.offset = offset
        write_receipt(self._folder, receipt)

    def _find_or_create_run(self, first: Event) -> str:
        """Found by a tag, so that no crash or change of address can make a second run."""
        experiment = experiment_id(self._uri, first["experiment"])
        uid = int(first["uid"], 16)
        for run in self._client.search_runs(
            [experiment], f"tags.`tdleaf.uid` = '{uid:x}'", ViewType.ALL
        ):
            if run.info.lifecycle_stage == "deleted":
                self._client.restore_run(run.info.run_id)
            return run.info.run_id
        tags = {"tdleaf.uid": f"{uid:x}", "mlflow.source.name": "tdleaf"}
        parent = first["parent"] and read_receipt(self._folder / first["parent"]).run_id
        tags |= {"mlflow.parentRunId": parent} if parent else {}
        return self._client.create_run(
            experiment, int(1000 * first["time"]), tags, first["name"]
        ).info.run_id

    def _start(self, event: Event) -> str:
        """A parameter cannot change in MLflow, so a resume's changes become tags."""
        logged = self._client.get_run(self._run_id).data
        settings = {key: _as_text(value) for key, value in event["settings"].items()}
        params = [Param(key, text) for key, text in settings.items() if key not in logged.params]
        changes = [
            RunTag(f"changed.{key}", text)
            for key, text in settings.items()
            if logged.params.get(key, text) != text or f"changed.{key}" in logged.tags
        ]
        self._client.log_batch(self._run_id, params=params, tags=changes)
        self._client.update_run(self._run_id, "RUNNING")
        return "RUNNING"

    def _end(self, event: Event) -> str:
        status = _STATUSES[event["status"]]
        self._client.set_terminated(self._run_id, status, int(1000 * event["time"]))
        if reason := event.get("reason"):
            self._client.set_tag(self._run_id, "tdleaf.reason", reason[:1000])
        for name in event["artifacts"]:
            path = self._folder / Path(name).name
            if path.is_file():
                with tempfile.TemporaryDirectory() as scratch:
                    shown = Path(event.get("upload_as", {}).get(name, name)).name
                    self._client.log_artifact(self._run_id, shutil.copy(path, Path(scratch, shown)))
        return status


def _kind_of(read: tuple[Event, int]) -> str:
    return read[0]["event"]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
