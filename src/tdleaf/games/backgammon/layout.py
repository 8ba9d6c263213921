"""Where each kind of feature begins."""

STACK = 7  # inputs for a point; the last one counts every further checker too
MOST_LEAD = 15

# For each side.
OFF_BOARD = 25 * STACK
SHOTS = OFF_BOARD + 15
BLOCKING = SHOTS + 19
CLOSED = BLOCKING + 19  # points of the opponent's home, by the checkers on the bar
SIDE_FEATURES = CLOSED + 7 * 3

LEAD = 2 * SIDE_FEATURES  # in the race, with contact or without
FEATURES = LEAD + 2 * (2 * MOST_LEAD + 1)
MOST_ACTIVE = 2 * (15 + 3) + 1
