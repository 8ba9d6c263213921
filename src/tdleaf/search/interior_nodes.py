"""What a search found at its interior nodes, for TreeStrap to learn from.

Each position has a random rank, and those that rank lowest are kept. So a small tree is kept whole,
and a large one gives a fair sample, with each position once.
"""

from tdleaf.games.hooks import FIRST_PLAYER, NO_MOVE, Position, in_check, is_quiet, pack
from tdleaf.games.trajectory import AT_LEAST, AT_MOST, EXACTLY, NOTHING
from tdleaf.jit.decorators import kernel, subroutine
from tdleaf.jit.intrinsics import splitmix64
from tdleaf.search.state import ROOT, Node, Search
from tdleaf.search.transposition import EXACT, LOWER


@subroutine
def sample_node(search: Search, node: Node, move: int, score: int, depth: int, bound: int) -> None:
    sample, position, root = search.sample, node.position, search.nodes[ROOT].position
    rank = splitmix64(position.key ^ root.key) if position.key != root.key else -1
    is_wanted = not search.only_quiet or is_calm(position, move)
    place = _place_for(search, rank, is_wanted)
    if place < 0 or depth < sample.depths[place]:
        return
    step, is_first = sample.steps[place], position.side == FIRST_PLAYER
    pack(position, step)
    step.player, step.score = position.side, score if is_first else -score
    step.bound = (
        EXACTLY if bound == EXACT else AT_LEAST if (bound == LOWER) == is_first else AT_MOST
    )
    if not is_wanted:  # a shallower search had found it quiet
        step.bound = NOTHING
    sample.depths[place] = depth


@kernel
def is_calm(position: Position, best_move: int) -> bool:
    """Whether an evaluation without search could know what the search found."""
    return not in_check(position) and (best_move == NO_MOVE or is_quiet(position, best_move))


@kernel
def _place_for(search: Search, rank: int, may_add: bool) -> int:
    """Where the position is, or now goes; -1 if nowhere."""
    sample = search.sample
    is_full = sample.count == sample.capacity
    if is_full and rank > sample.ranks[sample.highest]:
        return -1
    for place in range(sample.count):
        if sample.ranks[place] == rank:
            return place
    if not may_add:
        return -1
    place = sample.highest + 0 if is_full else sample.count + 0
    sample.count += not is_full
    sample.ranks[place], sample.depths[place], sample.highest = rank, 0, 0
    for other in range(sample.count if sample.count == sample.capacity else 0):
        if sample.ranks[other] > sample.ranks[sample.highest]:
            sample.highest = other
    return place
