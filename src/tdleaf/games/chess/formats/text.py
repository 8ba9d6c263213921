"""What PGN and EPD files share: their encodings, and the ways that people write a move."""

import codecs
import re
from pathlib import Path

import chess

from tdleaf.errors import InputError
from tdleaf.storage.files import read_bytes

UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
DASHES = "-‐‑‒–—―−"
_OTHER_MOVES = re.compile(r"O-O(-O)?|0-0(-0)?|--|Z0|0000|@@@@")


def read_chess_text(path: Path, limit_mb: int) -> str:
    """Files are joined from many sources, and no name or remark may get one refused."""
    data = read_bytes(path, limit_mb)
    if data.startswith(UTF_16_MARKS):
        text = data.decode("utf-16", "replace")
    else:
        text = re.sub("[\udc80-\udcff]+", _as_windows_1252, data.decode("utf-8", "surrogateescape"))
    return re.sub("[\0\x1a\ufeff]", " ", text.replace("\r\n", "\n").replace("\r", "\n"))


def plain_move(word: str) -> str:
    """Without its check and quality marks, and in a form that python-chess reads to the end."""
    move = re.sub(f"[{DASHES}]", "-", word).rstrip("+#!?").removeprefix("P")
    if not (chess.SAN_REGEX.match(move) or _OTHER_MOVES.fullmatch(move)):
        raise InputError(f"{word[:40]!r} is not a move in English algebraic notation")
    return move


def _as_windows_1252(strays: re.Match[str]) -> str:
    return strays[0].encode("utf-8", "surrogateescape").decode("cp1252", "replace")
