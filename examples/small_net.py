"""Another net in place of tdleaf's: 768 inputs, 32 leaky ReLUs, and one output.

    tdleaf check examples/small_net.py
    tdleaf train --set model.kind=none --set model.evaluator=examples/small_net.py

examples/evaluator.py explains the board.
"""

import numpy as np

INPUTS, UNITS, LEAK = 12 * 64, 32, 0.1


def initial_weights(rng):
    return np.concatenate([rng.normal(0, 0.02, INPUTS * UNITS), rng.normal(0, 0.2, UNITS)])


def evaluate(board, weights):
    sums, output = hidden_sums(board, weights), 0.0
    for unit in range(UNITS):
        output += max(sums[unit], LEAK * sums[unit]) * weights[INPUTS * UNITS + unit]
    return output


def add_gradient(board, weights, scale, gradient):
    sums = hidden_sums(board, weights)
    slopes = scale * np.where(sums > 0, 1.0, LEAK)
    gradient[INPUTS * UNITS :] += slopes * sums
    slopes *= weights[INPUTS * UNITS :]
    for square in range(64):
        if board[square]:
            row = gradient[first_weight(board[square], square) :]
            for unit in range(UNITS):
                row[unit] += slopes[unit]


def hidden_sums(board, weights):
    sums = np.zeros(UNITS, weights.dtype)
    for square in range(64):
        if board[square]:
            row = weights[first_weight(board[square], square) :]
            for unit in range(UNITS):
                sums[unit] += row[unit]
    return sums


def first_weight(piece, square):
    return ((piece - 1 if piece > 0 else 5 - piece) * 64 + square) * UNITS
