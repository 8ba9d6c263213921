"""Files with a position on each line, as EPD or FEN."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chess

from tdleaf.errors import InputError
from tdleaf.games.chess.formats.text import plain_move
from tdleaf.games.chess.rules.boards import check_board

_LONGEST_LINE = 10_000
_COUNTERS = re.compile(r"(\d{1,9})(?:\s+(\d{1,9}))?(?:\s+|;|$)")
_ESCAPED = re.compile(r'\\(?=")')
_OPERATION = re.compile(r'([^\s;"]+)\s*(?:"((?:\\.|[^"])*)"|((?:"[^"]*"|[^;])*))')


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


def split_line(line: str) -> tuple[chess.Board, dict[str, str]]:
    """The position, with the move counters if it has them, and the operations after it."""
    fields = line.replace(";", " ;", 1).split(maxsplit=4)
    if len(fields) < 4:
        raise InputError("a position needs four fields: pieces, side, castling and en passant")
    rest = fields[4].replace(" ;", ";", 1) if len(fields) > 4 else ""
    counters = _COUNTERS.match(rest)
    clock, number = counters.groups("1") if counters else ("0", "1")
    codes = _operations(rest[counters.end() if counters else 0 :])
    numbers = codes.get("hmvc", clock), codes.get("fmvn", number)
    if not all(re.fullmatch(r"\+?\d{1,9}", text) for text in numbers):
        raise InputError("hmvc and fmvn each take one whole number")
    fen = " ".join([fields[0], fields[1].lower(), fields[2], fields[3].lower(), *numbers])
    return check_board(chess.Board(fen)), codes


def moves_named(board: chess.Board, text: str) -> list[chess.Move]:
    moves = [board.parse_san(plain_move(word)) for word in text.replace(",", " ").split()]
    if not all(moves):
        raise InputError("it has a null move")
    return moves


def playable(board: chess.Board) -> chess.Board:
    if is_over(board):
        raise InputError("the game is already over in this position")
    return board


def is_over(board: chess.Board) -> bool:
    return board.is_game_over() or board.is_fifty_moves() or board.is_repetition()


def _operations(text: str) -> dict[str, str]:
    """Operands stay text: python-chess takes any without quotes for a move, even an id."""
    codes: dict[str, str] = {}
    for name, quoted, bare in _OPERATION.findall(text):
        code = name.lower()
        earlier = codes.get(code, "") if code in ("bm", "am") else ""
        codes[code] = f"{earlier} {_ESCAPED.sub('', quoted) or bare}".strip()
    return codes


@contextmanager
def located(path: Path, place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}, {place}: {str(error)[:300]}") from None
