"""Telling a run's folder that was copied from one that was moved: a copy has an original."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tdleaf.tracking.store import earlier_store, sqlite_file


def is_copy(log: Path, written_in: Path | None) -> bool:
    """`written_in` is the folder that the log was last written in, if the log says."""
    content, store = log.read_bytes(), earlier_store(log.parent)
    for folder in _likely_folders(log.parent, written_in, store):
        with suppress(OSError):
            if _is_original(folder / log.name, log, content, folder == written_in):
                other_store = earlier_store(folder)
                # The copy of a whole project has the run to itself, in its own store.
                if other_store == store or None in (other_store, store):
                    return True
    return False


def _is_original(other: Path, log: Path, content: bytes, is_in_place: bool) -> bool:
    with other.open("rb") as file:
        if other.samefile(log) or file.read(len(content)) != content:
            return False
        later = file.read()
    if later:
        return b'"fork": ' not in later
    # Copying sets a file's time of change, and renaming its folder does not.
    return is_in_place or other.stat().st_ctime_ns < log.stat().st_ctime_ns


def _likely_folders(folder: Path, written_in: Path | None, store: str | None) -> Iterator[Path]:
    """The original may have been renamed too, and older logs do not say where it was."""
    file = sqlite_file(store or "")
    projects = [Path.cwd(), *([file.parent] if file else [])]
    parents = {folder.parent, (written_in or folder).parent, *projects}
    parents |= {project / name for project in projects for name in ("runs", "sweeps")}
    if written_in:
        yield written_in
    for parent in parents | {folder.parent.parent}:
        with suppress(OSError):
            for neighbour in parent.iterdir():
                yield from (neighbour, neighbour / folder.name)  # the second is a sweep's cell
