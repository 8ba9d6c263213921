"""Reading users' files within a size limit, and writing ours whole or not at all."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from tdleaf.errors import InputError

MEGABYTE = 2**20


def read_bytes(path: Path, limit_mb: int) -> bytes:
    """A file's contents, unpacked if its name ends in .gz."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            data = file.read(limit_mb * MEGABYTE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > limit_mb * MEGABYTE:
        raise InputError(f"{path}: it is larger than the limit of {limit_mb} MB")
    return data


def read_text(path: Path, limit_mb: int) -> str:
    encodings = ["ascii", "utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_bytes(read_bytes(path, limit_mb), cp_isolation=encodings).best()
    if text is None:
        raise InputError(f"{path}: it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once it is safely on disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def save_output(path: Path, data: bytes, source: Path | None, may_replace: bool) -> None:
    """A command's result, at a path that the user chose. `source` is what it was made from."""
    try:
        if path.is_file() and (size := path.stat().st_size):
            if size == len(data) and path.read_bytes() == data:
                return
            if source and source.exists() and path.samefile(source):
                raise InputError(f"{path}: it is this command's own input. Choose another name.")
            if not may_replace:
                raise InputError(f"{path}: a different file is there. --force replaces it.")
        if path.exists() and not path.is_file():  # such as a pipe, which must stay one
            path.write_bytes(data)
            return
        with replacing(Path(os.path.realpath(path))) as partial:
            partial.write_bytes(data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
