"""An evaluator of your own: pawn structure and open files, which piece-square tables cannot see.

    tdleaf check examples/evaluator.py
    tdleaf train --set model.kind=linear --set model.evaluator=examples/evaluator.py

`board` has 64 squares from a1 to h8, as the side to move sees them: its pieces are 1 (pawn) to
6 (king) and move up the board, and the opponent's are -1 to -6. The output is for the side to
move, and 1.0 is 400 centipawns.
"""

import numpy as np

PAWN, BISHOP, ROOK = 1, 3, 4
DOUBLED, ISOLATED, OPEN_ROOK, BISHOP_PAIR, PASSED = range(5)  # PASSED has a weight for each rank
SIZE = PASSED + 8


def initial_weights(rng):
    return np.zeros(SIZE)


def evaluate(board, weights):
    return (features(board) * weights).sum()


def add_gradient(board, weights, scale, gradient):
    """Add scale × the gradient of `evaluate`."""
    gradient += scale * features(board)


def features(board):
    counts = np.zeros(SIZE)
    for sign, flip in ((1, 0), (-1, 56)):  # the opponent sees the board upside down
        # By file, with a spare one at each edge: own pawns, and the rank of the last enemy pawn.
        pawns, last_enemy, bishops = np.zeros(10), np.zeros(10), 0
        for square in range(64):
            piece, file = sign * board[square ^ flip], square % 8 + 1
            pawns[file] += piece == PAWN
            bishops += piece == BISHOP
            if piece == -PAWN:
                last_enemy[file] = square // 8
        for square in range(64):
            piece, file, rank = sign * board[square ^ flip], square % 8 + 1, square // 8
            if piece == PAWN:
                counts[DOUBLED] += sign * (pawns[file] > 1)
                counts[ISOLATED] += sign * (pawns[file - 1] + pawns[file + 1] == 0)
                counts[PASSED + rank] += sign * (last_enemy[file - 1 : file + 2].max() <= rank)
            elif piece == ROOK:
                counts[OPEN_ROOK] += sign * (pawns[file] == 0)
        counts[BISHOP_PAIR] += sign * (bishops >= 2)
    return counts
