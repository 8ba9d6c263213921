"""Chess in the terminal: drawing a board, and reading a move."""

import chess
from rich.text import Text

from tdleaf.errors import InputError

_SQUARE_COLOURS = {
    (0, False): "#b58863",
    (1, False): "#e0c79b",
    (0, True): "#aaa23a",
    (1, True): "#cdd26a",
}


def parse_move(board: chess.Board, text: str) -> chess.Move:
    # As typed first, since bxc3 and Bxc3 may both be legal.
    for spelling in (text, text.lower(), text.capitalize(), text.upper()):
        try:
            if move := board.parse_san(spelling):
                return move
        except chess.AmbiguousMoveError:
            raise InputError(f"{text} is ambiguous: name the piece's file or rank too") from None
        except ValueError:
            continue
    raise InputError(f"{text[:40]} is not a legal move here")


def draw(board: chess.Board, viewer: chess.Color, is_coloured: bool) -> Text:
    """Coloured squares on a terminal, and letters where there is no colour."""
    ranks, files = (range(7, -1, -1), range(8)) if viewer else (range(8), range(7, -1, -1))
    last = board.peek() if board.move_stack else None
    text = Text("\n")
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
