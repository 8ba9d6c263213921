"""Run a tdleaf command, and print the memory of all its processes as it goes.

Figures are megabytes of proportional set size, in which a shared page counts once. `store` is
Ray's object store. It needs Linux.

    python benchmarks/memory.py SECONDS_BETWEEN_LINES train --minutes 60
"""

import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

ROLES = ("driver", "actors", "ray", "tracker", "store")


def role_of(process: psutil.Process, driver: int) -> str:
    command = " ".join(process.cmdline())
    if process.pid == driver:
        return "driver"
    if command.startswith("ray::Worker"):
        return "actors"
    return "tracker" if "tdleaf.tracking.sync_main" in command else "ray"


def measure(driver: psutil.Process) -> Counter[str]:
    sizes = Counter[str]()
    for process in [driver, *driver.children(recursive=True)]:
        with suppress(psutil.Error):
            role = role_of(process, driver.pid)
            for region in process.memory_maps():
                sizes["store" if "plasma" in region.path else role] += region.pss
    return sizes


def main(interval: str, *arguments: str) -> int:
    started = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "tdleaf", *arguments]) as command:
        print("minutes", *ROLES, "total", sep="\t")
        while True:
            with suppress(subprocess.TimeoutExpired):
                return command.wait(float(interval))
            sizes = measure(psutil.Process(command.pid))
            megabytes = [size >> 20 for size in (*(sizes[role] for role in ROLES), sizes.total())]
            print(f"{(time.monotonic() - started) / 60:.1f}", *megabytes, sep="\t", flush=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
