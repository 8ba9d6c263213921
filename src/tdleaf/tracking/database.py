"""What an embedded store needs and MLflow has no call for. Only this file knows its tables."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

ARTIFACTS = "mlartifacts"
# Without it, the UI opens the experiment on its view for language models.
EXPERIMENT_TAG = ("mlflow.experimentKind", "custom_model_development")

_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}
_LOCAL = re.compile(rf"(?P<uri>file://)?(?P<home>/.*)/(?P<rest>({ARTIFACTS}|mlruns)(/.*)?)")


def holds_run(file: Path, run_id: str) -> bool:
    with suppress(sqlite3.Error), _opened(file) as database:
        return bool(database.execute("SELECT 1 FROM runs WHERE run_uuid = ?", [run_id]).fetchall())
    return False


def free_deleted_name(file: Path, name: str) -> None:
    """MLflow renames only an active experiment, and restoring one restores all of its runs."""
    with _opened(file) as database:
        database.execute(
            "UPDATE experiments SET name = name || ' (deleted ' || experiment_id || ')' "
            "WHERE name = ? AND lifecycle_stage = 'deleted'",
            [name],
        )


def relocate_artifacts(file: Path) -> None:
    """MLflow stores absolute paths, which go stale when a project is moved or copied."""
    with _opened(file) as database:
        homes = _earlier_homes(database, file)
        for table, column in _LOCATIONS.items() if homes else ():
            for (location,) in database.execute(f"SELECT {column} FROM {table}").fetchall():
                home, rest = _split(location)
                if home not in homes:
                    continue
                new = file.parent / rest
                is_left_behind = (home / rest).exists() and not new.exists()
                if table == "experiments" or not is_left_behind:
                    update = f"UPDATE {table} SET {column} = ? WHERE {column} = ?"
                    database.execute(update, [new.as_uri(), location])


def _earlier_homes(database: sqlite3.Connection, file: Path) -> set[Path]:
    """The folders that the store lay in, as opposed to those that a user chose for artifacts."""
    experiments = database.execute(
        "SELECT artifact_location, experiment_id IN "
        "(SELECT experiment_id FROM experiment_tags WHERE key = ? AND value = ?) FROM experiments",
        EXPERIMENT_TAG,
    )
    homes = set()
    for location, is_tagged in experiments.fetchall():
        home, rest = _split(location)
        is_ours = is_tagged and rest == ARTIFACTS
        if rest and (is_ours or not home.exists() or (home / file.name).exists()):
            homes.add(home)
    return {home for home in homes if home.resolve() != file.parent.resolve()}


def _split(location: str | None) -> tuple[Path, str]:
    """A project's folder and the path within it, which is empty for any other kind of place."""
    found = _LOCAL.fullmatch(location or "")
    if not found:
        return Path(), ""
    decode = unquote if found["uri"] else str
    return Path(decode(found["home"])), decode(found["rest"])


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. It never makes the file."""
    address = f"{file.absolute().as_uri()}?mode=rw"
    with closing(sqlite3.connect(address, timeout=30, uri=True)) as database, database:
        yield database
