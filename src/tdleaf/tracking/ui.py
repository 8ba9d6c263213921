"""The MLflow UI on loopback, with a link that opens on our runs."""

import contextlib
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator

from tdleaf.errors import InputError, TdleafError
from tdleaf.tracking.programs import run_program
from tdleaf.tracking.redaction import redact, without_secrets
from tdleaf.tracking.store import existing_store_uri, mlflow_environment

_HOST = "127.0.0.1"
_START_SECONDS = 180
# The job runner and more workers are for shared servers, and cost hundreds of MB each.
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}

log = logging.getLogger("tdleaf")


def serve_ui(port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. A tracking server has a UI already, so for one this only gives the link."""
    uri = existing_store_uri()
    if uri.startswith(("http://", "https://")):
        announce(without_secrets(uri).rstrip("/") + run_program("runs_page"))
        return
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
    environment = mlflow_environment() | _LEAN | {"MLFLOW_BACKEND_STORE_URI": uri}
    with (
        _interrupted_by(signal.SIGTERM, signal.SIGHUP),
        tempfile.TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(
            command, env=environment, stdout=output, stderr=output, start_new_session=True
        ) as server,
    ):
        try:
            page = run_program("runs_page")
            if _becomes_ready(server, port):
                announce(f"http://{_HOST}:{port}{page}")
                server.wait()
            output.seek(0)
            raise TdleafError(f"the MLflow UI stopped. It said: {redact(output.read())[-500:]}")
        except KeyboardInterrupt:
            pass
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)


@contextlib.contextmanager
def _interrupted_by(*numbers: signal.Signals) -> Iterator[None]:
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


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
