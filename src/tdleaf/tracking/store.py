"""Which MLflow store to use, as an absolute address. It does not import MLflow."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from tdleaf.errors import InputError
from tdleaf.tracking.cursor import read_cursor
from tdleaf.tracking.database import holds_run
from tdleaf.tracking.redaction import with_login_escaped

# By default MLflow sends telemetry, fetches a catalogue, and retries a dead server for minutes.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",  # or a model takes along the working folder's project files
}
_LOOPBACK = "localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1"
_SQLITE = re.compile(r"sqlite(\+\w+)?:///(file:(?=.*[?&]uri=))?(?P<path>[^?]*)")


def mlflow_environment() -> dict[str, str]:
    """For a process that imports MLflow."""
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    direct = direct if direct == "*" else f"{direct},{_LOOPBACK}".lstrip(",")
    proxies = {"no_proxy": direct, "NO_PROXY": direct}
    return {"MLFLOW_HTTP_REQUEST_TIMEOUT": "10", **os.environ, **ENVIRONMENT, **proxies}


def is_embedded_here() -> bool:
    return not os.environ.get("MLFLOW_TRACKING_URI")


def store_uri(earlier: str | None = None) -> str:
    """MLFLOW_TRACKING_URI; or else where a run was tracked before; or else mlflow.db here."""
    earlier_file = sqlite_file(earlier or "")
    if earlier_file and not earlier_file.parent.is_dir():  # the run has moved to another machine
        earlier = None
    uri = os.environ.get("MLFLOW_TRACKING_URI") or earlier or "sqlite:///mlflow.db"
    file = sqlite_file(uri)
    if file and file.name in ("", ":memory:"):
        raise InputError("MLFLOW_TRACKING_URI names no file. Write it as sqlite:///mlflow.db.")
    return _with_file(uri, file.absolute()) if file else with_login_escaped(uri)


def existing_store_uri() -> str:
    """For a command that only reads, and so must not make a store."""
    uri = store_uri()
    file = sqlite_file(uri)
    if file and not file.exists():
        raise InputError(
            f"{file}: there is no such store. Train here first, or set MLFLOW_TRACKING_URI."
        )
    return uri


def earlier_store(folder: Path) -> str | None:
    """Where a run was tracked before. A store that was moved or copied with it comes first."""
    cursor = read_cursor(folder)
    file = sqlite_file(cursor.uri or "")
    if not (file and cursor.uri and cursor.run_id):
        return cursor.uri
    for project in (folder.absolute(), *folder.absolute().parents):
        for above in file.parents[:3]:
            nearby = project / file.relative_to(above)
            if holds_run(nearby, cursor.run_id):
                return _with_file(cursor.uri, nearby)
    return cursor.uri


def sqlite_file(uri: str) -> Path | None:
    found = _SQLITE.match(uri)
    return Path(unquote(found["path"])) if found else None


def sqlite_uri(file: Path) -> str:
    return _with_file("sqlite:///", file)


def _with_file(uri: str, file: Path) -> str:
    found = _SQLITE.match(uri)
    assert found
    path = str(file).replace("%", "%25").replace("?", "%3F")
    return uri[: found.start("path")] + path + uri[found.end("path") :]
