"""A game's compiled side: its records, its code, and how its positions and moves are written."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from tdleaf.games.hooks import GameState, Position, Step
from tdleaf.jit.binding import Binding
from tdleaf.jit.records import Record, new

if TYPE_CHECKING:
    from tdleaf.models.interface import Model

# python-chess's, or those of `games/board.py`, which have the parts of theirs that tdleaf uses.
Board: TypeAlias = Any
Move: TypeAlias = Any


class Engine(ABC):
    name: str
    bound: Binding  # gives any compiled function that calls hooks, for this game
    state: np.dtype  # of a game in progress
    step: np.dtype
    search: np.dtype
    endings: tuple[str, ...]  # in words, by a state's `ending`
    has_chance = False
    uses_alpha_beta = True  # or else expectimax, whose scores are expected points

    @abstractmethod
    def set_weights(self, weights: Record, model: "Model") -> None: ...

    @abstractmethod
    def board(self, text: str | None = None, seed: int = 0) -> Board:
        """From a user's text, or at the start. `seed` decides what chance will do."""

    @abstractmethod
    def load(self, game: GameState, board: Board) -> None:
        """Set a game to a board's position, with as much of its past as a repetition can reach."""

    @abstractmethod
    def move_of(self, code: int) -> Move: ...

    @abstractmethod
    def code_of(self, game: GameState, move: Move) -> int:
        """Of a move that must be legal."""

    @abstractmethod
    def board_at(self, position: Position) -> Board: ...

    @abstractmethod
    def move_text(self, header: np.void, plies: np.ndarray) -> tuple[dict[str, str], str]:
        """Of a transcript, for PGN: the tags that say where it starts, and the moves."""

    @abstractmethod
    def leaf_text(self, step: Step, end: Board) -> str:
        """`end` is the board after the step's line."""

    @abstractmethod
    def parse(self, board: Board, text: str) -> Move:
        """A move as a person types it."""

    @abstractmethod
    def show(self, board: Board, viewer: bool, is_coloured: bool) -> Any:
        """For the terminal. `viewer` is true for the first player."""

    def lenient_board(self, text: str) -> Board:
        """From a GUI, whose slips must be put up with."""
        return self.board(text)

    def name_of(self, board: Board, move: Move) -> str:
        """For people."""
        return str(move)

    def names_of(self, board: Board, line: list[Move]) -> list[str]:
        """It plays the line on the board."""
        names = []
        for move in line:
            names.append(self.name_of(board, move))
            board.push(move)
        return names

    def is_check(self, board: Board) -> bool:
        return False

    def milestones(self, game: GameState) -> list[int]:
        """The highest that a finished game has reached, if the game has any."""
        return []

    def line_of(self, codes: Iterable[int]) -> list[Move]:
        return [self.move_of(code) for code in codes]

    def state_of(self, board: Board) -> GameState:
        self.load(game := new(self.state), board)
        return game

    def positions_of(self, boards: Iterable[Board]) -> np.ndarray:
        game, packed = new(self.state), []
        for board in boards:
            self.load(game, board.copy(stack=False))
            packed.append(game.position.tobytes())
        return np.frombuffer(b"".join(packed), self.state["position"])

    def starts(self, seed: int, numbers: np.ndarray) -> np.ndarray:
        """The usual start of each of these games."""
        return self._start

    @functools.cached_property
    def _start(self) -> np.ndarray:
        return self.positions_of([self.board()])
