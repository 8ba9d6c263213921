"""Positions and moves as Fairy-Stockfish writes them, and the board for the terminal."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from rich.text import Text

from tdleaf.games.xiangqi.geometry import may_stand
from tdleaf.games.xiangqi.pieces import EMPTY, FILES, GENERAL, KIND_NAMES, RANKS

START = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1"

_LETTERS = "PpAaBbNnCcRrKk."
_CHARACTERS = "兵卒仕士相象傌馬炮砲俥車帥將"
_SYNONYMS = str.maketrans("EeHh", "BbNn")
_MOST = (5, 2, 2, 2, 2, 2, 1)  # of each kind, for a side
_FEN = re.compile(r"(\S+)(?: ([wrb])(?: - -(?: (\d{1,9})(?: (\d{1,9}))?)?)?)?")


class Setup(NamedTuple):
    board: np.ndarray
    side: int
    halfmove_clock: int
    move_number: int


def read_fen(fen: str) -> Setup:
    if not (parts := _FEN.fullmatch(" ".join(fen.split()))):
        raise ValueError(f"it should look like {START}")
    if not re.fullmatch(f"[{_LETTERS[:-1]}1-9/]{{1,99}}", rows := parts[1].translate(_SYNONYMS)):
        raise ValueError("its pieces should be of the letters K, A, B, N, R, C and P")
    ranks = re.sub(r"\d", lambda digit: "." * int(digit[0]), rows).split("/")[::-1]
    if len(ranks) != RANKS or any(len(rank) != FILES for rank in ranks):
        raise ValueError(f"it should have {RANKS} ranks of {FILES} squares")
    board = [_LETTERS.index(letter) for letter in "".join(ranks)]
    _check_pieces(board)
    side, clock, number = int(parts[2] == "b"), int(parts[3] or 0), max(int(parts[4] or 1), 1)
    return Setup(np.array(board, np.uint8), side, clock, number)


def write_fen(setup: Setup) -> str:
    letters = "".join(_LETTERS[piece] for piece in setup.board[: RANKS * FILES].tolist())
    ranks = "/".join(re.findall("." * FILES, letters)[::-1])
    rows = re.sub(r"\.+", lambda gap: str(len(gap[0])), ranks)
    return f"{rows} {'wb'[setup.side]} - - {setup.halfmove_clock} {setup.move_number}"


def square_name(square: int) -> str:
    return f"{'abcdefghi'[square % FILES]}{square // FILES + 1}"


def draw(board: np.ndarray, viewer: bool, is_coloured: bool) -> Text:
    """A character is two columns wide."""
    ranks, files = (
        (range(RANKS)[::-1], range(FILES)) if viewer else (range(RANKS), range(FILES)[::-1])
    )
    text = Text("\n")
    for rank in ranks:
        text.append(f"{rank + 1:>2} ")
        for piece in (int(board[rank * FILES + file]) for file in files):
            style = "red" if is_coloured and piece != EMPTY and piece % 2 == 0 else ""
            text.append(" . " if piece == EMPTY else f" {_CHARACTERS[piece]}", style)
        text.append("\n" + f"    {'~' * 26}\n" * (rank == (5 if viewer else 4)))
    return text.append("   " + "".join(f" {'abcdefghi'[file]} " for file in files))


def _check_pieces(board: list[int]) -> None:
    for square, piece in enumerate(board):
        if piece != EMPTY and not may_stand(piece, square):
            raise ValueError(
                f"no {KIND_NAMES[piece >> 1]} of that side can be on {square_name(square)}"
            )
    counts = Counter(board)
    for piece in range(EMPTY):
        if counts[piece] > _MOST[piece >> 1] or (piece >> 1 == GENERAL and not counts[piece]):
            colour = ("Red", "Black")[piece & 1]
            raise ValueError(f"{colour} has {counts[piece]} {KIND_NAMES[piece >> 1]}s")
