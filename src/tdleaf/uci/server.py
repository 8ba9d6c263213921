"""A model as a UCI engine."""

import re
import threading
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import TextIO

import chess

from tdleaf.errors import InputError
from tdleaf.games.chess.rules.notation import game_from_board, load_board
from tdleaf.jit.cache import compile_lock
from tdleaf.models.interface import Model
from tdleaf.models.lookup import read_model
from tdleaf.search.searcher import DEFAULT_HASH_MB, Searcher
from tdleaf.search.time_management import DEFAULT_OVERHEAD
from tdleaf.system.version import code_digest
from tdleaf.uci.go import UciSearch
from tdleaf.uci.parsing import Positions, parse_go, parse_option

_MAX_HASH_MB = 4096
_MAX_OVERHEAD_MS = 5000
_LONGEST_LINE = 1_000_000
_OPTIONS = (
    "Model type string default <empty>",
    f"Hash type spin default {DEFAULT_HASH_MB} min 1 max {_MAX_HASH_MB}",
    "Clear Hash type button",
    "Threads type spin default 1 min 1 max 1",
    f"Move Overhead type spin default {1000 * DEFAULT_OVERHEAD:.0f} min 0 max {_MAX_OVERHEAD_MS}",
    "Ponder type check default false",
)


class UciEngine:
    def __init__(self, model: Model, output: TextIO) -> None:
        self._default_model = self._model = model
        self._output, self._speaking = output, threading.Lock()
        self._hash_mb, self._overhead = DEFAULT_HASH_MB, DEFAULT_OVERHEAD
        self._positions = Positions()
        self._search: UciSearch | None = None
        self._searcher: Searcher | None = None  # made late: `uci` must not wait for the compiler

    def serve(self, lines: Iterable[str]) -> None:
        """Until `quit`, or the end of the input and of any search that has a limit."""
        commands: dict[str, Callable[[str], None]] = {
            "uci": self._identify,
            "isready": self._confirm_ready,
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "position": lambda rest: self._positions.set(rest.split()),
            "go": self._go,
            "ponderhit": lambda _: self._search.ponder_hit() if self._search else None,
            "stop": self._stop,
            "quit": self._stop,
        }
        for whole_line in lines:
            line = whole_line[:_LONGEST_LINE]
            words = line.lower().split()
            command = next((word for word in words if word in commands), None)
            try:
                if command:
                    commands[command](_text_after(command, line))
                elif words and words[0] not in ("debug", "register"):
                    raise InputError(f"unknown command {words[0][:40]!r}")
            except InputError as error:
                self._say(f"info string error: {' '.join(str(error).split())}")
            if command == "quit":
                return
        if self._search and not self._search.is_endless:
            self._search.join()
        self._stop()

    def _say(self, line: str) -> None:
        with self._speaking:
            print(line, file=self._output, flush=True)

    def _identify(self, _: str) -> None:
        # The command is a stub that never changes, so the name tells one build from another.
        build = f"{code_digest()[:8]}-{self._model.sha256[:8]}"
        self._say(f"id name tdleaf {version('tdleaf')} {build}\nid author the tdleaf contributors")
        for option in _OPTIONS:
            self._say(f"option name {option}")
        self._say("uciok")

    def _confirm_ready(self, _: str) -> None:
        self._ready_searcher()
        self._say("readyok")

    def _set_option(self, rest: str) -> None:
        name, value = parse_option(rest)
        if name == "move overhead":
            self._overhead = _spin(name, value, 0, _MAX_OVERHEAD_MS) / 1000
        elif name == "hash":
            self._hash_mb, self._searcher = _spin(name, value, 1, _MAX_HASH_MB), None
        elif name == "model":
            is_default = value in ("", "<empty>")
            self._model = self._default_model if is_default else read_model(value.strip('"'))
            self._searcher = None
        elif name == "clear hash":
            self._new_game()
        elif name not in ("threads", "ponder"):
            raise InputError(f"there is no option {name[:40]!r}")

    def _new_game(self, _: str = "") -> None:
        self._stop()
        self._ready_searcher().new_game()

    def _go(self, rest: str) -> None:
        self._stop()
        board, searcher = self._positions.board, self._ready_searcher()
        if board is None:
            self._say("info string error: the last position was refused\nbestmove 0000")
            return
        load_board(self._game, board)
        go = parse_go(rest.split(), board)
        self._search = UciSearch(searcher, self._game, go, self._overhead, self._say)
        self._search.start()

    def _stop(self, _: str = "") -> None:
        if self._search:
            self._search.finish()
        self._search = None

    def _ready_searcher(self) -> Searcher:
        """With all the compiled code loaded, so that none of that is on the clock."""
        if self._searcher is None:
            with compile_lock():
                board = chess.Board()
                board.push_uci("g1f3")
                game, self._searcher = game_from_board(board), Searcher(self._model, self._hash_mb)
                self._searcher.set_limits(depth=1)
                self._searcher.search(game)
            self._game = game
        return self._searcher


def _text_after(word: str, line: str) -> str:
    return re.split(rf"(?i)(?<!\S){word}(?!\S)", line, maxsplit=1)[-1]


def _spin(name: str, value: str, least: int, most: int) -> int:
    try:
        return max(least, min(int(value), most))
    except ValueError:
        raise InputError(f"{name} takes a whole number, not {value[:40]!r}") from None
