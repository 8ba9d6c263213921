"""How many cores, and how much memory, this process may really use."""

import functools
from contextlib import suppress
from pathlib import Path

import psutil

from tdleaf.system.environment import restored


@functools.cache
def usable_cores() -> int:
    """Within its CPU affinity and its container's quota."""
    with restored("KMP_INIT_AT_FORK"):
        from joblib import cpu_count  # slow to import, and refusals do not need it

    return cpu_count()


def usable_memory(root: Path = Path("/")) -> int:
    """Bytes, within the limit of its control group and of each group above that."""
    limits, groups = [psutil.virtual_memory().total], {Path("/")}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, own = line.split(":", 2)
            if controller in ("", "memory"):
                groups |= {Path(own), *Path(own).parents}
    for group in groups:
        for file in ("{}/memory.max", "memory/{}/memory.limit_in_bytes"):  # versions 2 and 1
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int(Path(f"{root}/sys/fs/cgroup/{file.format(group)}").read_text()))
    return min(limits)
