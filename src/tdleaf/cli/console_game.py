"""A person against a model, in the terminal."""

import contextlib
import time
from pathlib import Path

import chess
import chess.pgn
from rich.text import Text

from tdleaf.arena.pgn import RESULTS, roster
from tdleaf.arena.players.builtin import ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.cli import terminal
from tdleaf.errors import TdleafError
from tdleaf.games.chess.formats.pgn_writer import PgnFile
from tdleaf.games.chess.rules.notation import game_from_board
from tdleaf.games.chess.rules.state import ENDINGS, result_for_white

_HELP = "Type a move (Nf3 or g1f3), or: undo, moves, resign, quit."
_SQUARE_COLOURS = {
    (0, False): "#b58863",
    (1, False): "#e0c79b",
    (0, True): "#aaa23a",
    (1, True): "#cdd26a",
}

say = terminal.out.print


class ConsoleGame:
    def __init__(
        self, spec: PlayerSpec, board: chess.Board, person: chess.Color, pgn: Path
    ) -> None:
        assert spec.model
        self._pgn = PgnFile(pgn)
        self._model = ModelPlayer(spec, spec.model)
        self._board, self._person = board, person
        self._clock, self._result = spec.limit.clock, "*"

    def run(self) -> None:
        """However it ends, the game so far is saved."""
        say(_HELP)
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            while self._result == "*":
                self._take_turn()
        if self._board.move_stack:
            names = ["Human", self._model.spec.name]
            game = chess.pgn.Game.from_board(self._board)
            game.headers.update(roster("tdleaf play", *(names if self._person else names[::-1])))
            game.headers["Result"] = self._result
            try:
                self._pgn.add(f"{game}\n\n")
            except TdleafError:
                say(f"\nThe game could not be saved, so here it is:\n\n{game}\n")
                raise
            say(f"\nThe game is saved in {terminal.typed(self._pgn.path)}")

    def _take_turn(self) -> None:
        board, game = self._board, game_from_board(self._board)
        if game.ending:
            self._result = RESULTS[result_for_white(game)]
            say(draw(board, self._person), f"\n{self._result}: {ENDINGS[game.ending]}", sep="")
        elif board.turn == self._person:
            say(draw(board, self._person))
            while not self._obey(
                input("Check! Your move: " if board.is_check() else "Your move: ").strip()
            ):
                pass
        else:
            started = time.monotonic()
            self._model.think(game, self._clock)
            if self._clock is not None:
                self._clock += self._model.spec.limit.increment - (time.monotonic() - started)
            result = self._model.searcher.result()
            opinion = f"{result.score / 100:+.2f}" if result.mate is None else f"mate {result.mate}"
            move = board.san_and_push(result.move)
            say(f"{self._model.spec.name} plays {move} ({opinion}, depth {result.depth})")

    def _obey(self, text: str) -> bool:
        """Whether the game has changed."""
        board, command = self._board, text.lower()
        if command in ("quit", "exit", "q"):
            raise EOFError
        if command == "resign":
            self._result = "0-1" if self._person else "1-0"
            return True
        if command == "undo" and len(board.move_stack) >= 2:
            board.pop()
            board.pop()
            return True
        if command in ("undo", "moves", "help", "?", ""):
            moves = " ".join(sorted(map(board.san, board.legal_moves)))
            say(
                {"undo": "There is no move of yours to take back.", "moves": moves}.get(
                    command, _HELP
                )
            )
            return False
        return self._play(text)

    def _play(self, text: str) -> bool:
        # As typed first, since bxc3 and Bxc3 may both be legal.
        for spelling in (text, text.lower(), text.capitalize(), text.upper()):
            try:
                if move := self._board.parse_san(spelling):
                    self._board.push(move)
                    return True
            except chess.AmbiguousMoveError:
                say(f"{text} is ambiguous: name the piece's file or rank too.")
                return False
            except ValueError:
                continue
        say(f"{text[:40]} is not a legal move here. `moves` lists them.")
        return False


def draw(board: chess.Board, viewer: chess.Color) -> Text:
    """Coloured squares on a terminal, and letters where there is no colour."""
    ranks, files = (range(7, -1, -1), range(8)) if viewer else (range(8), range(7, -1, -1))
    last = board.peek() if board.move_stack else None
    is_coloured, text = terminal.out.color_system and not terminal.out.no_color, Text("\n")
    for rank in ranks:
        text.append(f"{rank + 1} ")
        for square in (chess.square(file, rank) for file in files):
            piece = board.piece_at(square)
            if not is_coloured:
                text.append(f" {piece or '.'} ")
                continue
            has_changed = last is not None and square in (last.from_square, last.to_square)
            background = _SQUARE_COLOURS[(rank + square) % 2, has_changed]
            figure = chess.UNICODE_PIECE_SYMBOLS[piece.symbol().lower()] if piece else " "
            text.append(
                f" {figure} ",
                f"{'#ffffff' if piece and piece.color else '#000000'} on {background}",
            )
        text.append("\n")
    return text.append("  " + "".join(f" {chess.FILE_NAMES[file]} " for file in files))
