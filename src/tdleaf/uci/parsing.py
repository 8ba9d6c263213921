"""Reading the arguments of UCI commands. What cannot be understood is skipped, as UCI asks."""

import contextlib
import re
from dataclasses import dataclass, field

from tdleaf.errors import InputError
from tdleaf.games.engine import Board, Engine, Move

_NUMBERS = {"wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime"}
_LARGEST = 2**53


@dataclass
class Go:
    numbers: dict[str, int] = field(default_factory=dict)
    search_moves: list[Move] = field(default_factory=list)
    ponder: bool = False
    infinite: bool = False
    known_result: int | None = None  # of `search_moves`, from the tablebases

    def seconds(self, name: str) -> float | None:
        return max(self.numbers[name], 0) / 1000 if name in self.numbers else None


def parse_go(words: list[str], board: Board) -> Go:
    go, last_word = Go(), ""
    for word in map(str.lower, words):
        with contextlib.suppress(ValueError, OverflowError):
            if word in _NUMBERS or word in ("searchmoves", "ponder", "infinite"):
                last_word = word
                go.ponder |= word == "ponder"
                go.infinite |= word == "infinite"
            elif last_word == "searchmoves":
                go.search_moves.append(board.parse_uci(word))
            elif last_word in _NUMBERS:
                go.numbers[last_word] = max(-_LARGEST, min(int(float(word)), _LARGEST))
    go.search_moves = [move for move in dict.fromkeys(go.search_moves) if move]
    return go


def parse_option(line: str) -> tuple[str, str]:
    """The name in lower case, and the value with its spaces kept."""
    match = re.search(
        r"\bname\s+(.*?)(?:\s+value(?:\s+(.*?))?)?$", line.strip()[:5000], re.IGNORECASE
    )
    return (" ".join(match[1].lower().split()), match[2] or "") if match else ("", "")


class Positions:
    """A GUI sends the whole game before every move, so only the new moves are played."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.board: Board | None = engine.board()  # None after a position that was refused
        self._start, self._moves = ["startpos"], list[str]()

    def set(self, words: list[str]) -> None:
        cut = words.index("moves") if "moves" in words else len(words)
        start, moves = words[:cut], words[cut + 1 :]
        board, self.board = self.board, None
        if board is None or start != self._start or moves[: len(self._moves)] != self._moves:
            board, self._moves = _starting_board(self.engine, start), []
        for word in moves[len(self._moves) :]:
            try:
                board.push_uci(word.lower())
            except ValueError:
                raise InputError(f"{word[:20]} is not a legal move in {board.fen()}") from None
        self.board, self._start, self._moves = board, start, moves


def _starting_board(engine: Engine, words: list[str]) -> Board:
    if "fen" not in words:
        if "startpos" not in words:
            raise InputError("position needs startpos or fen")
        return engine.board()
    return engine.lenient_board(" ".join(words[words.index("fen") + 1 :][:6]))
