"""FEN, UCI and PGN's move text, in compiled code: a run plays 100,000 moves a second.

Each function writes ASCII into `text` from `at` on, and returns where it has stopped.
"""

import numpy as np

from tdleaf.games.chess.rules.moves import CASTLING, is_promotion, source_of, special_of, target_of
from tdleaf.games.chess.rules.pieces import EMPTY, PAWN, WHITE
from tdleaf.games.chess.rules.position import Position, captured_piece, piece_on
from tdleaf.games.chess.rules.state import push, restart
from tdleaf.games.chess.steps import Step, piece_at
from tdleaf.games.hooks import GameState
from tdleaf.jit.decorators import compiled, subroutine
from tdleaf.jit.records import Record
from tdleaf.search.scores import DECISIVE, MATE

LONGEST_FEN, LONGEST_UCI, LONGEST_PGN_PLY = 100, 5, 52
_LINE_LENGTH = 71  # which leaves room for the result


def _ascii(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


_PIECES, _CASTLING, _SIDES = _ascii("PpNnBbRrQqKk"), _ascii("KQkq"), _ascii("wb")
_SHORT, _LONG, _EVAL, _EVAL_END = map(_ascii, ("O-O", "O-O-O", "{ [%eval ", "] }"))
_NO_RIGHTS, _DOTS = _ascii(" - - 0 1"), _ascii("...")
_A, _ZERO, _SPACE, _NEWLINE, _SLASH, _DASH, _DOT, _COMMA, _TAKES, _EQUALS, _CHECK, _MATE = map(
    ord, "a0 \n/-.,x=+#"
)


@compiled
def write_fen(position: Position, move_number: int, text: np.ndarray, at: int) -> int:
    at = _put(_SPACE, text, _board(position.board, position.side, text, at))
    for right in range(4):
        if position.castling >> right & 1:
            at = _put(_CASTLING[right], text, at)
    at = _put(_SPACE, text, at if position.castling else _put(_DASH, text, at))
    at = _square(position.en_passant, text, at) if position.en_passant else _put(_DASH, text, at)
    at = _number(position.halfmove_clock, text, _put(_SPACE, text, at))
    return _number(move_number, text, _put(_SPACE, text, at))


@subroutine
def write_leaf(step: Step, board: np.ndarray, text: np.ndarray, at: int) -> int:
    """A step has just the pieces and the side to move. `board` is room for 64 pieces."""
    for square in range(64):
        board[square] = piece_at(step, square)
    return _word(_NO_RIGHTS, text, _board(board, step.side, text, at))


@subroutine
def write_uci(move: int, text: np.ndarray, at: int) -> int:
    at = _square(target_of(move), text, _square(source_of(move), text, at))
    return _put(_PIECES[2 * special_of(move) + 1], text, at) if is_promotion(move) else at


@compiled
def write_moves(
    header: Record, plies: np.ndarray, game: GameState, text: np.ndarray, at: int
) -> int:
    """Of one transcript, with a space after each. `game` is room to play them in."""
    restart(game, header.start)
    line_start, needs_number = at, True
    for index, ply in enumerate(plies):
        word_start, is_white = at, game.position.side == WHITE
        if is_white or needs_number:
            at = _number(move_number(header, index), text, at)
            at = _put(_SPACE, text, _word(_DOTS[: 1 if is_white else 3], text, at))
        at = _play_san(game, ply.move, text, at)
        if ply.depth:
            at = _evaluation(ply.step.score, ply.depth, text, _put(_SPACE, text, at))
        if at - line_start > _LINE_LENGTH:
            text[word_start - 1], line_start = _NEWLINE, word_start
        at, needs_number = _put(_SPACE, text, at), ply.depth > 0
    return at


@subroutine
def move_number(header: Record, ply: int) -> int:
    return header.first_move + (ply + header.start.side) // 2


@subroutine
def _play_san(game: GameState, move: int, text: np.ndarray, at: int) -> int:
    source, target = source_of(move), target_of(move)
    piece, takes = piece_on(game.position, source), captured_piece(game.position, move) != EMPTY
    if special_of(move) == CASTLING:
        at = _word(_SHORT, text, at) if target > source else _word(_LONG, text, at)
    else:
        if piece >> 1 != PAWN:
            at = _disambiguation(game, move, text, _put(_PIECES[piece & ~1], text, at))
        elif takes:
            at = _put(_A + source % 8, text, at)
        at = _square(target, text, _put(_TAKES, text, at) if takes else at)
        if is_promotion(move):
            at = _put(_PIECES[2 * special_of(move)], text, _put(_EQUALS, text, at))
    push(game, move)
    return _put(_CHECK if game.move_count else _MATE, text, at) if game.position.checkers else at


@subroutine
def _disambiguation(game: GameState, move: int, text: np.ndarray, at: int) -> int:
    """The file if that tells the piece from its rivals, else the rank, else both."""
    source, has_rival, shares_file, shares_rank = source_of(move), False, False, False
    for index in range(game.move_count):
        other = source_of(game.moves[index])
        is_alike = piece_on(game.position, other) == piece_on(game.position, source)
        if is_alike and other != source and target_of(game.moves[index]) == target_of(move):
            has_rival = True
            shares_file |= other % 8 == source % 8
            shares_rank |= other // 8 == source // 8
    if has_rival and (shares_rank or not shares_file):
        at = _put(_A + source % 8, text, at)
    return _number(1 + source // 8, text, at) if shares_file else at


@subroutine
def _evaluation(score: int, depth: int, text: np.ndarray, at: int) -> int:
    """For White, in the form that Lichess and python-chess read."""
    at, size = _word(_EVAL, text, at), abs(score)
    at = _put(_MATE, text, at) if size >= DECISIVE else at
    at = _put(_DASH, text, at) if score < 0 else at
    if size >= DECISIVE:
        at = _number((MATE - size + 1) // 2, text, at)
    else:
        at = _put(_DOT, text, _number(size // 100, text, at))
        at = _number(size % 10, text, _number(size // 10 % 10, text, at))
    return _word(_EVAL_END, text, _number(depth, text, _put(_COMMA, text, at)))


@subroutine
def _board(board: np.ndarray, side: int, text: np.ndarray, at: int) -> int:
    for rank in range(7, -1, -1):
        empty = 0
        for square in range(8 * rank, 8 * rank + 8):
            if board[square] != EMPTY:
                at = _put(_PIECES[board[square]], text, _number(empty, text, at) if empty else at)
            empty = empty + 1 if board[square] == EMPTY else 0
        at = _put(_SLASH if rank else _SPACE, text, _number(empty, text, at) if empty else at)
    return _put(_SIDES[side], text, at)


@subroutine
def _square(square: int, text: np.ndarray, at: int) -> int:
    return _number(1 + square // 8, text, _put(_A + square % 8, text, at))


@subroutine
def _number(number: int, text: np.ndarray, at: int) -> int:
    power = 1
    while power * 10 <= number:
        power *= 10
    while power:
        at, power = _put(_ZERO + number // power % 10, text, at), power // 10
    return at


@subroutine
def _word(word: np.ndarray, text: np.ndarray, at: int) -> int:
    for index in range(len(word)):
        text[at + index] = word[index]
    return at + len(word)


@subroutine
def _put(letter: int, text: np.ndarray, at: int) -> int:
    text[at] = letter
    return at + 1


def fen_of(position: Position, move_number: int = 1) -> str:
    text = np.empty(LONGEST_FEN, np.uint8)
    return text[: write_fen(position, move_number, text, 0)].tobytes().decode()
