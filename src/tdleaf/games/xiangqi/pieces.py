"""Numbers for the pieces. Squares run rank by rank from Red's side: a1 = 0 to i10 = 89."""

RED, BLACK = 0, 1
SOLDIER, ADVISOR, ELEPHANT, HORSE, CANNON, CHARIOT, GENERAL = range(7)  # the cheapest first
KIND_NAMES = ("soldier", "advisor", "elephant", "horse", "cannon", "chariot", "general")
USUAL_VALUES = (100, 200, 200, 400, 450, 900, 0)

# A piece is 2 * kind + colour.
PIECES = 14
EMPTY = 14

RANKS, FILES = 10, 9
SQUARES = RANKS * FILES
NOWHERE = SQUARES  # one more square, which is always empty
