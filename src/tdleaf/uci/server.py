"""A model as a UCI engine."""

import dataclasses
import operator
import re
import threading
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import TextIO

from tdleaf.errors import InputError
from tdleaf.games.engine import Board
from tdleaf.games.interface import load_game
from tdleaf.jit.cache import compile_lock
from tdleaf.models.interface import Model
from tdleaf.models.lookup import read_model
from tdleaf.search.team import SearchTeam
from tdleaf.system.garbage import no_full_collections
from tdleaf.system.version import code_digest
from tdleaf.uci.go import UciSearch
from tdleaf.uci.options import Options, declarations, parsed_option
from tdleaf.uci.parsing import Go, Positions, parse_go, parse_option
from tdleaf.uci.tablebases import Tablebases

_LONGEST_LINE = 1_000_000


class UciEngine:
    def __init__(self, model: Model, output: TextIO) -> None:
        if not load_game(model.game).speaks_uci:
            raise InputError(f"UCI is for chess and xiangqi, and this model plays {model.game}")
        self._default_model = self._model = model
        self._output, self._speaking = output, threading.Lock()
        self._options, self._tablebases = Options(), Tablebases("")
        self._positions = Positions(load_game(model.game).engine)
        self._search: UciSearch | None = None
        self._team: SearchTeam | None = None  # made late: `uci` must not wait for the compiler

    @no_full_collections()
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
        variant = f"UCI_Variant type combo default {self._model.game} var {self._model.game}"
        for option in declarations() + [variant] * (self._model.game != "chess"):
            self._say(f"option name {option}")
        self._say("uciok")

    def _confirm_ready(self, _: str) -> None:
        self._ready_team()
        self._say("readyok")

    def _set_option(self, rest: str) -> None:
        name, value = parse_option(rest)
        if name == "clear hash":
            self._new_game()
        elif (name, value.lower()) != ("uci_variant", self._model.game):
            self._change(dataclasses.replace(self._options, **parsed_option(name, value)), name)

    def _change(self, options: Options, name: str) -> None:
        """A value that is refused changes nothing."""
        if name == "model":
            model = read_model(options.model) if options.model else self._default_model
            if model.game != self._model.game:
                raise InputError(f"{options.model} plays {model.game}, and not {self._model.game}")
            self._model = model
        if name == "syzygypath":
            self._tablebases.close()
            self._tablebases = Tablebases(options.syzygy_path)
            self._say(f"info string found {self._tablebases.files} tablebase files")
        sizes = operator.attrgetter("hash_mb", "threads", "lines")
        if name == "model" or sizes(options) != sizes(self._options):
            self._team = None
        self._options = options

    def _new_game(self, _: str = "") -> None:
        self._stop()
        self._ready_team().new_game()

    def _go(self, rest: str) -> None:
        self._stop()
        board, team = self._positions.board, self._ready_team()
        if board is None:
            self._say("info string error: the last position was refused\nbestmove 0000")
            return
        team.main.engine.load(self._game, board)
        go = parse_go(rest.split(), board)
        if self._tablebases.files and self._model.game == "chess" and self._game.move_count:
            self._narrow(go, board)
        self._search = UciSearch(team, self._game, go, self._options, self._say)
        self._search.start()

    def _narrow(self, go: Go, board: Board) -> None:
        if probe := self._tablebases.probe(board, go.search_moves or list(board.legal_moves)):
            go.known_result, go.search_moves = probe

    def _stop(self, _: str = "") -> None:
        if self._search:
            self._search.finish()
        self._search = None

    def _ready_team(self) -> SearchTeam:
        """With all the compiled code loaded, so that none of that is on the clock."""
        if self._team is None:
            options, engine = self._options, self._positions.engine
            with compile_lock():
                board = engine.board()
                board.push(next(iter(board.legal_moves)))
                self._team = SearchTeam(
                    self._model, options.hash_mb, options.threads, options.lines
                )
                self._game = engine.state_of(board)
                self._team.main.set_limits(depth=1)
                self._team.main.search(self._game)
            self._team.new_game()
        return self._team


def _text_after(word: str, line: str) -> str:
    return re.split(rf"(?i)(?<!\S){word}(?!\S)", line, maxsplit=1)[-1]
