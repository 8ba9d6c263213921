"""A person against a model, in the terminal."""

import contextlib
import time
from pathlib import Path

from tdleaf.arena.game_loop import new_record
from tdleaf.arena.pgn import RESULTS, board_to_pgn, roster
from tdleaf.arena.players.builtin import ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.cli import terminal
from tdleaf.errors import InputError, TdleafError
from tdleaf.games.chess.formats.pgn_writer import PgnFile
from tdleaf.games.engine import Board
from tdleaf.games.hooks import points
from tdleaf.games.interface import load_game
from tdleaf.search.searcher import SearchResult

_HELP = "Type a move, or: moves, hint, eval, undo, resign, quit."

say = terminal.out.print


class ConsoleGame:
    def __init__(self, spec: PlayerSpec, board: Board, person: bool, pgn: Path) -> None:
        """`person` is true if the person is the first player."""
        assert spec.model
        self._pgn = PgnFile(pgn)
        self._model = ModelPlayer(spec, spec.model)
        self._engine, self._is_alone = self._model.engine, load_game(spec.game).players == 1
        self._board, self._person = board, person
        self._clock, self._result = spec.limit.clock, "*"
        self._own_plies: list[int] = []  # at which the person moved

    def run(self) -> None:
        """However it ends, the game so far is saved."""
        say(_HELP)
        self._model.new_game()
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            while self._result == "*":
                self._take_turn()
        if self._board.move_stack:
            names = ["Human", self._model.spec.name]
            tags = roster("tdleaf play", *(names if self._person else names[::-1]))
            tags["Result"] = self._result
            text = board_to_pgn(self._engine, tags, self._board, new_record(self._engine))
            try:
                self._pgn.add(text)
            except TdleafError:
                say(f"\nThe game could not be saved, so here it is:\n\n{text}")
                raise
            say(f"\nThe game is saved in {terminal.typed(self._pgn.path)}")

    def _take_turn(self) -> None:
        board, engine = self._board, self._engine
        game = engine.state_of(board)
        if game.ending:
            self._show()
            total = engine.bound(points)(game)
            self._result = RESULTS[(total > 0) - (total < 0)]
            verdict = f"Score {total:,g}" if self._is_alone else self._result
            say(f"{verdict}: {engine.endings[game.ending]}")
        elif board.turn == self._person:
            self._show()
            while not self._obey(input(f"{'Check! ' * engine.is_check(board)}Your move: ").strip()):
                pass
        else:
            started, result = time.monotonic(), self._think()
            if self._clock is not None:
                self._clock += self._model.spec.limit.increment - (time.monotonic() - started)
            move = engine.name_of(board, result.move)
            say(f"{self._model.spec.name} plays {move} ({self._opinion(result)})")
            board.push(result.move)

    def _obey(self, text: str) -> bool:
        """Whether the game has changed."""
        board, engine, command = self._board, self._engine, text.lower()
        if command in ("quit", "exit", "q"):
            raise EOFError
        if command == "resign":
            self._result = "0-1" if self._person else "1-0"
            return True
        if command == "undo":
            return self._undo()
        if command == "moves":
            names = sorted(engine.name_of(board, move) for move in board.legal_moves)
            say((", " if any(" " in name for name in names) else " ").join(names))
        elif command == "hint":
            say(f"Try {engine.name_of(board, self._think().move)}.")
        elif command == "eval":
            say(f"For you: {self._opinion(result := self._think())}, after {self._line(result)}")
        elif command in ("help", "?", ""):
            say(_HELP)
        else:
            return self._play(text)
        return False

    def _play(self, text: str) -> bool:
        try:
            move = self._engine.parse(self._board, text)
        except InputError as error:
            say(f"{error}. `moves` lists the legal ones.")
            return False
        self._own_plies.append(len(self._board.move_stack))
        self._board.push(move)
        return True

    def _undo(self) -> bool:
        if not self._own_plies:
            say("There is no move of yours to take back.")
            return False
        for _ in range(len(self._board.move_stack) - self._own_plies.pop()):
            self._board.pop()
        return True

    def _think(self) -> SearchResult:
        self._model.think(self._engine.state_of(self._board), self._clock)
        return self._model.searcher.result()

    def _opinion(self, result: SearchResult) -> str:
        score = result.score / 100 if self._engine.uses_alpha_beta else result.score
        value = f"{score:+,.2f}" if result.mate is None else f"mate {result.mate}"
        return f"{value}, depth {result.depth}"

    def _line(self, result: SearchResult) -> str:
        return " ".join(self._engine.names_of(self._board.copy(), result.line))

    def _show(self) -> None:
        is_coloured = bool(terminal.out.color_system) and not terminal.out.no_color
        say(self._engine.show(self._board, self._person, is_coloured))
