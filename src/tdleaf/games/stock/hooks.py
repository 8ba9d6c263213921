"""A stock game's own functions, as compiled code calls them."""

import numpy as np

from tdleaf.games.stock.rules import State
from tdleaf.jit.binding import hook
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import splitmix64

_LUCK_RANGE = 2.0**63


@hook
def reset(state: State) -> None:
    """From all zeros to the start."""
    raise NotImplementedError


@hook
def player(state: State) -> int:
    """Who is to move next, once chance has acted."""
    return 0


@hook
def legal_moves(state: State, moves: np.ndarray) -> int:
    raise NotImplementedError


@hook
def play(state: State, move: int) -> float:
    """Returns the mover's reward."""
    raise NotImplementedError


@hook
def is_over(state: State) -> bool:
    raise NotImplementedError


@hook
def features(state: State, active: np.ndarray) -> int:
    """As `player` sees the position."""
    raise NotImplementedError


@hook
def chances(state: State, outcomes: np.ndarray, probabilities: np.ndarray) -> int:
    """None, if a player is to move."""
    return 0


@hook
def happen(state: State, outcome: int) -> None:
    pass


@hook
def move_limit() -> int:
    raise NotImplementedError


@hook
def feature_limit() -> int:
    raise NotImplementedError


# The rest of tdleaf checks no bounds, so it calls these.


@kernel
def coded_moves(state: State, moves: np.ndarray) -> int:
    """Each move's code is one more than its number, since 0 stands for no move."""
    count = int(legal_moves(state, moves))
    if not 0 < count <= len(moves) or not _are_below(moves, count, move_limit()):
        raise ValueError("legal_moves gave no move, or one that is not below MOVES")
    for index in range(count):
        moves[index] += 1
    return count


@kernel
def active_features(state: State, active: np.ndarray) -> int:
    count = int(features(state, active))
    if not 0 <= count <= len(active) or not _are_below(active, count, feature_limit()):
        raise ValueError("features gave too many, or one that is not below FEATURES")
    return count


@kernel
def listed_chances(state: State, outcomes: np.ndarray, probabilities: np.ndarray) -> int:
    count = int(chances(state, outcomes, probabilities))
    if not 0 <= count <= len(outcomes):
        raise ValueError("chances gave more outcomes than MOST_MOVES")
    return count


@kernel
def mover(state: State) -> int:
    return 1 if player(state) else 0


@kernel
def play_coded(state: State, code: int) -> float:
    """Returns the first player's reward."""
    sign = 1 - 2 * mover(state)
    return sign * float(play(state, code - 1))


@kernel
def let_chance_act(state: State, luck: int, outcomes: np.ndarray, probabilities: np.ndarray) -> int:
    """Until a player is to move. `luck` decides it all, and the next value of that is returned."""
    while not is_over(state):
        count = listed_chances(state, outcomes, probabilities)
        if count == 0:
            break
        luck, chosen = splitmix64(luck), 0
        left = luck / _LUCK_RANGE - probabilities[0]
        while left >= 0 and chosen < count - 1:
            chosen += 1
            left -= probabilities[chosen]
        happen(state, outcomes[chosen])
    return luck


@kernel
def _are_below(numbers: np.ndarray, count: int, limit: int) -> bool:
    faults = 0
    for index in range(count):
        faults |= numbers[index] < 0 or numbers[index] >= limit
    return faults == 0
