"""Evaluations that are already known, shared by all the threads of a search.

An entry is one word, the high bits of a key above a score, so no thread can read half of one.
"""

import numpy as np

from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import read_shared, record_reader
from tdleaf.jit.records import Record, record
from tdleaf.search.scores import NO_SCORE
from tdleaf.search.state import Search

SLOTS = 1 << 18
NEAR_SLOTS = 1 << 13  # for short searches and cheap models: so few stay close to the CPU
_SCORE_BITS, _ZERO = 0xFFFF, 0x8000

_read_slot = record_reader(record(word=(np.int64, 1)))


@kernel
def slot_for(search: Search, key: int) -> Record:
    return _read_slot(search.cache_address, key & search.cache_size - 1)


@kernel
def cached_score(search: Search, key: int) -> int:
    """Or NO_SCORE."""
    word = read_shared(slot_for(search, key).word)
    return (word & _SCORE_BITS) - _ZERO if (word ^ key) & ~_SCORE_BITS == 0 else NO_SCORE


@kernel
def cache_score(search: Search, key: int, score: int) -> None:
    slot_for(search, key).word[0] = key & ~_SCORE_BITS | score + _ZERO
