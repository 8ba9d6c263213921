"""What must be the same on every node for a game to come out the same."""

import functools
import platform
from importlib.metadata import version

from tdleaf.system.version import code_digest

_LIBRARIES = ("chess", "numba", "numpy", "pydantic")


@functools.cache
def fingerprint() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"tdleaf code": code_digest(), "Python": python} | libraries


def differences(theirs: dict[str, str]) -> str:
    return "; ".join(
        f"its {name} is {theirs.get(name)}, and ours is {ours}"
        for name, ours in fingerprint().items()
        if theirs.get(name) != ours
    )
