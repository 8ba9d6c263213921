"""Xiangqi, bound to the search."""

import numpy as np
from rich.text import Text

from tdleaf.errors import InputError
from tdleaf.games.board import Board, OwnBoards
from tdleaf.games.hooks import Position, Step
from tdleaf.games.xiangqi import answers, features, movegen, notation, position, repetition, state
from tdleaf.games.xiangqi.notation import Setup, square_name
from tdleaf.games.xiangqi.pieces import PIECES, SQUARES
from tdleaf.games.xiangqi.state import set_up
from tdleaf.jit.binding import Binding
from tdleaf.models.board_engine import BoardEngine
from tdleaf.models.evaluation import weights_record
from tdleaf.models.sizes import MAX_WIDTH
from tdleaf.search import accumulators, iterative_deepening
from tdleaf.search.state import Shapes, alpha_beta_record

_RULES = answers, position, movegen, repetition, state


class XiangqiBoard(Board):
    """With what python-chess needs to send it to an engine."""

    uci_variant, chess960 = "xiangqi", False


class XiangqiEngine(OwnBoards, BoardEngine):
    name = "xiangqi"
    bound = Binding(features, *_RULES, accumulators, iterative_deepening)
    endings = state.ENDINGS
    step, layout = features.STEP, features.LAYOUT
    search = alpha_beta_record(
        Shapes(
            position.POSITION,
            step,
            weights_record(layout, step, PIECES * SQUARES),
            movegen.MAX_MOVES,
            accumulator=MAX_WIDTH,
            piece_targets=PIECES * SQUARES,
            quiet_moves=answers.QUIET_MOVES,
        )
    )
    state = state.GAME_STATE

    def board(self, text: str | None = None, seed: int = 0) -> Board:
        try:
            return self.board_from(notation.read_fen(notation.START if text is None else text))
        except ValueError as error:
            raise InputError(f"FEN {str(text)[:100]!r}: {error}") from None

    def board_from(self, setup: Setup) -> Board:
        start = np.zeros(1, position.POSITION)[0]
        if not set_up(start, setup.board, setup.side, setup.halfmove_clock):
            raise ValueError("the side that is not to move is in check, or the generals face")
        return XiangqiBoard(self, start, setup.move_number)

    def board_at(self, position: Position) -> Board:
        return XiangqiBoard(self, position)

    def write(self, position: Position, move_number: int = 1) -> str:
        side, clock = int(position.side), int(position.halfmove_clock)
        return notation.write_fen(Setup(position.board, side, clock, move_number))

    def setup_of(self, step: Step) -> Setup:
        bits = np.unpackbits(step["planes"].view(np.uint8), axis=1, bitorder="little")
        board = (bits[:, :SQUARES].T << np.arange(4, dtype=np.uint8)).sum(axis=1, dtype=np.uint8)
        return Setup(board, int(step["side"]), 0, 1)

    def leaf_text(self, step: Step, end: Board) -> str:
        return notation.write_fen(self.setup_of(step))

    def move_name(self, code: int) -> str:
        return square_name(code & 127) + square_name(code >> 7)

    def show(self, board: Board, viewer: bool, is_coloured: bool) -> Text:
        return notation.draw(board.state.position.board, viewer, is_coloured)

    def is_check(self, board: Board) -> bool:
        return bool(board.state.position.is_check)

    def perspectives(self, king_buckets: int, is_nnue: bool) -> np.ndarray:
        return features.perspectives(is_nnue)
