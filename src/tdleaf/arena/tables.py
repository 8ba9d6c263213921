"""Transcripts as a table, with a row for each ply."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow

from tdleaf.games.trajectory import Trajectories


def table_of(
    transcripts: Trajectories,
    own_columns: Callable[[Trajectories, np.ndarray], dict[str, Any]],
    pawn: float | None,
) -> pyarrow.Table:
    """`own_columns` gives the players, positions, moves and leaves, from each ply's number too.

    `pawn` is the value of a lead of 100 centipawns, or None if scores are values already.
    """
    plies, headers = transcripts
    lengths, unsearched, score = headers["length"], plies["depth"] == 0, plies["step"]["score"]
    ply = np.arange(len(plies)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    value = (np.tanh(math.atanh(pawn) / 100 * score) if pawn else score).astype(np.float32)
    own = own_columns(transcripts, ply)
    return pyarrow.table(
        {
            "game": np.repeat(headers["number"], lengths),
            "ply": ply.astype(np.int32),
            **{name: own[name] for name in ("player", "position", "move")},
            "depth": plies["depth"].astype(np.int16),
            "leaf": own["leaf"],
            "score": pyarrow.array(score.astype(np.int32) if pawn else value, mask=unsearched),
            "value": pyarrow.array(value, mask=unsearched),
            "reward": plies["step"]["reward"].astype(np.float32),
            "result": np.repeat(headers["result"], lengths),
            "terminated": np.repeat(headers["terminated"], lengths),
        }
    )
