"""Backgammon's positions and plays as text. A position is GNU Backgammon's ID, and the dice."""

import base64
import itertools
import re
from collections import Counter

import numpy as np

from tdleaf.errors import InputError
from tdleaf.games.backgammon.rules import BAR, CHECKERS, OFF, PART_BITS
from tdleaf.games.stock.rules import State

_POSITION = re.compile(r"\s*([A-Za-z0-9+/]{14})\s+([1-6])[-, ]?([1-6])\s*")
_PLACES = {"off": -1, "bar": BAR, "25": BAR, "0": -1} | {str(at + 1): at for at in range(BAR)}


def read(text: str, state: State) -> None:
    """The ID has a 1 for each checker and a 0 after each point, first for the side that waits."""
    if not (parts := _POSITION.fullmatch(text)):
        raise ValueError("write a position ID and the dice, such as 4HPwATDgc/ABMA 31")
    bits = int.from_bytes(base64.b64decode(parts[1] + "=="), "little")
    counts = [len(run) for run in f"{bits:080b}"[::-1].split("0")]
    waiting, rolling = np.array((counts + [0] * 50)[:50]).reshape(2, 25)
    if any(counts[50:]) or max(rolling.sum(), waiting.sum()) > CHECKERS:
        raise ValueError(f"a side has more than {CHECKERS} checkers")
    if (rolling[:BAR] * waiting[BAR - 1 :: -1]).any():
        raise ValueError("both sides have checkers on one point")
    if not rolling.any():
        raise ValueError("the side to move has no checkers")
    state.checkers[:, :OFF] = rolling, waiting
    state.checkers[:, OFF] = CHECKERS - rolling.sum(), CHECKERS - waiting.sum()
    state.low, state.high = sorted(map(int, parts.groups()[1:]))


def write(state: State) -> str:
    counts = np.concatenate([state.checkers[state.side ^ turn, :OFF] for turn in (1, 0)])
    bits = int("".join("1" * count + "0" for count in counts.tolist())[::-1], 2)
    position_id = base64.b64encode(bits.to_bytes(10, "little")).decode()[:14]
    return f"{position_id} {chance_text(state)}".strip()


def chance_text(state: State) -> str:
    return f"{state.high}{state.low}" if state.high else ""


def move_name(move: int) -> str:
    names = ["off", *map(str, range(1, BAR + 1)), "bar"]
    parts = (f"{names[source + 1]}/{names[target + 1]}" for source, target in _parts(move))
    return " ".join(parts) or "pass"


def find_move(state: State, legal: list[int], text: str) -> int:
    """In any order, and also as 24/13, 24/18*/13 or 8/5(2)."""
    typed = [] if text.strip().lower() == "pass" else _typed_parts(text)
    blots = {point for point in range(BAR) if state.checkers[state.side ^ 1, BAR - 1 - point] == 1}

    def hits(parts: list[tuple[int, int]]) -> set[int]:
        return blots & {target for _, target in parts}

    fitting = [move for move in legal if _effect(_parts(move)) == _effect(typed)]
    exact = [move for move in fitting if hits(_parts(move)) == hits(typed)]
    if len(exact or fitting) != 1:
        cause = (
            "could hit in several ways: name the stops" if fitting else "is not a legal play here"
        )
        raise InputError(f"{text[:40]} {cause}")
    return (exact or fitting)[0]


def show(state: State) -> str:
    """The side to move is X, and plays from 24 down to 1."""
    own, other = (state.checkers[state.side ^ turn].tolist() for turn in (0, 1))

    def half(points: range) -> list[str]:
        stacks = (own[at] * "X" or other[BAR - 1 - at] * "O" for at in points)
        cells = [stack if len(stack) <= 5 else [*stack[:4], len(stack)] for stack in stacks]
        rows: list[list[object]] = [[at + 1 for at in points]]
        rows += [[cell[row] if row < len(cell) else "." for cell in cells] for row in range(5)]
        return [
            " |".join("".join(f"{x:>3}" for x in row[at : at + 6]) for at in (0, 6)) for row in rows
        ]

    sides = (
        f"{name}: {side[BAR]} on the bar, {side[OFF]} off."
        for name, side in (("X", own), ("O", other))
    )
    dice = f" X has rolled {state.high}-{state.low}." if state.high else ""
    return "\n".join(
        [*half(range(12, 24)), "", *half(range(11, -1, -1))[::-1], " ".join(sides) + dice]
    )


def _parts(move: int) -> list[tuple[int, int]]:
    parts = (move >> shift & 1023 for shift in range(3 * PART_BITS, -1, -PART_BITS))
    return [((part >> 5) - 1, (part & 31) - 1) for part in parts if part]


def _typed_parts(text: str) -> list[tuple[int, int]]:
    parts: list[tuple[int, int]] = []
    for word in text.lower().replace("*", "").replace(",", " ").split():
        path, times = re.fullmatch(r"(.*?)(?:\(([1-4])\))?", word).groups("1")  # type: ignore[union-attr]
        stops = path.split("/")
        if len(stops) < 2 or not _PLACES.keys() >= {*stops}:
            raise InputError(f"{word[:40]} is not written as from/to, such as 8/5 or bar/22")
        parts += [*itertools.pairwise(_PLACES[stop] for stop in stops)] * int(times)
    return parts


def _effect(parts: list[tuple[int, int]]) -> Counter[int]:
    """The checkers that each place gains."""
    effect = Counter(target for _, target in parts)
    effect.subtract(source for source, _ in parts)
    return effect
