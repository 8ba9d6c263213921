"""Backgammon's rules, in the form that `games/stock/hooks.py` asks for.

Each side counts the points its own way: from 0, its ace point, to 23, and then the bar. A play is
up to four parts of ten bits, the first of them highest. A part holds where a checker starts and
where it lands, each plus one, so that 0 stands for off the board.
"""

import numpy as np

from tdleaf.games.stock.rules import State
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import bit, has, highest, pop_lowest, reversed_bits, shift_right

BAR, OFF, CHECKERS = 24, 25, 15
NO_PLAY = 0
PART_BITS = 10
_HOME = 0b111111
_KEYS_AT = 2048  # in the list of moves, where there is room to note the positions reached

_ROLLS = np.array([8 * high + low for high in range(1, 7) for low in range(1, high + 1)])
_MARKS = np.random.PCG64(0).random_raw(26).view(np.int64) >> 8  # for each place to land or start


@kernel
def reset(state: State) -> None:
    for side in range(2):
        own = state.checkers[side]
        own[23], own[12], own[7], own[5] = 2, 5, 3, 5
    state.is_opening = True


@kernel
def player(state: State) -> int:
    return state.side + 0


@kernel
def is_over(state: State) -> bool:
    return state.checkers[state.side ^ 1, OFF] == CHECKERS


@kernel
def chances(state: State, outcomes: np.ndarray, probabilities: np.ndarray) -> int:
    """No game opens with a double."""
    count = 0
    for index in range(0 if state.high else len(_ROLLS)):
        is_double = _ROLLS[index] >> 3 == _ROLLS[index] & 7
        outcomes[count] = _ROLLS[index]
        probabilities[count] = 1 / 15 if state.is_opening else 1 / 36 if is_double else 1 / 18
        count += not (is_double and state.is_opening)
    return count


@kernel
def happen(state: State, outcome: int) -> None:
    state.high, state.low, state.is_opening = outcome >> 3, outcome & 7, False


@kernel
def play(state: State, move: int) -> int:
    own, other = state.checkers[state.side], state.checkers[state.side ^ 1]
    for shift in range(3 * PART_BITS, -1, -PART_BITS):
        source, target = (move >> shift + 5 & 31) - 1, (move >> shift & 31) - 1
        if source >= 0:
            own[source] -= 1
            own[target if target >= 0 else OFF] += 1
            if target >= 0 and other[23 - target]:
                other[23 - target], other[BAR] = 0, other[BAR] + 1
    state.side, state.high, state.low = state.side ^ 1, 0, 0
    if own[OFF] < CHECKERS:
        return 0
    return 1 if other[OFF] else 3 if points_with(other, 1) >> 18 else 2


@kernel
def legal_moves(state: State, moves: np.ndarray) -> int:
    """One for each position that can be reached. With none, there is the empty play."""
    own, other = state.checkers[state.side], state.checkers[state.side ^ 1]
    mine, blocked = points_with(own, 1), seen_by_opponent(points_with(other, 2))
    high, low = state.high + 0, state.low + 0
    if high == low:
        return _doubles(own, mine, blocked, high, BAR, NO_PLAY, moves, 0)
    blots = seen_by_opponent(points_with(other, 1)) & ~blocked
    count = _both_dice(own, mine, blocked, blots, high, low, moves, 0)
    count = _both_dice(own, mine, blocked, blots, low, high, moves, count)
    # If only one die can be played, it must be the higher.
    die = high if sources(mine, blocked, high) else low
    movable = 0 if count else sources(mine, blocked, die)
    while movable:
        source, movable = pop_lowest(movable)
        moves[count] = _part(source, die)
        count += 1
    if count == 0:
        moves[0] = NO_PLAY
    return max(count, 1)


@kernel
def points_with(checkers: np.ndarray, least: int) -> int:
    """As bits, with the bar's."""
    points = 0
    for point in range(32):
        points |= (checkers[point] >= least) << point
    return points & bit(BAR + 1) - 1


@kernel
def seen_by_opponent(points: int) -> int:
    """Without the bar."""
    return shift_right(reversed_bits(points), 40)


@kernel
def sources(mine: int, blocked: int, die: int) -> int:
    """The points from which a checker can play this die."""
    can_land = ~(blocked << die) & -bit(die)
    if has(mine, BAR):
        return bit(BAR) & can_land
    is_bearing_off = 0 < mine <= _HOME
    return mine & (can_land | (bit(min(die - 1, highest(mine))) if is_bearing_off else 0))


@kernel
def _both_dice(
    own: np.ndarray,
    mine: int,
    blocked: int,
    blots: int,
    first_die: int,
    second_die: int,
    moves: np.ndarray,
    count: int,
) -> int:
    firsts = sources(mine, blocked, first_die)
    while firsts:
        first, firsts = pop_lowest(firsts)
        seconds = sources(_after(own, mine, first, first_die), blocked, second_die)
        while seconds:
            second, seconds = pop_lowest(seconds)
            hits = blots & (bit(first) >> first_die | bit(second) >> second_die)
            key = _change(first, first_die) + _change(second, second_die) + hits
            is_new = True
            for index in range(count):
                is_new &= moves[_KEYS_AT + index] != key
            moves[count] = _part(first, first_die) << PART_BITS | _part(second, second_die)
            moves[_KEYS_AT + count] = key
            count += is_new
    return count


@subroutine
def _doubles(
    own: np.ndarray,
    mine: int,
    blocked: int,
    die: int,
    last_source: int,
    so_far: int,
    moves: np.ndarray,
    count: int,
) -> int:
    """Checkers move from the back forwards, so no position comes twice. Only the longest count."""
    movable = sources(mine, blocked, die) & bit(last_source + 1) - 1
    if not movable or _parts_in(so_far) == 4:
        longest = _parts_in(moves[0]) if count else 0
        if _parts_in(so_far) < longest:
            return count
        count = 0 if _parts_in(so_far) > longest else count
        moves[count] = so_far
        return count + 1
    while movable:
        source, movable = pop_lowest(movable)
        left, target = _after(own, mine, source, die), source - die if source >= die else OFF
        own[source], own[target] = own[source] - 1, own[target] + 1
        longer = so_far << PART_BITS | _part(source, die)
        count = _doubles(own, left, blocked, die, source, longer, moves, count)
        own[source], own[target] = own[source] + 1, own[target] - 1
    return count


@kernel
def _after(own: np.ndarray, mine: int, source: int, die: int) -> int:
    """The points that have a checker, once one has moved."""
    return mine & ~((own[source] == 1) << source) | bit(source) >> die


@kernel
def _part(source: int, die: int) -> int:
    return (source + 1) << 5 | max(source - die + 1, 0)


@kernel
def _parts_in(move: int) -> int:
    return highest(move) // PART_BITS + 1 if move else 0


@kernel
def _change(source: int, die: int) -> int:
    """A hash that adds up, so that plays with the same effect have the same sum."""
    return _MARKS[max(source - die + 1, 0)] - _MARKS[source + 1]
