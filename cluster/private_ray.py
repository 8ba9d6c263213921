"""Local mode: a Ray of our own, which talks to nothing but loopback and leaves nothing behind."""

import contextlib
import logging
import os
import secrets
import subprocess
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE
from unittest.mock import patch

import psutil

from cluster.quiet_ray import QUIET, import_ray
from engine.jit import CACHE

_OBJECT_STORE_BYTES = 256 * 2**20
_TOKEN = secrets.token_hex(32)  # one for the process, since Ray keeps the first that it reads
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@contextlib.contextmanager
def private_ray(cpus: int, home: Path) -> Iterator[None]:
    try:
        with contextlib.chdir(home):
            _start(cpus, home)
        with _cleared_if_killed(home):
            yield
    finally:
        import_ray().shutdown()


def _start(cpus: int, home: Path) -> None:
    # Without this file in its home, the head probes the clouds' metadata addresses.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    private = {"HOME": str(home), "NUMBA_CACHE_DIR": str(CACHE), **_token_settings()}
    ray = import_ray()
    with (
        patch.dict(os.environ, QUIET | _LOOPBACK_ONLY | private),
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
def _cleared_if_killed(home: Path) -> Iterator[None]:
    """After a SIGKILL, Ray's two agents would stay for over a minute, and its files for good."""
    raylet = import_ray()._private.worker._global_node.all_processes["raylet"][0].process
    agents = [str(child.pid) for child in psutil.Process(raylet.pid).children()]
    # `read` returns when this process is gone, since that closes the pipe.
    command = ["sh", "-c", 'read _; kill -9 "$@"; sleep 1; rm -rf "$0"', str(home), *agents]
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
