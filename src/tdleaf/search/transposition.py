"""The transposition table."""

from typing import TypeAlias

import numpy as np

from tdleaf.games.hooks import NO_MOVE, is_near_draw
from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import record_reader, shift_right
from tdleaf.jit.records import Record, record
from tdleaf.search.scores import DECISIVE, MATE, NO_SCORE
from tdleaf.search.state import Node, Search

ENTRY = record(check=np.uint16, move=np.uint16, score=np.int16, depth=np.uint8, flags=np.uint8)
NO_BOUND, UPPER, LOWER, EXACT = range(4)  # the low bits of `flags`; the rest is the search's age

# A copy of what the table knew: (move, score, depth, bound). Deeper nodes may overwrite the entry.
TTEntry: TypeAlias = tuple[int, int, int, int]
NO_ENTRY = NO_MOVE, NO_SCORE, 0, NO_BOUND

_read_entry = record_reader(ENTRY)


@kernel
def entry_at(search: Search, index: int) -> Record:
    return _read_entry(search.table_address, index)


@kernel
def entry_for(search: Search, key: int) -> Record:
    return entry_at(search, shift_right(key, 32) * search.table_size >> 32)


@kernel
def probe(search: Search, node: Node) -> TTEntry:
    """Now and then an entry is another position's, so its move may be illegal."""
    entry = entry_for(search, node.position.key)
    if entry.check != node.position.key & 0xFFFF or entry.flags & EXACT == NO_BOUND:
        return NO_ENTRY
    return entry.move + 0, _shift_mate(entry.score, -node.ply), entry.depth + 0, entry.flags & EXACT


@kernel
def store(search: Search, node: Node, move: int, score: int, depth: int, bound: int) -> None:
    entry, check = entry_for(search, node.position.key), node.position.key & 0xFFFF
    is_current = entry.flags >> 2 == search.age
    if is_current and bound != EXACT and depth + 4 <= entry.depth:
        return
    if move != NO_MOVE or entry.check != check:
        entry.move = move
    entry.check = check
    entry.score = _shift_mate(score, node.ply)
    entry.depth = depth
    entry.flags = search.age << 2 | bound


@kernel
def cutoff(node: Node, tt_entry: TTEntry, beta: int, depth: int) -> int:
    """A bound from the table, or from a shorter mate that is already found; else NO_SCORE."""
    _, score, tt_depth, bound = tt_entry
    if beta <= node.ply - MATE:
        return beta
    if beta >= MATE - node.ply:
        return beta - 1
    if tt_depth >= depth and _proves(score, bound, beta) and not is_near_draw(node.position):
        return score
    return NO_SCORE


@kernel
def best_estimate(node: Node, tt_entry: TTEntry) -> int:
    """The static evaluation, unless the table shows it to be wrong."""
    _, score, _, bound = tt_entry
    return score if _proves(score, bound, node.static) else node.static + 0


@kernel
def _proves(score: int, bound: int, threshold: int) -> bool:
    """Whether a bound settles on which side of `threshold` the true score lies."""
    return bound & (LOWER if score >= threshold else UPPER) != 0


@kernel
def _shift_mate(score: int, plies: int) -> int:
    """The table counts a mate's distance from its own position, and the search from the root."""
    if abs(score) < DECISIVE:
        return score
    return score + plies if score > 0 else score - plies
