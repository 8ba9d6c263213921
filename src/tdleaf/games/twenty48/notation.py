"""2048's positions and moves as text."""

import re

import numpy as np

from tdleaf.errors import InputError
from tdleaf.games.stock.rules import State

_MOVES = ("up", "down", "left", "right")
_POWERS = {str(2**power if power else 0): power for power in range(16)}


def read(text: str, state: State) -> None:
    tiles = re.findall(r"[^\s,/]+", text)
    if len(tiles) != 16:
        raise ValueError(f"it has {len(tiles)} tiles, and not 16")
    for tile in tiles:
        if tile not in _POWERS:
            raise ValueError(f"{tile[:20]} is not 0, or a power of two from 2 to 32768")
    board = sum(_POWERS[tile] << 4 * cell for cell, tile in enumerate(tiles))
    if not board:
        raise ValueError("the board is empty")
    state.board = np.uint64(board).view(np.int64)


def write(state: State) -> str:
    return " ".join(map(str, _tiles(state)))


def show(state: State) -> str:
    cells = [f"{tile or '.':>6}" for tile in _tiles(state)]
    return "\n".join("".join(cells[first : first + 4]) for first in range(0, 16, 4))


def move_name(move: int) -> str:
    return _MOVES[move]


def find_move(state: State, legal: list[int], text: str) -> int:
    """A move's first letter will do."""
    for move in legal:
        if text and _MOVES[move].startswith(text.lower()):
            return move
    raise InputError(f"{text[:40]} is not a legal move here")


def milestone(state: State) -> int:
    return max(_tiles(state))


def _tiles(state: State) -> list[int]:
    powers = (int(state.board) >> 4 * cell & 15 for cell in range(16))
    return [2**power if power else 0 for power in powers]
