"""Connect Four: a whole game for tdleaf, in one file.

    tdleaf check examples/connect_four.py
    tdleaf train examples/connect_four.py --out runs/four
    tdleaf play runs/four --allow examples/connect_four.py

A player's stones are the bits of one number. Each column takes seven bits, from the bottom up, and
the seventh stays empty, so that no line runs on into the next column.
"""

import numpy as np

STATE = np.dtype([("mover", np.int64), ("other", np.int64), ("plies", np.int8), ("won", np.bool_)])
MOVES = 7
FEATURES = 4 * 49 + 2
MOST_ACTIVE = 85

BOTTOM = sum(1 << 7 * column for column in range(7))
BOARD = BOTTOM * 0b111111


def reset(state):
    """The state comes as all zeros, which here is the empty board already."""


def player(state):
    return state.plies % 2


def legal_moves(state, moves):
    count = 0
    for column in (3, 2, 4, 1, 5, 0, 6):  # the likeliest first
        if not (state.mover | state.other) >> (7 * column + 5) & 1:
            moves[count] = column
            count += 1
    return count


def play(state, column):
    stone = ((state.mover | state.other) + BOTTOM) & (0b111111 << 7 * column)
    state.won = winning_cells(state.mover) & stone != 0
    state.mover, state.other = state.other, state.mover | stone
    state.plies += 1
    return 1 if state.won else 0


def is_over(state):
    return state.won or state.plies == 42


def features(state, active):
    """Each side's stones, the empty cells that would win for each, and who began."""
    empty = BOARD & ~(state.mover | state.other)
    threats = winning_cells(state.mover) & empty, winning_cells(state.other) & empty
    active[0], count = 4 * 49 + player(state), 1
    for plane, cells in enumerate((state.mover, state.other, threats[0], threats[1])):
        while cells:
            lowest = cells & -cells
            active[count] = 49 * plane + CELL_OF[lowest % 67]
            cells, count = cells ^ lowest, count + 1
    return count


CELL_OF = np.zeros(67, np.int8)  # each power of two leaves its own remainder by 67
CELL_OF[[2**cell % 67 for cell in range(49)]] = range(49)


def winning_cells(stones):
    """Those that would make four in a row."""
    cells = stones << 1 & stones << 2 & stones << 3
    for step in (6, 7, 8):
        before, after = stones << step, stones >> step
        cells |= before & stones << 2 * step & (after | stones << 3 * step)
        cells |= after & stones >> 2 * step & (before | stones >> 3 * step)
    return cells


# These two are plain Python, for people.


def move_name(column):
    return str(column + 1)


def show(state):
    stones = (state.mover, state.other) if player(state) == 0 else (state.other, state.mover)
    marks = [".XO"[(stones[0] >> cell & 1) + 2 * (stones[1] >> cell & 1)] for cell in range(49)]
    rows = [" ".join(marks[row::7]) for row in range(5, -1, -1)]
    return "\n".join([*rows, "1 2 3 4 5 6 7"])
