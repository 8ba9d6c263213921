"""Which of a net's weights also move together, so that what one place learns holds in others.

Hidden units come in teams of eight, one for each file. Each watches the files around its own, and a
team learns as one: what a passed pawn is on the b-file, it is on the g-file too.
"""

import numpy as np

from tdleaf.models.boards import Geometry
from tdleaf.models.interface import Factor

TEAM = 8  # units; on a wider board, the last ones watch the further files too
REACH = 2  # files that a unit watches on each side of its own


def watched_spans(width: int, board_files: int) -> np.ndarray:
    """For each file: the units that watch it, and where they lie in a pattern of relative files."""
    files, teams = np.arange(board_files), width // TEAM
    first, end = np.maximum(files - REACH, 0), np.minimum(files + REACH + 1, TEAM)
    return teams * np.column_stack([first, end, first - files + REACH])


def team_factors(
    board: Geometry, width: int, king_buckets: int, output_buckets: int
) -> dict[str, Factor]:
    pieces, ranks, teams = board.pieces, board.ranks, width // TEAM
    rows = board.files * king_buckets  # of one rank
    one_rank = np.repeat(watched_spans(width, board.files), king_buckets, axis=0)
    all_ranks = np.tile(one_rank, (ranks, 1))
    return {
        "output": Factor.of("outputs", (1, output_buckets, 2 * width), 1),
        "team_output": Factor.of("outputs", (2 * output_buckets, TEAM, teams), 0.5),
        "team_bias": Factor.of("bias", (1, TEAM, teams), 0.5),
        "team_piece": Factor.of("inputs", (pieces, ranks * rows * TEAM, teams), 0.5),
        "team_rank": Factor.of("inputs", (pieces * ranks, rows * TEAM, teams), 0.5),
        "near_piece": Factor("inputs", (pieces, ranks * rows, width), 1, all_ranks),
        "near_rank": Factor("inputs", (pieces * ranks, rows, width), 1, one_rank),
    }
