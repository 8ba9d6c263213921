"""Chess, bound to the search."""

import chess
import numpy as np

from tdleaf.errors import InputError
from tdleaf.games.chess import answers, attack_inputs, console, features, steps
from tdleaf.games.chess.rules import movegen, notation, position, state, static_exchange
from tdleaf.games.chess.rules.boards import board_from_fen, check_board
from tdleaf.games.chess.rules.moves import MAX_MOVES
from tdleaf.games.chess.rules.pieces import PIECE_SQUARES
from tdleaf.games.chess.writing import LONGEST_PGN_PLY, fen_of, write_moves
from tdleaf.games.hooks import Position, Step
from tdleaf.jit.binding import Binding
from tdleaf.models.board_engine import BoardEngine
from tdleaf.models.evaluation import weights_record
from tdleaf.models.evaluator import calls
from tdleaf.models.sizes import MAX_WIDTH
from tdleaf.search import accumulators, iterative_deepening
from tdleaf.search.state import Shapes, alpha_beta_record

_RULES = answers, position, movegen, state, static_exchange


class ChessEngine(BoardEngine):
    name = "chess"
    bound = Binding(
        features, attack_inputs, calls, *_RULES, steps, accumulators, iterative_deepening
    )
    endings = state.ENDINGS
    step, layout = steps.STEP, features.LAYOUT
    search = alpha_beta_record(
        Shapes(
            position.POSITION,
            step,
            weights_record(layout, step, PIECE_SQUARES),
            MAX_MOVES,
            accumulator=MAX_WIDTH,
            piece_targets=PIECE_SQUARES,
            quiet_moves=answers.QUIET_MOVES,
        )
    )
    state = state.GAME_STATE

    load = staticmethod(notation.load_board)
    move_of = staticmethod(notation.to_chess_move)
    code_of = staticmethod(notation.from_chess_move)
    parse = staticmethod(console.parse_move)
    show = staticmethod(console.draw)

    def board(self, text: str | None = None, seed: int = 0) -> chess.Board:
        return chess.Board() if text is None else board_from_fen(text)

    def lenient_board(self, text: str) -> chess.Board:
        """Board editors leave in castling rights that are gone."""
        try:
            board = chess.Board(text)
        except ValueError as error:
            raise InputError(str(error)[:200]) from None
        if set("".join(text.split()[2:3])) <= set("KQkq-"):
            board.castling_rights = board.clean_castling_rights()
        return check_board(board)

    def board_at(self, position: Position) -> chess.Board:
        return chess.Board(fen_of(position))

    def is_check(self, board: chess.Board) -> bool:
        return board.is_check()

    def name_of(self, board: chess.Board, move: chess.Move) -> str:
        return board.san(move)

    def leaf_text(self, step: Step, end: chess.Board) -> str:
        return end.fen()

    def move_text(self, header: np.void, plies: np.ndarray) -> tuple[dict[str, str], str]:
        fen = fen_of(header["start"], int(header["first_move"]))
        text, game = np.empty(LONGEST_PGN_PLY * len(plies), np.uint8), np.zeros(1, self.state)[0]
        moves = text[: write_moves(header, plies, game, text, 0)].tobytes().decode()
        return {} if fen == chess.STARTING_FEN else {"SetUp": "1", "FEN": fen}, moves

    def perspectives(self, king_buckets: int, is_nnue: bool) -> np.ndarray:
        return features.perspectives(king_buckets, is_nnue)
