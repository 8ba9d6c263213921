"""Scores are centipawns for the side to move. A mate is worth MATE less its distance in plies."""

MAX_DEPTH = 100
MAX_PLY = 120  # of a line in a search
MAX_PLIES = 32_000  # of a game. Chess ends sooner, by the fifty-move rule
MAX_TREE_NODES = 256  # that one search keeps for TreeStrap

DRAW = 0
MATE = 30_000
INFINITE = MATE + 1
DECISIVE = MATE - MAX_PLY  # this and above is a mate
NO_SCORE = -INFINITE - 1


def moves_to_mate(score: int) -> int | None:
    """Negative if the side to move is the one mated."""
    if abs(score) < DECISIVE:
        return None
    return (MATE - score + 1) // 2 if score > 0 else -((MATE + score) // 2)
