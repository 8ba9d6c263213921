"""A score as chances of a win, a draw and a loss."""

import math

# A logistic fit to the shipped model's games against itself, by `benchmarks/win_rates.py`.
_EVEN_SCORE, _SPREAD = 181, 98  # the centipawns at which half of the games are won


def wdl(score: float) -> tuple[int, int, int]:
    """In thousandths, for the side to move."""
    win, loss = (
        round(500 + 500 * math.tanh((sign * score - _EVEN_SCORE) / (2 * _SPREAD)))
        for sign in (1, -1)
    )
    return win, 1000 - win - loss, loss
