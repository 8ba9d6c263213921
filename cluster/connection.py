"""Connecting to Ray: to a cluster, to a local head, or to the one that the caller has started."""

import contextlib
import importlib
import os
import secrets
import socket
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from pathlib import Path

from tdleaf.cluster.local_head import local_head
from tdleaf.errors import InputError, TdleafError
from tdleaf.system.environment import restored
from tdleaf.system.threads import in_background

_JOIN_SECONDS = 20
_LEAVE_SECONDS = 4
_TOKEN = secrets.token_hex(32)  # one for the process, since Ray keeps the first that it reads
_CLIENT_ADVICE = (
    "the learner must run on a node of the cluster, so Ray Client (ray://) cannot be used. "
    "Run tdleaf on the head with address='auto', or through `ray job submit`."
)


@contextlib.contextmanager
def connected(address: str | None, local_cpus: int) -> Iterator[None]:
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        _check_callers_ray(address)
        yield
    elif address:
        _check_reachable(address)
        with _joined(lambda: address, {}, is_local=False):
            yield
    else:
        token = _new_token()
        with local_head(local_cpus, token) as find, _joined(find, token, is_local=True):
            yield


def _check_callers_ray(address: str | None) -> None:
    import ray.util.client

    if ray.util.client.ray.is_connected():
        raise InputError(_CLIENT_ADVICE)
    joined = ray.get_runtime_context().gcs_address
    # One host has many names, but another port is surely another cluster.
    if address != "auto" and (address or "").rpartition(":")[2] != joined.rpartition(":")[2]:
        raise InputError("Ray is already running in this process: give address='auto' to use it")


def _check_reachable(address: str) -> None:
    """Ray itself would try for minutes."""
    if address == "auto":
        if "://" in os.environ.get("RAY_ADDRESS", ""):
            raise InputError(f"RAY_ADDRESS: {_CLIENT_ADVICE}")
        return
    host, _, port = address.rpartition(":")
    with _explained(address):
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()


def _new_token() -> dict[str, str]:
    """None if the user has one, so that this process can still join their cluster later."""
    is_named = os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}
    is_stored = os.access(Path.home() / ".ray" / "auth_token", os.R_OK)
    return {} if is_named or is_stored else {"RAY_AUTH_TOKEN": _TOKEN}


@contextlib.contextmanager
def _joined(find: Callable[[], str], token: dict[str, str], is_local: bool) -> Iterator[None]:
    """In another thread, so that Ctrl-C cannot land inside Ray, nor Ray take over SIGTERM."""
    importing = in_background(_import_ray)
    address = find()
    importing.result()
    import ray

    joining = in_background(_init, address, token, is_local)
    try:
        with _explained(address):
            joining.result(None if is_local else _JOIN_SECONDS)
        yield
    finally:
        # To leave a head that is gone would take minutes.
        if wait([joining], _LEAVE_SECONDS).done:
            wait([in_background(ray.shutdown)], _LEAVE_SECONDS)


def _import_ray() -> None:
    with restored("RAY_CLIENT_MODE"):
        importlib.import_module("tdleaf.cluster.internals")


def _init(address: str, token: dict[str, str], is_local: bool) -> None:
    from tdleaf.cluster import internals

    for name, value in token.items():
        os.putenv(name, value)  # Ray's C++ reads it once, and has no other way in
    try:
        with restored("PYTHONBREAKPOINT"):
            internals.init(address, is_local)
    finally:
        for name in token:
            os.unsetenv(name)


@contextlib.contextmanager
def _explained(address: str) -> Iterator[None]:
    advice = "Check that the head is running, and that this machine has joined it with `ray start`."
    try:
        yield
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
