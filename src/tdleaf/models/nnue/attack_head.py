"""A net's second, small hidden layer, whose inputs are facts about what the pieces attack.

One move changes many facts, so its accumulator is summed afresh for each position.
"""

from typing import TypeAlias

import numpy as np

from tdleaf.jit.decorators import kernel
from tdleaf.jit.records import Record, record
from tdleaf.jit.simd import lanes, load, store
from tdleaf.models.sizes import FACT_SHAPE, MOST_FACTS

Facts: TypeAlias = Record
FACTS = record(
    mover=np.int64,
    count=np.int64,
    rows=(np.uint16, MOST_FACTS),  # of `attack_inputs`
)
_, _SIDES, _FIRSTS, _SECONDS = FACT_SHAPE


@kernel
def note(facts: Facts, subject: int, side: int, first: int, second: int) -> None:
    is_opponents = side ^ facts.mover
    row = ((subject * _SIDES + is_opponents) * _FIRSTS + first) * _SECONDS + second
    facts.rows[facts.count] = row
    facts.count += 1


@kernel
def sum_rows(facts: Facts, inputs: np.ndarray, width: int, accumulator: np.ndarray) -> None:
    """A row of the flat `inputs` for each fact, in integers or floats."""
    for unit in range(0, width, lanes(inputs)):
        vector = load(inputs, facts.rows[0] * width + unit)
        for index in range(1, facts.count):
            vector += load(inputs, facts.rows[index] * width + unit)
        store(accumulator, unit, vector)


@kernel
def add_to_rows(facts: Facts, slopes: np.ndarray, width: int, gradient: np.ndarray) -> None:
    for unit in range(0, width, lanes(gradient)):
        vector = load(slopes, unit)
        for index in range(facts.count):
            start = facts.rows[index] * width + unit
            store(gradient, start, load(gradient, start) + vector)
