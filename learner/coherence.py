"""TD learning on a huge table, of which each position uses a few weights, in compiled code.

A game's targets are found first. Its positions are then learned one by one, from the last, each
with the weights as the one after it left them. One summed step would overshoot, since a weight
may serve hundreds of a game's positions. A λ-return is also brought up to date with what the later
positions have just learned, so that news reaches the start of the game in one pass.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.intrinsics import prefetch
from tdleaf.jit.records import Record, record
from tdleaf.learner.replay import Store, steps_of
from tdleaf.learner.targets import Rule, targets

ENTRY = record(
    weight=np.float32,
    # Temporal coherence: a weight learns as fast as its errors have agreed in their sign.
    errors=np.float32,
    sizes=np.float32,  # the sum of those errors' magnitudes
    published=np.int16,  # the integer that the actors have
    is_used=np.bool_,
    is_changed=np.bool_,
)
USED, CHANGED = range(2)
_AHEAD = 3  # positions whose weights are on their way from memory

# The loops below are compiled for each game, with its own in place of this.
select_weights: Callable[[np.ndarray, np.ndarray, np.ndarray], None]


class Table(NamedTuple):
    entries: np.ndarray
    lists: np.ndarray  # [USED or CHANGED]: the indices of the entries that are, and a spare place
    lengths: np.ndarray  # of those lists
    scale: np.float32  # integer steps for a point
    most_active: int


class Method(NamedTuple):
    rate: float
    is_coherent: bool
    has_lambda_returns: bool


def evaluate(table: Table, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each step's value, the indices of its weights, and how many those are."""
    indices, values = np.empty((len(steps), table.most_active), np.int32), np.empty(len(steps))
    counts = np.empty(len(steps), np.int32)
    select_weights(steps, indices, counts)  # noqa: F821
    for t in range(len(steps)):
        _fetch(table.entries, indices, counts, min(t + _AHEAD, len(steps) - 1))
        values[t] = _value(table.entries, steps, indices, counts, t)
    return values, indices, counts


def learn(table: Table, store: Store, games: np.ndarray, rule: Rule, method: Method) -> np.ndarray:
    """Returns each game's squared error, just before it was learned."""
    squared_errors = np.zeros(len(games))
    for number, game in enumerate(games):
        steps = steps_of(store, game)
        values, indices, counts = evaluate(table, steps)
        returns = targets(rule, steps, values, game.terminated)
        squared_errors[number] = np.sum((returns - values) ** 2)
        shifts = np.zeros(len(steps))  # of the returns, since they were found
        for t in range(len(steps) - 1, -1, -1):
            _fetch(table.entries, indices, counts, max(t - _AHEAD, 0))
            error = returns[t] + shifts[t] - _value(table.entries, steps, indices, counts, t)
            _move(table, indices, counts, t, np.float32(_sign(steps[t]) * error), method)
            if method.has_lambda_returns and t >= rule.stride:
                moved = _value(table.entries, steps, indices, counts, t) - values[t]
                shifts[t - rule.stride] = rule.gamma * (moved + rule.lam * (shifts[t] - moved))
    return squared_errors


@kernel
def _move(
    table: Table, indices: np.ndarray, counts: np.ndarray, t: int, error: np.float32, method: Method
) -> None:
    """The weights of one position share the step."""
    change, changed = np.float32(method.rate * error / max(counts[t], 1)), table.lengths[CHANGED]
    for place in range(counts[t]):
        entry = table.entries[indices[t, place]]
        is_known = method.is_coherent and entry.sizes > 0
        entry.weight += change * abs(entry.errors) / entry.sizes if is_known else change
        entry.errors += error
        entry.sizes += abs(error)
        table.lists[CHANGED, changed] = indices[t, place]  # kept only if it is new, with no branch
        changed += not entry.is_changed
        entry.is_changed = True
    table.lengths[CHANGED] = changed


@compiled
def publish(table: Table, indices: np.ndarray, is_whole: bool) -> tuple[np.ndarray, np.ndarray]:
    """Round these weights to integers. Gives those that differ from before, or from 0."""
    kept, values, count = np.empty_like(indices), np.empty(len(indices), np.int16), 0
    for place, index in enumerate(indices):
        prefetch(table.entries[indices[min(place + 32, len(indices) - 1)]])
        entry = table.entries[index]
        value = np.int16(np.rint(max(min(entry.weight * table.scale, 32767), -32767)))
        kept[count], values[count] = index, value
        count += value != (0 if is_whole else entry.published)
        table.lists[USED, table.lengths[USED]] = index
        table.lengths[USED] += not entry.is_used
        entry.published, entry.is_changed, entry.is_used = value, False, True
    return kept[:count], values[:count]


@kernel
def _value(
    entries: np.ndarray, steps: np.ndarray, indices: np.ndarray, counts: np.ndarray, t: int
) -> float:
    total = np.float32(0)
    for place in range(counts[t]):
        total += entries[indices[t, place]].weight
    return steps[t].gain + _sign(steps[t]) * total


@kernel
def _fetch(entries: np.ndarray, indices: np.ndarray, counts: np.ndarray, t: int) -> None:
    for place in range(counts[t]):
        prefetch(entries[indices[t, place]])


@kernel
def _sign(step: Record) -> int:
    """The table's values are for the leaf's mover, and a step's for the first player."""
    return -1 if step.side else 1
