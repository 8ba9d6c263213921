"""What must be the same on every node for a game to come out the same."""

import functools
import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("chess", "numba", "numpy", "pydantic")
_PACKAGES = ("actors", "arena", "cluster", "engine")


@functools.cache
def fingerprint() -> dict[str, str]:
    root = Path(__file__).parent.parent
    sources = sorted(path for package in _PACKAGES for path in (root / package).rglob("*.py"))
    code = hashlib.sha256("".join(path.read_text(encoding="utf-8") for path in sources).encode())
    python = ".".join(platform.python_version_tuple()[:2])
    return {"tdleaf code": code.hexdigest()[:12], "Python": python} | {
        name: version(name) for name in _LIBRARIES
    }


def differences(theirs: dict[str, str]) -> str:
    return "; ".join(
        f"its {name} is {theirs.get(name)}, and ours is {ours}"
        for name, ours in fingerprint().items()
        if theirs.get(name) != ours
    )
