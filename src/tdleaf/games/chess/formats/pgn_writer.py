"""Adding games to a user's PGN file, which is left as it was or has the whole of them."""

import bz2
import fcntl
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from tdleaf.errors import InputError, TdleafError
from tdleaf.games.chess.formats.text import UTF_16_MARKS

# Each of these reads streams that are put end to end as one.
_PACKERS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_OTHER_PACKED = (".zip", ".zst", ".7z", ".rar", ".lz4", ".lzma", ".z", ".tar", ".tgz")
_GLANCE = 2**16  # bytes that are looked at, at each end of the file
_PGN_START = re.compile(rb'(?:\s|\xef\xbb\xbf|[%;].*\n|\{[^}]*\})*+(?:\[\w+\s*"|1\.\s*[a-hN]|\Z)')
_TAG = re.compile(rb'^\[\w+ "', re.MULTILINE)
_CUT_OFF = re.compile(rb"\{[^{}]*\Z|^\[[^%\n]*\s*\Z", re.MULTILINE)


class PgnFile:
    def __init__(self, path: Path) -> None:
        """Refuses at once a file that games cannot be added to."""
        self.path, self._packer = path, _PACKERS.get(path.suffix.lower())
        self._is_sound = False
        if path.suffix.lower() in _OTHER_PACKED:
            raise InputError(f"{path}: games can be packed only as .gz, .bz2 or .xz")
        try:
            if not path.is_fifo():  # its reader would take the first close for the end
                self._add("", lambda: None)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from None

    def add(self, games: str, then: Callable[[], None] = lambda: None) -> None:
        """If `then` fails, the games are taken out again."""
        try:
            self._add(games, then)
        except OSError as error:
            raise TdleafError(f"{error.filename or self.path}: {error.strerror or error}") from None

    def _add(self, games: str, then: Callable[[], None]) -> None:
        if self.path.exists() and not self.path.is_file():  # a pipe or a terminal
            self.path.write_bytes(self._packed(games))
            return then()
        with self.path.open("a+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = file.seek(0, os.SEEK_END)
            gap = self._missing_gap(file) if size else ""
            if not games:
                return None
            try:
                data = self._packed(gap + games)
                while data:
                    data = data[file.write(data) :]
                self._is_sound = True
                return then()
            except BaseException:
                file.truncate(size)
                raise

    def _packed(self, text: str) -> bytes:
        data = text.encode(errors="replace")
        return self._packer.compress(data) if self._packer and data else data

    def _missing_gap(self, file: io.FileIO) -> str:
        """What the file lacks of a final blank line."""
        if self._packer and self._is_sound:  # unpacking it all for each pair would be too slow
            return ""
        head, tail = self._ends(file)
        if head.startswith(UTF_16_MARKS):
            raise InputError(f"{self.path}: games cannot be added to UTF-16. Save it as UTF-8.")
        has_title = ".pgn" in self.path.name.lower() and _TAG.search(head)
        if b"\0" in head[:512] or not (_PGN_START.match(head) or has_title):
            raise InputError(f"{self.path}: it is not PGN, and adding games would spoil it")
        if _CUT_OFF.search(tail, max(tail.rfind(b"\n["), 0)):
            raise InputError(f"{self.path}: its last game is cut off, and would spoil the next")
        return "\n" * max(2 - tail[len(tail.rstrip()) :].count(b"\n"), not tail.endswith(b"\n"))

    def _ends(self, file: io.FileIO) -> tuple[bytes, bytes]:
        file.seek(0)
        try:
            stream: IO[bytes] = self._packer.open(file) if self._packer else file
            head = stream.read(_GLANCE)
            stream.seek(max(stream.seek(0, os.SEEK_END) - _GLANCE, 0))
            return head, stream.read()
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{self.path}: it cannot be unpacked: {error}") from None
