"""Numbers for colours, kinds of piece and pieces. Squares run from a1 = 0 to h8 = 63."""

WHITE, BLACK = 0, 1
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
KIND_NAMES = ("pawn", "knight", "bishop", "rook", "queen", "king")

# A piece is 2 * kind + colour, so `piece ^ 1` is the same kind in the other colour.
PIECES = 12
EMPTY = 12

FLIP_RANK, FLIP_FILE = 56, 7  # XOR a square with these to mirror it

PIECE_SQUARES = PIECES * 64
USUAL_VALUES = (100, 300, 300, 500, 900, 0)
FILES = RANKS = 8
