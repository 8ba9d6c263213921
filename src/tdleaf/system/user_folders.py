"""Where tdleaf keeps what it makes for itself: compiled code, locks and stopped matches."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from tdleaf.errors import TdleafError


def cache_folder() -> Path:
    return _writable(platformdirs.user_cache_path("tdleaf"), "cache")


def state_folder() -> Path:
    return _writable(platformdirs.user_state_path("tdleaf"), "state")


def _writable(usual: Path, name: str) -> Path:
    """Many containers have a read-only home. There, it is a private temporary folder."""
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
        if os.access(usual, os.W_OK):
            return usual.absolute()
    private = Path(tempfile.gettempdir(), f"tdleaf-user-{os.geteuid()}")
    private.mkdir(0o700, exist_ok=True)
    found = private.lstat()
    # Compiled code is loaded from here, so nobody else may have been able to write to it.
    if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o022:
        raise TdleafError(f"{usual} is read-only, and {private} is not private. Set TMPDIR.")
    (private / name).mkdir(exist_ok=True)
    return private / name
