"""What the net sees of a position, for each side: the one about to roll, and then the other.

Like TD-Gammon's, the first inputs count the checkers on each point in unary. The rest are counts
that follow from the rules, and that one hidden layer is slow to work out.
"""

import numpy as np

from tdleaf.games.backgammon.layout import (
    BLOCKING,
    CLOSED,
    LEAD,
    MOST_LEAD,
    OFF_BOARD,
    SHOTS,
    SIDE_FEATURES,
    STACK,
)
from tdleaf.games.backgammon.rules import BAR, OFF, points_with, seen_by_opponent
from tdleaf.games.stock.rules import State
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import (
    bit,
    has,
    highest,
    pop_lowest,
    popcount,
    reversed_bits,
    shift_right,
)


@kernel
def features(state: State, active: np.ndarray) -> int:
    count, lead, has_contact = 0, 0, False
    for view in range(2):
        own, other = state.checkers[state.side ^ view], state.checkers[state.side ^ view ^ 1]
        first, mine = view * SIDE_FEATURES, points_with(own, 1)
        points = mine
        while points:
            point, points = pop_lowest(points)
            for checker in range(own[point]):
                active[count + checker] = first + STACK * point + min(checker, STACK - 1)
            count += own[point]
            lead += (2 * view - 1) * (point + 1) * own[point]
        for checker in range(own[OFF]):
            active[count + checker] = first + OFF_BOARD + checker
        count += own[OFF]

        theirs = points_with(other, 1)
        blocked, rear = seen_by_opponent(points_with(other, 2)), highest(mine | 1)
        has_contact = rear + highest(theirs | 1) > 23
        if has_contact:
            blots = seen_by_opponent(theirs) & ~blocked
            active[count] = first + SHOTS + _shots(mine, blocked, blots, own[BAR]) // 2
            active[count + 1] = first + BLOCKING + _escapes(rear, blocked) // 2
            active[count + 2] = first + CLOSED + 3 * popcount(blocked >> 18) + min(own[BAR], 2)
            count += 3
    lead = max(-MOST_LEAD, min(lead // (6 if has_contact else 2), MOST_LEAD))
    active[count] = LEAD + 2 * (lead + MOST_LEAD) + has_contact
    return count + 1


@kernel
def _shots(mine: int, blocked: int, blots: int, on_bar: int) -> int:
    """How many of the 36 rolls could hit a blot, more or less."""
    shots, back = 0, bit(BAR) if on_bar else mine
    for high in range(1, 7 if blots else 0):
        entered = back >> high & ~blocked
        for low in range(1, high):
            other = back >> low & ~blocked
            reached = entered | other
            if on_bar < 2:
                reached |= (entered | (mine if entered else 0)) >> low
                reached |= (other | (mine if other else 0)) >> high
            shots += 2 * (reached & blots != 0)
        reached = entered
        for _ in range(4 - max(on_bar, 1) if entered else 0):
            reached |= (reached | mine) >> high & ~blocked
        shots += reached & blots != 0
    return shots


@kernel
def _escapes(rear: int, blocked: int) -> int:
    """How many of the 36 rolls the last checker can play both dice of."""
    open_ahead, rolls = ~shift_right(reversed_bits(blocked), 63 - rear), 0
    for high in range(1, 7):
        rolls += has(open_ahead, high) & has(open_ahead, 2 * high)
        for low in range(1, high):
            can_start = has(open_ahead, high) | has(open_ahead, low)
            rolls += 2 * (can_start & has(open_ahead, high + low))
    return rolls
