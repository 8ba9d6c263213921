"""Which code this is, more exactly than a release number says."""

import functools
import hashlib
import os
from pathlib import Path

_ROOT = Path(__file__).parent.parent


@functools.cache
def code_digest() -> str:
    """Of all our Python source, and the same wherever it is installed."""
    # In a checkout some packages are symbolic links, which `rglob` would not follow.
    folders = (Path(folder) for folder, _, _ in os.walk(_ROOT, followlinks=True))
    files = (path for folder in folders for path in folder.glob("[!.]*.py"))
    sources = sorted(
        (path.relative_to(_ROOT).as_posix(), path.read_text(encoding="utf-8")) for path in files
    )
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:16]
