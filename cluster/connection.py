"""Connecting to Ray: to a cluster, to a private one, or to the one that the caller has started."""

import contextlib
import logging
import os
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

from cluster.private_ray import private_ray
from cluster.quiet_ray import QUIET, import_ray
from engine.errors import InputError, TdleafError

T = TypeVar("T")

_JOIN_SECONDS = 20
_LEAVE_SECONDS = 4
_LONGEST_TEMPORARY_PATH = 22  # Ray's socket paths must fit in 107 bytes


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
    with (
        _empty_folder() as home,
        _joined(address, home) if address else private_ray(local_cpus, home),
    ):
        yield


@contextlib.contextmanager
def _empty_folder() -> Iterator[Path]:
    """To start Ray in. It puts that folder on its workers' path, where a learner.py would win."""
    parent = tempfile.gettempdir()
    parent = parent if len(os.fsencode(parent)) <= _LONGEST_TEMPORARY_PATH else "/tmp"
    with tempfile.TemporaryDirectory("", "tdleaf-", parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextlib.contextmanager
def _joined(address: str, home: Path) -> Iterator[None]:
    try:
        with contextlib.chdir(home):
            _join(address)
        yield
    finally:
        with contextlib.suppress(TimeoutError):  # to leave a head that is gone would take minutes
            in_background(import_ray().shutdown).result(_LEAVE_SECONDS)


def _join(address: str) -> None:
    advice = "Check that the head is running, and that this machine has joined it with `ray start`."
    try:
        if address != "auto":
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        ray = import_ray()
        with patch.dict(os.environ, QUIET):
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
