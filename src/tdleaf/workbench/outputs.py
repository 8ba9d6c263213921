"""Where a program's results may be written."""

import os
from pathlib import Path

from tdleaf.errors import InputError


def free_path(name: str | os.PathLike[str], force: bool) -> Path:
    path = Path(name).expanduser()
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if path.exists() and not (force and path.is_file()):
        raise InputError(f"{path}: it is there already. With force=True, a file is replaced.")
    return path
