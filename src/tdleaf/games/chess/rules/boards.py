"""Checks on python-chess boards. Compiled code only ever sees a board that has passed them."""

import chess

from tdleaf.errors import InputError

# Composed problems may have these faults, and no move depends on them.
_HARMLESS = chess.STATUS_INVALID_EP_SQUARE | chess.STATUS_IMPOSSIBLE_CHECK


def check_board(board: chess.Board) -> chess.Board:
    if board.chess960 or board.uci_variant != "chess":
        variant = "Chess960" if board.chess960 else board.uci_variant
        raise InputError(f"{variant} is not standard chess")
    faults = board.status() & ~_HARMLESS
    if all(chess.popcount(board.occupied_co[colour]) <= 16 for colour in chess.COLORS):
        faults &= ~chess.STATUS_TOO_MUCH_MATERIAL
    if faults == chess.STATUS_INVALID_CASTLING_RIGHTS:
        raise InputError("its castling rights fit no king and rook of standard chess (Chess960?)")
    if faults:
        causes = ", ".join(str(fault.name).lower().replace("_", " ") for fault in faults)
        raise InputError(f"it is not a valid position: {causes}")
    return board


def board_from_fen(fen: str) -> chess.Board:
    try:
        return check_board(chess.Board(fen))
    except ValueError as error:
        raise InputError(f"FEN {fen[:100]!r}: {str(error)[:200]}") from None
