"""What makes a player the one it is, so that a match that goes on never pools two."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tdleaf.arena.players.builtin import PlayerFault
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.models.file import FILE_NAME
from tdleaf.storage.files import MEGABYTE
from tdleaf.uci.client import UciPlayer
from tdleaf.uci.limit_probe import LimitProbe

_LARGEST_READ = 512 * MEGABYTE


def examine(spec: PlayerSpec) -> object:
    """The player's contents. An outside engine is started, and refused if it ignores its limit."""
    if not spec.command:
        return spec.model and spec.model.sha256
    words = [*spec.command, *spec.options.values()]
    uci_id, used, written, started = dict[str, str](), set[Path](), set[Path](), time.time()
    with closing(UciPlayer(spec)) as player, suppress(PlayerFault):  # the games will report it
        uci_id, defaults = player.introduce()
        words += defaults
        for process in player.processes():  # a wrapper's engine shows only here
            with suppress(psutil.Error):
                used |= _named([process.exe(), *process.cmdline()], Path(process.cwd()))
                used |= _libraries(process)
                files = process.open_files()
                written |= {Path(f.path) for f in files if getattr(f, "mode", "r") != "r"}
        LimitProbe(player).check()
    paths = (used | _named(words, Path())) - written  # a log is no part of the player
    return uci_id, sorted(contents_of(path) for path in paths if not _is_output(path, started))


def contents_of(path: Path) -> str:
    """A digest. Size and time stand in for what is too much to read, such as tablebases."""
    try:
        if (path / FILE_NAME).is_file():
            return contents_of(path / FILE_NAME)
        if path.is_dir():
            files = (file for file in path.iterdir() if file.suffix.lower() != ".pgn")
            return repr(sorted(_stamp(file) for file in files if file.is_file()))
        if not path.is_file() or path.stat().st_size > _LARGEST_READ:
            return _stamp(path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        return str(error)


def _is_output(path: Path, started: float) -> bool:
    """Whether the engine wrote it just now. A program that a wrapper has built still counts."""
    with suppress(OSError):
        return started <= path.stat().st_mtime <= time.time() and not os.access(path, os.X_OK)
    return True


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{path.name} {status.st_size} {status.st_mtime_ns}"


def _named(words: Iterable[str], folder: Path) -> set[Path]:
    """Also within a word, as in `--net=FILE`, a list of folders, or a line for a shell."""
    found = set()
    for word in words:
        for name in {word, word.partition("=")[2], *re.split(r"""[\s=:;,'"]+""", word)} - {""}:
            with suppress(OSError, RuntimeError, ValueError):
                path = (folder / Path(name).expanduser()).resolve()
                if path.is_file() or path.is_dir():
                    found.add(path)
    return found


def _libraries(process: psutil.Process) -> set[Path]:
    """Those of the user's own, which a rebuild may change while it leaves the program alone."""
    maps = process.memory_maps() if hasattr(process, "memory_maps") else []
    names = (entry.path for entry in maps if re.search(r"/lib[^/]*\.so[.\d]*$", entry.path))
    installed = ("/usr/lib", "/lib")
    return {
        Path(name)
        for name in names
        if not name.startswith(installed) and f"{os.sep}site-packages{os.sep}" not in name
    }
