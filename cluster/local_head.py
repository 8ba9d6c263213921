"""Local mode: a Ray of our own, which talks to nothing but loopback and leaves nothing behind.

It starts from a process of its own, so the caller's environment and working folder are not touched,
and so that it is cleared away even if the caller is killed.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping

import psutil

from tdleaf.errors import TdleafError

_LONGEST_TEMPORARY_PATH = 22  # Ray's socket paths must fit in 107 bytes
_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback alone
    "RAY_USAGE_STATS_ENABLED": "0",
    "PYTHONSAFEPATH": "1",
}
_LOOPBACK_NAMES = "127.0.0.1,localhost,::1"


@contextlib.contextmanager
def local_head(cpus: int, token: Mapping[str, str]) -> Iterator[Callable[[], str]]:
    """Gives a function that waits for the head's address. `token` is added to its environment."""
    direct = {
        name: ",".join(filter(None, [os.environ.get(name), _LOOPBACK_NAMES]))
        for name in ("no_proxy", "NO_PROXY", "no_grpc_proxy")
    }
    with subprocess.Popen(
        [sys.executable, "-m", __name__, str(cpus)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **_ENVIRONMENT, **direct, **token},
        bufsize=0,
        start_new_session=True,  # out of Ctrl-C's reach
    ) as head:

        def address() -> str:
            assert head.stdout
            outcome, _, text = head.stdout.readline().decode().strip().partition(" ")
            if outcome != "ready":
                raise TdleafError(f"Ray could not be started: {text or 'its process ended'}")
            return text

        yield address


def _serve(cpus: int) -> None:
    """Until the input closes, as it also does when the caller dies."""
    parent = tempfile.gettempdir()
    parent = parent if len(os.fsencode(parent)) <= _LONGEST_TEMPORARY_PATH else "/tmp"
    folder = tempfile.mkdtemp("", "tdleaf-", parent)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_start, args=(cpus, folder), daemon=True).start()
    try:
        sys.stdin.read()
    finally:
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
        shutil.rmtree(folder, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)  # whatever was still being started


def _start(cpus: int, folder: str) -> None:
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Ray's processes may not write to the pipe
    with answer:
        try:
            from tdleaf.cluster.internals import start_bare_head

            print("ready", start_bare_head(cpus, folder), file=answer)
        except Exception as error:
            print("failed", f"{error!r:.300}", file=answer)
    threading.Event().wait()  # on Linux, Ray's processes die with the thread that started them


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
