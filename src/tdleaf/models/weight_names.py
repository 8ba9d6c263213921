"""What one weight of a chess or xiangqi model stands for, in words."""

from tdleaf.games.chess.rules.pieces import KIND_NAMES, KING, KNIGHT
from tdleaf.models.interface import Architecture
from tdleaf.models.piece_square import PieceSquareArchitecture

_FACT_SUBJECTS = (
    *(f"threat to a {kind}" for kind in KIND_NAMES[:KING]),
    *(f"{kind}'s mobility" for kind in KIND_NAMES[KNIGHT:KING]),
    "passed pawn",
    *["kings' race to a passed pawn"] * 3,
    "safe checks",
    "pawns and minor pieces",
    "major pieces and bishops",
)


def weight_name(architecture: Architecture, tensor: str, index: tuple[int, ...]) -> str:
    """Squares are as a side sees them, as White."""
    assert isinstance(architecture, PieceSquareArchitecture)
    if tensor == "inputs":
        return _input_name(architecture, *index)
    if tensor == "attack_inputs":
        subject, side, first, second, unit = index
        fact = f"{('mover', 'opponent')[side]}'s {_FACT_SUBJECTS[subject]} ({first}, {second})"
        return f"{fact}, to attack unit {unit}"
    if tensor == "attack_outputs":
        return f"output of attack unit {index[1]}, in bucket {index[0]}"
    if tensor == "outputs":
        bucket, side, unit = index
        return f"output of the {('mover', 'opponent')[side]}'s unit {unit}, in bucket {bucket}"
    in_bucket = f", in bucket {index[0]}" if architecture.is_nnue else ""
    return {
        "bias": f"bias of unit {index[0]}",
        "offsets": f"bonus for the side to move{in_bucket}",
        "evaluator": f"weight {index[0]} of {architecture.evaluator.partition('#')[0]}",
    }[tensor]


def _input_name(architecture: PieceSquareArchitecture, row: int, column: int) -> str:
    feature, king_bucket = divmod(row, architecture.king_buckets)
    piece, square = divmod(feature, architecture.board.squares)
    rank, file = divmod(square, architecture.board.files)
    name = f"{architecture.board.kind_names[piece // 2]} on {'abcdefghi'[file]}{rank + 1}"
    if architecture.is_nnue:
        in_bucket = f", in king bucket {king_bucket}" if architecture.king_buckets > 1 else ""
        return f"{('own', 'enemy')[piece % 2]} {name}, to unit {column}{in_bucket}"
    stage = ("endgame", "middlegame")[column] if architecture.width == 2 else f"knot {column}"
    return f"{name}, {stage}"
