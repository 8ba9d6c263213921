"""Which code this is, more exactly than a release number says."""

import functools
import hashlib
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_PACKAGES = ("actors", "arena", "cluster", "engine", "learner", "tdleaf", "tracking")


@functools.cache
def code_digest() -> str:
    """Of all our Python source, and the same wherever it is installed."""
    files = (path for package in _PACKAGES for path in (_ROOT / package).rglob("[!.]*.py"))
    sources = sorted(
        (path.relative_to(_ROOT).as_posix(), path.read_text(encoding="utf-8")) for path in files
    )
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:16]
