"""Which MLflow run a folder's events go to.

Every start and every fork in a log has a uid. A run is tagged with the uid that it began at, so
that no crash or change of address can make a second one, and with the starts that it holds.
"""

from contextlib import suppress
from pathlib import Path

from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException

from tdleaf.tracking.client import client_for, experiment_id
from tdleaf.tracking.cursor import read_cursor
from tdleaf.tracking.events import Event, EventLog, milliseconds
from tdleaf.tracking.redaction import without_secrets
from tdleaf.tracking.tags import SWEEP

STARTS = "tdleaf.starts"
_UID = "tdleaf.uid"
_COPIED_FROM = "tdleaf.copied_from"
_AFTER_DELETED = "tdleaf.after_deleted"
_MOST_STARTS = 500  # so that they fit in a tag


class RunFinder:
    def __init__(self, folder: Path, uri: str) -> None:
        self._folder, self._uri, self._client = folder, uri, client_for(uri)
        self._cursor = read_cursor(folder)
        self.events: list[Event] = [
            dict(event, offset=end) for event, end in EventLog(folder).read()
        ]
        self._starts = [event for event in self.events if event["event"] == "start"]
        marks = [event for event in self.events if "fork" in event or "uid" in event]
        fork = max((index for index, mark in enumerate(marks) if "fork" in mark), default=0)
        self._inherited, self._marks = marks[:fork], marks[fork:]
        self._known = self._cursor_run()
        self.is_deleted = False

    def find_or_create(self) -> Run | None:
        """None if the folder has nothing that a deleted run, or another folder's, did not have."""
        if not self._starts:
            return None
        run = self._find(self._marks)
        if run is None and self._is_purged():
            new = [start for start in self._starts if start["offset"] > self._cursor.offset]
            return self._after_deleted(self._cursor.run_id or "", new)
        if run is None:
            return self._create(self._marks[0], self._origin())
        held = run.data.tags.get(STARTS, "").split()
        new = self._starts_not_in(run, held)
        if run.info.lifecycle_stage == "deleted":
            return self._after_deleted(run.info.run_id, new)
        if not held or held[-1] in map(_short_uid, self._starts):
            return run
        # Another folder with the same past has gone on with the run.
        return self._create(new[0], {_COPIED_FROM: run.info.run_id}) if new else None

    def own_starts(self, run: Run) -> list[Event]:
        """Those whose settings are the run's: the one in force when it began, and the later."""
        first = self._start_at(self._beginning(run))
        return self._starts[self._starts.index(first) :]

    def first_offset(self, run: Run) -> int:
        """A copy has its past, but what the user deleted is not sent again."""
        return self._beginning(run)["offset"] - 1 if _AFTER_DELETED in run.data.tags else 0

    def starts_tag(self) -> str:
        return " ".join(map(_short_uid, self._starts[-_MOST_STARTS:]))

    def store_created(self) -> int | None:
        with suppress(MlflowException):  # not every server shows its default experiment
            return self._client.get_experiment("0").creation_time
        return None

    def _cursor_run(self) -> Run | None:
        try:
            return self._client.get_run(self._cursor.run_id) if self._cursor.run_id else None
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None

    def _find(self, marks: list[Event]) -> Run | None:
        known, cursor = self._known, self._cursor
        is_ours = known and known.data.tags.get(_UID, "") in map(_uid, marks)
        if known and is_ours and marks[-1]["offset"] <= cursor.offset:
            return known
        name = self._starts[-1]["experiment"]
        experiments = {
            experiment.experiment_id
            for experiment in (
                *self._client.search_experiments(ViewType.ALL),
                self._client.get_experiment_by_name(name),
            )
            if experiment and experiment.name.startswith(name)
        }
        experiments |= {known.info.experiment_id} if known else set()  # it may have been renamed
        for mark in reversed(marks) if experiments else ():
            condition = f"tags.`{_UID}` = '{_uid(mark)}'"
            for run in self._client.search_runs(list(experiments), condition, ViewType.ALL):
                return run
        return None

    def _is_purged(self) -> bool:
        """`mlflow gc` leaves no trace of a deleted run."""
        cursor = self._cursor
        if self._known or not cursor.store_created or cursor.offset < self._marks[0]["offset"]:
            return False
        store = (without_secrets(self._uri), self.store_created())
        return store == (cursor.uri, cursor.store_created)

    def _starts_not_in(self, run: Run, held: list[str]) -> list[Event]:
        if not held:  # an older version made the run
            ended = run.info.end_time or run.info.start_time
            return [start for start in self._starts if milliseconds(start) > ended]
        shared = (start["offset"] for start in self._starts if _short_uid(start) in held)
        last = max(shared, default=self._beginning(run)["offset"])
        return [start for start in self._starts if start["offset"] > last]

    def _after_deleted(self, run_id: str, new: list[Event]) -> Run | None:
        self.is_deleted = not new
        return self._create(new[0], {_AFTER_DELETED: run_id}) if new else None

    def _origin(self) -> dict[str, str]:
        if not self._inherited:
            return {}
        original = self._find(self._inherited)
        unsent = f"{_UID}={_uid(self._inherited[0])}"
        return {_COPIED_FROM: original.info.run_id if original else unsent}

    def _create(self, mark: Event, origin: dict[str, str]) -> Run:
        start = self._start_at(mark)
        tags = {_UID: _uid(mark), STARTS: self.starts_tag(), "mlflow.source.name": "tdleaf"}
        tags |= origin | self._sweep()
        experiment = experiment_id(self._uri, start["experiment"])
        return self._client.create_run(experiment, milliseconds(mark), tags, start["name"])

    def _sweep(self) -> dict[str, str]:
        parent = self._starts[0]["parent"]
        if not parent or not EventLog(self._folder / parent).path.exists():
            return {}
        sweep = RunFinder(self._folder / parent, self._uri).find_or_create()
        if not sweep:
            return {}
        return {"mlflow.parentRunId": sweep.info.run_id, SWEEP: sweep.info.run_name}

    def _beginning(self, run: Run) -> Event:
        return next(mark for mark in self._marks if _uid(mark) == run.data.tags[_UID])

    def _start_at(self, mark: Event) -> Event:
        earlier = [start for start in self._starts if start["offset"] <= mark["offset"]]
        return earlier[-1] if earlier else self._starts[0]


def _uid(mark: Event) -> str:
    return f"{int(mark.get('fork') or mark['uid'], 16):x}"


def _short_uid(start: Event) -> str:
    return start["uid"][:8]
