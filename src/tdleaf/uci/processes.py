"""An outside engine's processes, which all end when we say so, or when we die."""

import subprocess
from contextlib import suppress

import psutil

# It waits for its input to close, which even our being killed does, and then kills its group.
# It leaves our family, because Ray kills an actor's children before they can act.
_GUARD = "trap '' HUP INT TERM; exec 3<&0; (read -r _ <&3; kill -s KILL 0) &"


class ProcessGroup:
    """Start the engine in the group `id`. Being outside ours, it does not get our Ctrl-C."""

    def __init__(self) -> None:
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._guard.wait()
        self.id = self._guard.pid
        self._first: psutil.Process | None = None

    def note_started(self, pid: int) -> None:
        with suppress(psutil.Error):
            self._first = psutil.Process(pid)

    def members(self) -> list[psutil.Process]:
        """With those that have left the group, as `timeout` and `setsid` do."""
        with suppress(psutil.Error):
            if self._first:
                return [self._first, *self._first.children(recursive=True)]
        return []

    def kill(self) -> None:
        for process in self.members():
            with suppress(psutil.Error):
                process.kill()
        if self._guard.stdin:
            self._guard.stdin.close()
