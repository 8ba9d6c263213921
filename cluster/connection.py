"""Starting a private Ray on loopback, or joining a cluster."""

import contextlib
import logging
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any, TypeVar
from unittest.mock import patch

import psutil

from engine.errors import InputError, TdleafError
from engine.jit import CACHE

T = TypeVar("T")

_JOIN_SECONDS = 20
_LEAVE_SECONDS = 4
_OBJECT_STORE_BYTES = 256 * 2**20
_LONGEST_TEMPORARY_PATH = 22  # Ray's socket paths must fit in 107 bytes
_TOKEN = secrets.token_hex(32)  # one for the process, since Ray keeps the first that it reads

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",  # or the head posts one report anyway
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` uploads the working folder
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a thread's call after the shutdown starts a Ray of its own
}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def in_background(function: Callable[..., T], *args: Any) -> Future[T]:
    """In a thread that cannot hold up the exit."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function(*args))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@contextlib.contextmanager
def connected(address: str | None, local_cpus: int) -> Iterator[None]:
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        if address is None:
            raise InputError(
                "Ray is already running in this process: give address='auto' to use it"
            )
        yield
        return
    parent = tempfile.gettempdir()
    parent = parent if len(os.fsencode(parent)) <= _LONGEST_TEMPORARY_PATH else "/tmp"
    with tempfile.TemporaryDirectory(
        prefix="tdleaf-", dir=parent, ignore_cleanup_errors=True
    ) as home:
        try:
            # Ray puts the working folder on its workers' path, where a user's learner.py would win.
            with contextlib.chdir(home):
                _join(address) if address else _start_locally(local_cpus, Path(home))
            with contextlib.nullcontext() if address else _cleared_if_killed(home):
                yield
        finally:
            if "ray" in sys.modules:
                # Leaving a cluster whose head is gone would take minutes.
                with contextlib.suppress(TimeoutError):
                    in_background(sys.modules["ray"].shutdown).result(
                        _LEAVE_SECONDS if address else None
                    )


def _import_ray() -> Any:
    """Late, because Ray reads some settings as it is imported."""
    with patch.dict(os.environ, _QUIET):
        import ray
    return ray


def _start_locally(cpus: int, home: Path) -> None:
    # Without this file in its home, the head probes the clouds' metadata addresses.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    private = {"HOME": str(home), "NUMBA_CACHE_DIR": str(CACHE), **_token_settings()}
    ray = _import_ray()
    with (
        patch.dict(os.environ, _QUIET | _LOOPBACK_ONLY | private),
        patch.object(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False),  # the same, for us
    ):
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=0,
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=str(home),
        )
    # `ray.init` has no switch for these, which take 280 MB and have nothing to do here.
    node = ray._private.worker._global_node
    for end_helper in (node.kill_monitor, node.kill_log_monitor, node.kill_dashboard):
        end_helper(check_alive=False)


@contextlib.contextmanager
def _cleared_if_killed(home: str) -> Iterator[None]:
    """After a SIGKILL, Ray's two agents would stay for over a minute, and its files for good."""
    raylet = sys.modules["ray"]._private.worker._global_node.all_processes["raylet"][0].process
    agents = [str(child.pid) for child in psutil.Process(raylet.pid).children()]
    # `read` returns when this process is gone, since that closes the pipe.
    command = ["sh", "-c", 'read _; kill -9 "$@"; sleep 1; rm -rf "$0"', home, *agents]
    with subprocess.Popen(
        command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _token_settings() -> dict[str, str]:
    """The user's token if there is one, so that this process can join their cluster later."""
    if os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}:
        return {}
    stored = Path.home() / ".ray" / "auth_token"
    return {"RAY_AUTH_TOKEN_PATH": str(stored)} if stored.is_file() else {"RAY_AUTH_TOKEN": _TOKEN}


def _join(address: str) -> None:
    advice = "Check that the head is running, and that this machine has joined it with `ray start`."
    try:
        if address != "auto":
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        ray = _import_ray()
        with patch.dict(os.environ, _QUIET):
            joining = in_background(
                lambda: ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
            )
            joining.result(_JOIN_SECONDS)
    except TimeoutError:
        raise TdleafError(f"no Ray cluster answered at {address}. {advice}") from None
    except (OSError, RuntimeError, ValueError) as error:
        if "auth" in f"{type(error).__name__} {error}".lower():
            raise TdleafError(
                f"the Ray cluster at {address} needs its authentication token. Copy the head's "
                "~/.ray/auth_token to this machine, or set RAY_AUTH_TOKEN or RAY_AUTH_TOKEN_PATH."
            ) from None
        cause = str(error).partition("\n")[0][:300]
        raise TdleafError(
            f"cannot join a Ray cluster at {address}: {cause.rstrip('.')}. {advice}"
        ) from None
