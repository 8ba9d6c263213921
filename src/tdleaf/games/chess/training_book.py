"""The positions that a run draws from its book. It keeps them, so the book may change or go."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import chess

from tdleaf.config.schema import Config
from tdleaf.errors import InputError
from tdleaf.games.chess.formats.books import LIMIT_MB, read_book, read_positions
from tdleaf.storage.files import read_text, write_text


def drawn_openings(config: Config) -> list[str]:
    """As FEN."""
    path = Path(config.play.book)
    try:
        changed_at = path.stat().st_mtime_ns if path.exists() else 0
        return _drawn(path, changed_at, config.seed, config.play.book_openings)
    except InputError as error:
        raise InputError(f"play.book: {error}") from None


def kept_openings(config: Config, file: Path) -> Iterator[chess.Board]:
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        write_text(file, "".join(f"{fen}\n" for fen in drawn_openings(config)))
    return read_positions(file, read_text(file, LIMIT_MB))


@functools.lru_cache(16)
def _drawn(path: Path, changed_at: int, seed: int, count: int) -> list[str]:
    return [board.fen() for board in itertools.islice(read_book(path, seed), count)]
