"""Which weights also move together, so that what is learned in one place holds in others.

It is as if each weight were its own part plus one for each group that it is in. So a knight lost on
one square teaches what a knight is worth on every square.

A net's hidden units come in teams of eight, one for each file. Each watches the files around its
own, and a team learns as one: what a passed pawn is on the b-file, it is on the g-file too.
"""

from typing import NamedTuple

import numpy as np

from engine.model import PIECE_SQUARES, Shape
from engine.pieces import PIECES

FILES = RANKS = 8
REACH = 2  # files that a unit watches on each side of its own


class Sharing(NamedTuple):
    tensor: str
    view: tuple[int, int, int]  # of the tensor, as [group, member, column]
    share: float  # of the rate
    # [member]: the first and the end of its columns that move, and their start in the group's step.
    spans: np.ndarray

    @property
    def step_size(self) -> int:
        first, end, start = self.spans.T
        return int(max(start + end - first))


def sharings(shape: Shape) -> dict[str, Sharing]:
    """A net leaves little to single weights, which would soon memorise its games."""
    size = sum(spec.size for spec in shape.tensors.values())
    buckets, width = shape.king_buckets, shape.width
    alone, by_line, by_piece = (0.03, 0.1, 0.5) if shape.is_net else (0.25, 0.5, 1)
    found = {
        "weight": _alike("flat", (1, 1, size), alone),
        "piece": _alike("inputs", (PIECES, 64 * buckets, width), by_piece),
        "rank": _alike("inputs", (PIECES * RANKS, FILES * buckets, width), by_line),
        "file": _alike("inputs", (PIECES, RANKS, FILES * buckets * width), by_line),
    }
    if buckets > 1:
        found["square"] = _alike("inputs", (PIECE_SQUARES, buckets, width), alone)
    return found | _within_teams(shape) if shape.is_net else found


def watched_spans(shape: Shape) -> np.ndarray:
    """For each file: the units that watch it, and where they lie in a pattern of relative files."""
    files, teams = np.arange(FILES), shape.width // FILES
    first, end = np.maximum(files - REACH, 0), np.minimum(files + REACH + 1, FILES)
    return teams * np.column_stack([first, end, first - files + REACH])


def _within_teams(shape: Shape) -> dict[str, Sharing]:
    rows, teams = FILES * shape.king_buckets, shape.width // FILES  # a rank has so many rows
    one_rank = np.repeat(watched_spans(shape), shape.king_buckets, axis=0)
    all_ranks = np.tile(one_rank, (RANKS, 1))
    return {
        "output": _alike("outputs", (1, shape.output_buckets, 2 * shape.width), 1),
        "team_output": _alike("outputs", (2 * shape.output_buckets, FILES, teams), 0.5),
        "team_bias": _alike("bias", (1, FILES, teams), 0.5),
        "team_piece": _alike("inputs", (PIECES, RANKS * rows * FILES, teams), 0.5),
        "team_rank": _alike("inputs", (PIECES * RANKS, rows * FILES, teams), 0.5),
        "near_piece": Sharing("inputs", (PIECES, RANKS * rows, shape.width), 1, all_ranks),
        "near_rank": Sharing("inputs", (PIECES * RANKS, rows, shape.width), 1, one_rank),
    }


def _alike(tensor: str, view: tuple[int, int, int], share: float) -> Sharing:
    _, members, columns = view
    return Sharing(tensor, view, share, np.tile([0, columns, 0], (members, 1)))
