"""The MLflow UI on loopback, with a link that opens on our runs."""

import contextlib
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable

from engine.errors import InputError, TdleafError
from tracking.store import ENVIRONMENT, sqlite_file, store_uri, without_password

_HOST = "127.0.0.1"
_START_SECONDS = 180
# The job runner and more workers are for shared servers, and cost hundreds of MB each.
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
# The UI's table starts with no settings or metrics, and folds a sweep's runs unless it is sorted.
_VIEW = {
    "orderByKey": "metrics.`rating/elo`",
    "orderByAsc": False,
    "selectedColumns": [
        *(f"metrics.`{name}`" for name in ("rating/elo", "win_rate/material")),
        *(
            f"params.`{key}`"
            for key in ("td.lambda", "search.depth", "td.rule", "model.kind", "seed")
        ),
    ],
}

log = logging.getLogger("tdleaf")


def serve_ui(port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. A tracking server has a UI already, so for one this only gives the link."""
    uri = store_uri()
    os.environ.update(ENVIRONMENT)
    if uri.startswith(("http://", "https://")):
        announce(without_password(uri).rstrip("/") + _page_of_runs(uri))
        return
    file = sqlite_file(uri)
    if file and not file.exists():
        raise InputError(
            f"{file}: there is no such store. Train here first, or set MLFLOW_TRACKING_URI."
        )
    _check_port(port)
    log.info("Starting the MLflow UI. Ctrl-C stops it.")
    command = [
        sys.executable,
        "-P",
        "-m",
        "mlflow",
        "ui",
        "--host",
        _HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    environment = os.environ | _LEAN | {"MLFLOW_BACKEND_STORE_URI": uri}
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(
            command, env=environment, stdout=output, stderr=output, start_new_session=True
        ) as server,
    ):
        try:
            page = _page_of_runs(uri)
            if _becomes_ready(server, port):
                announce(f"http://{_HOST}:{port}{page}")
                server.wait()
            output.seek(0)
            raise TdleafError(
                f"the MLflow UI stopped. It said: {without_password(output.read()[-500:])}"
            )
        except KeyboardInterrupt:
            pass
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)


def _page_of_runs(uri: str) -> str:
    """Of the experiment that has the latest run of ours."""
    from mlflow.exceptions import MlflowException

    from tracking.client import client_for

    try:
        client = client_for(uri)
        ids = [experiment.experiment_id for experiment in client.search_experiments()]
        runs = client.search_runs(ids, "tags.`mlflow.source.name` = 'tdleaf'", max_results=1)
        if not runs:
            return "/"
        experiment = runs[0].info.experiment_id
        client.set_experiment_tag(experiment, "mlflow.sharedViewState.tdleaf", json.dumps(_VIEW))
    except MlflowException as error:
        raise TdleafError(without_password(f"{uri}: {error.message}")[:400]) from None
    return (
        f"/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey=tdleaf"
    )


def _check_port(port: int) -> None:
    try:
        socket.create_server((_HOST, port if port > 0 else -1)).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"port = {port}: it cannot be used ({error}). Give another --port."
        ) from None


def _becomes_ready(server: subprocess.Popen[bytes], port: int) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(f"http://{_HOST}:{port}/health", timeout=5):
            return True
        time.sleep(0.2)
    return False
