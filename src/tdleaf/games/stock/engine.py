"""A stock game, bound to the search that suits it."""

from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from tdleaf.errors import InputError
from tdleaf.games.board import Board, Move, OwnBoards
from tdleaf.games.hooks import GameState, Position, Step
from tdleaf.games.stock import answers, state
from tdleaf.games.stock.rules import Sizes, State
from tdleaf.jit.binding import Binding
from tdleaf.jit.decorators import kernel, with_callees
from tdleaf.jit.records import Record
from tdleaf.models.interface import Model
from tdleaf.models.stock.evaluation import set_weights, weights_record
from tdleaf.search import expectimax, iterative_deepening
from tdleaf.search.state import Shapes, alpha_beta_record

_NUMBER = 0  # `_number` is compiled with another in its place
_LONGEST_TEXT = 1_000_000
_LUCK_STRIDE = 0x2545F4914F6CDD1D


class StockEngine(OwnBoards):
    endings = state.ENDINGS

    def __init__(
        self,
        name: str,
        sizes: Sizes,
        notation: Any,
        modules: tuple[ModuleType, ...] = (),
        functions: dict[str, Any] | None = None,
        salt: str = "",
    ) -> None:
        """The compiled rules are in tdleaf's own `modules`, or are a user's `functions`."""
        self.name, self._sizes, self._notation = name, sizes, notation
        self.players, self.has_chance = sizes.players, sizes.has_chance
        self.uses_alpha_beta = sizes.uses_alpha_beta
        self.state, self.step = state.state_record(sizes), state.step_record(sizes)
        kinds = 2 * min(sizes.moves, answers.MOST_MOVE_KINDS)
        shapes = Shapes(self.state["position"], self.step, weights_record(sizes), sizes.most_moves)
        if self.uses_alpha_beta:
            searches: tuple[ModuleType, ...] = answers, iterative_deepening
            self.search = alpha_beta_record(shapes._replace(piece_targets=kinds, quiet_moves=kinds))
        else:
            searches, self.search = (expectimax,), expectimax.expectimax_record(shapes)
        limits = {"move_limit": _constant(sizes.moves), "feature_limit": _constant(sizes.features)}
        own = SimpleNamespace(**limits, **functions or {})
        self.bound = Binding(*modules, state, *searches, answers=own, salt=salt + repr(sizes))

    def set_weights(self, weights: Record, model: Model) -> None:
        shape = model.architecture.model_dump()
        for name in ("features", "most_active", "points"):
            if shape[name] != getattr(self._sizes, name):
                raise InputError(f"the model does not fit {self.name}: its {name} differ")
        set_weights(weights, model)

    def board(self, text: str | None = None, seed: int = 0) -> Board:
        """Unless the game reads its own positions, the text is the moves from the start."""
        position = self.starts(seed, np.zeros(1, np.int64)).view(np.recarray)[0]
        if text is None:
            return Board(self, position)
        try:
            if len(text) > _LONGEST_TEXT:
                raise ValueError("it is too long")
            if hasattr(self._notation, "read"):
                position.state = np.zeros((), self._sizes.state)
                self._notation.read(text, position.state)
                return Board(self, position)
            board = Board(self, position)
            for word in text.replace(",", " ").split():
                board.push_uci(word)
        except ValueError as error:
            raise InputError(f"position {text[:100]!r}: {error}") from None
        return board

    def starts(self, seed: int, numbers: np.ndarray) -> np.ndarray:
        positions = np.zeros(len(numbers), self.state["position"])
        self.bound(state.set_up)(positions[0])
        positions[:] = positions[0]
        positions["luck"] = numbers + np.int64(seed * _LUCK_STRIDE % 2**62)
        return positions

    def line_of(self, codes: Any) -> list[Move]:
        return super().line_of(
            code for code in codes if not (self.uses_alpha_beta and code == answers.PASS)
        )

    def write(self, position: Position, move_number: int = 1) -> str:
        return self._text_of(position.state)

    def leaf_text(self, step: Step, end: Board) -> str:
        return self._text_of(np.array([step]).view(np.recarray)[0].state)

    def move_name(self, code: int) -> str:
        return str(getattr(self._notation, "move_name", str)(code - 1))

    def parse(self, board: Board, text: str) -> Move:
        if not hasattr(self._notation, "find_move"):
            return super().parse(board, text)
        legal = [move.code - 1 for move in board.legal_moves]
        return self.move_of(self._notation.find_move(board.state.position.state, legal, text) + 1)

    def show(self, board: Board, viewer: bool, is_coloured: bool) -> str:
        position = board.state.position
        score = f"\nScore {position.points:,g}" if self.players == 1 else ""
        return f"\n{getattr(self._notation, 'show', self._text_of)(position.state)}{score}"

    def start_tags(self, position: Position, move_number: int) -> dict[str, str]:
        start = Board(self, position).state.position
        return {"Position": self.write(start)} if hasattr(self._notation, "write") else {}

    def chance_text(self, position: Position) -> str:
        return getattr(self._notation, "chance_text", lambda state: "")(position.state)

    def milestones(self, game: GameState) -> list[int]:
        has_any = hasattr(self._notation, "milestone")
        return [int(self._notation.milestone(game.position.state))] if has_any else []

    def _text_of(self, state: State) -> str:
        if hasattr(self._notation, "write"):
            return str(self._notation.write(state))
        names = (name for name in state.dtype.names if name != "padding_")
        return " ".join(f"{name}={state[name].tolist()}".replace(" ", "") for name in names)


def _number() -> int:
    return _NUMBER


def _constant(number: int) -> Any:
    return kernel(with_callees(_number, {"_NUMBER": number}, str(number)))
