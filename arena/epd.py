"""Files with a position on each line, as EPD or FEN."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chess

from engine.boards import check_board
from engine.errors import InputError

_LONGEST_LINE = 10_000
_COUNTERS = re.compile(r"(\d{1,9})(?:\s+(\d{1,9}))?(?:\s+|;|$)")


def position_lines(path: Path, text: str) -> list[tuple[int, str]]:
    """Numbered lines. Blank ones, comments and a title above the first position are left out."""
    found: list[tuple[int, str]] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if not line or line.startswith(("#", "%", ";", "//")):
            continue
        if len(line) > _LONGEST_LINE:
            raise InputError(
                f"{path}, line {number}: it is longer than {_LONGEST_LINE:,} characters"
            )
        if found or line.count("/") > 2:
            if line.count("/") < 7:
                raise InputError(
                    f"{path}, line {number}: {line[:60]!r} is not a FEN or EPD position"
                )
            found.append((number, line))
    if not found:
        raise InputError(f"{path}: it holds no positions")
    return found


def split_line(line: str) -> tuple[chess.Board, str]:
    """The position, with the move counters if it has them, and the operations after it."""
    fields = line.replace(";", " ;", 1).split(maxsplit=4)
    if len(fields) < 4:
        raise InputError("a position needs four fields: pieces, side, castling and en passant")
    rest = fields[4].replace(" ;", ";", 1) if len(fields) > 4 else ""
    counters = _COUNTERS.match(rest)
    numbers = counters.groups("1") if counters else ("0", "1")
    fen = " ".join([fields[0], fields[1].lower(), fields[2], fields[3].lower(), *numbers])
    return check_board(chess.Board(fen)), rest[counters.end() if counters else 0 :].lstrip("; ")


def operations(board: chess.Board, text: str) -> dict[str, Any]:
    lowered = re.sub(
        r'"[^"]*"|(?:^|;)\s*\w+', lambda m: m[0] if m[0][0] == '"' else m[0].lower(), text
    )
    return board.copy().set_epd(f"{board.epd()} {lowered}")


@contextmanager
def located(path: Path, place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}, {place}: {str(error)[:300]}") from None
