"""Boards and moves for the games that python-chess does not know, with the same methods."""

from __future__ import annotations

import copy
import textwrap
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from tdleaf.errors import InputError
from tdleaf.games.engine import Engine
from tdleaf.games.hooks import FIRST_PLAYER, GameState, Position, Step, push, restart
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record


@dataclass(frozen=True)
class Move:
    code: int = field(repr=False)
    name: str

    def __str__(self) -> str:
        return self.name

    def uci(self) -> str:
        return self.name


class Board:
    """A game's start and moves, with its compiled state as they leave it."""

    def __init__(self, engine: OwnBoards, start: Position, first_move: int = 1) -> None:
        self._engine, self._start, self._first_move = engine, _copied(start), first_move
        self.state: GameState = np.zeros(1, engine.state).view(np.recarray)[0]
        self.move_stack: list[Move] = []
        engine.bound(restart)(self.state, self._start)

    @property
    def turn(self) -> bool:
        """True for the first player."""
        return bool(self.state.position.side == FIRST_PLAYER)

    @property
    def fullmove_number(self) -> int:
        plies = len(self.move_stack) + int(self._start.side)
        return self._first_move + plies // self._engine.players

    @property
    def legal_moves(self) -> list[Move]:
        return self._engine.line_of(self.state.moves[: self.state.move_count].tolist())

    def push(self, move: Move) -> None:
        self._engine.bound(push)(self.state, self._engine.code_of(self.state, move))
        self.move_stack.append(move)

    def pop(self) -> Move:
        *kept, last = self.move_stack
        self.move_stack = []
        self._engine.bound(restart)(self.state, self._start)
        for move in kept:
            self.push(move)
        return last

    def parse_uci(self, text: str) -> Move:
        return self._engine.parse(self, text)

    def push_uci(self, text: str) -> Move:
        self.push(move := self.parse_uci(text))
        return move

    def root(self) -> Self:
        return type(self)(self._engine, self._start, self._first_move)

    def copy(self, stack: bool = True) -> Self:
        if not stack:
            return type(self)(self._engine, self.state.position, self.fullmove_number)
        twin = copy.copy(self)
        twin.state, twin.move_stack = _copied(self.state), [*self.move_stack]
        return twin

    def fen(self, **style: Any) -> str:
        """The position as text, which in chess is FEN."""
        return self._engine.write(self.state.position, self.fullmove_number)

    def has_insufficient_material(self, colour: bool) -> bool:
        return False


class OwnBoards(Engine):
    players = 2

    @abstractmethod
    def write(self, position: Position, move_number: int = 1) -> str: ...

    @abstractmethod
    def move_name(self, code: int) -> str: ...

    def start_tags(self, position: Position, move_number: int) -> dict[str, str]:
        return {"SetUp": "1", "FEN": self.write(position, move_number)}

    def chance_text(self, position: Position) -> str:
        """What chance has just decided, if people would write that beside the next move."""
        return ""

    def load(self, game: GameState, board: Board) -> None:
        self.bound(_copy)(board.state, game)

    def move_of(self, code: int) -> Move:
        return Move(int(code), self.move_name(int(code)))

    def code_of(self, game: GameState, move: Move) -> int:
        if move.code not in game.moves[: game.move_count]:
            raise InputError(f"{move} is not a legal move")
        return move.code

    def board_at(self, position: Position) -> Board:
        return Board(self, position)

    def parse(self, board: Board, text: str) -> Move:
        wanted = " ".join(text.lower().split())
        for move in board.legal_moves:
            if move.name.lower() == wanted:
                return move
        raise InputError(f"{text[:40]} is not a legal move here")

    def move_text(self, header: np.void, plies: np.ndarray) -> tuple[dict[str, str], str]:
        board, words = Board(self, header["start"], int(header["first_move"])), list[str]()
        tags = {
            "Variant": self.name,
            **self.start_tags(_copied(header["start"]), board.fullmove_number),
        }
        for move in self.line_of(plies["move"].tolist()):
            number, chance = board.fullmove_number, self.chance_text(board.state.position)
            words += [f"{number}."] if board.turn else [] if words else [f"{number}..."]
            words += [f"{{{chance}}}", move.name] if chance else [move.name]
            board.push(move)
        lines = textwrap.fill(" ".join(words), 70, break_long_words=False, break_on_hyphens=False)
        return tags, f"{lines} "

    def ply_columns(self, transcripts: Trajectories) -> dict[str, Any]:
        """For a table of games."""
        players, positions, leaves, end = [], [], [], 0
        for header in transcripts.episodes:
            board = Board(self, header["start"], int(header["first_move"]))
            for ply in transcripts.steps[end : (end := end + int(header["length"]))]:
                players.append(not board.turn)
                positions.append(board.fen())
                leaves.append(self.leaf_text(_copied(ply["step"]), board) if ply["depth"] else None)
                board.push(self.move_of(ply["move"]))
        moves = [self.move_name(code) for code in transcripts.steps["move"].tolist()]
        player = np.array(players, np.int8)
        return {"player": player, "position": positions, "move": moves, "leaf": leaves}


@compiled
def _copy(source: GameState, target: GameState) -> None:
    copy_record(source, target)


def _copied(element: np.void | Step) -> Any:
    return np.frombuffer(bytearray(element.tobytes()), element.dtype).view(np.recarray)[0]
