"""Which MLflow store to use, as an absolute address. It does not import MLflow."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

# By default MLflow sends telemetry, fetches a catalogue, and retries a dead server for minutes.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_SQLITE = "sqlite:///"


def is_embedded_here() -> bool:
    return not os.environ.get("MLFLOW_TRACKING_URI")


def store_uri(earlier: str | None = None) -> str:
    """MLFLOW_TRACKING_URI; or else where a run was tracked before; or else mlflow.db here."""
    earlier_file = sqlite_file(earlier or "")
    if earlier_file and not earlier_file.parent.is_dir():  # the run has moved to another machine
        earlier = None
    uri = os.environ.get("MLFLOW_TRACKING_URI") or earlier or f"{_SQLITE}mlflow.db"
    file = sqlite_file(uri)
    return sqlite_uri(file.absolute()) if file else uri


def sqlite_file(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix(_SQLITE))) if uri.startswith(_SQLITE) else None


def sqlite_uri(file: Path) -> str:
    return _SQLITE + str(file).replace("%", "%25").replace("?", "%3F")


def without_password(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
