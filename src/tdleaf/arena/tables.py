"""Transcripts as a table, with a row for each ply."""

import math

import numpy as np
import pyarrow

from tdleaf.arena.writing import (
    LONGEST_FEN,
    LONGEST_UCI,
    move_number,
    write_fen,
    write_leaf,
    write_uci,
)
from tdleaf.games.chess.rules.position import POSITION, make_move
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record

_TEXTS = {"position": LONGEST_FEN, "move": LONGEST_UCI, "leaf": LONGEST_FEN}


def table_of(transcripts: Trajectories, pawn: float) -> pyarrow.Table:
    """`pawn` is the value of a lead of 100 centipawns."""
    plies, headers = transcripts
    lengths, unsearched, score = headers["length"], plies["depth"] == 0, plies["step"]["score"]
    texts = tuple(np.empty(longest * len(plies), np.uint8) for longest in _TEXTS.values())
    ends = np.zeros((len(texts), len(plies) + 1), np.int64)
    _write_texts(transcripts, np.zeros(2, POSITION), texts, ends)
    masks = None, None, pyarrow.py_buffer(np.packbits(~unsearched, bitorder="little"))
    position, move, leaf = (
        pyarrow.LargeStringArray.from_buffers(
            len(plies), pyarrow.py_buffer(own_ends), pyarrow.py_buffer(text[: own_ends[-1]]), mask
        )
        for text, own_ends, mask in zip(texts, ends, masks, strict=True)
    )
    ply = np.arange(len(plies)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    value = np.tanh(math.atanh(pawn) / 100 * score).astype(np.float32)
    return pyarrow.table(
        {
            "game": np.repeat(headers["number"], lengths),
            "ply": ply.astype(np.int32),
            "player": ((ply + np.repeat(headers["start"]["side"], lengths)) % 2).astype(np.int8),
            "position": position,
            "move": move,
            "depth": plies["depth"].astype(np.int16),
            "leaf": leaf,
            "score": pyarrow.array(score.astype(np.int32), mask=unsearched),
            "value": pyarrow.array(value, mask=unsearched),
            "result": np.repeat(headers["result"], lengths),
            "terminated": np.repeat(headers["terminated"], lengths),
        }
    )


@compiled
def _write_texts(
    transcripts: Trajectories,
    positions: np.ndarray,
    texts: tuple[np.ndarray, ...],
    ends: np.ndarray,
) -> None:
    row, board = 0, np.empty(64, np.uint8)
    for header in transcripts.episodes:
        copy_record(header.start, positions[0])
        for index in range(header.length):
            ply, position, at = transcripts.steps[row], positions[index % 2], ends[:, row]
            row += 1
            ends[0, row] = write_fen(position, move_number(header, index), texts[0], at[0])
            ends[1, row] = write_uci(ply.move, texts[1], at[1])
            ends[2, row] = write_leaf(ply.step, board, texts[2], at[2]) if ply.depth else at[2]
            make_move(position, ply.move, positions[1 - index % 2])
