"""Chess's columns for a table of games."""

import numpy as np
import pyarrow

from tdleaf.games.chess.rules.position import POSITION, make_move
from tdleaf.games.chess.writing import (
    LONGEST_FEN,
    LONGEST_UCI,
    move_number,
    write_fen,
    write_leaf,
    write_uci,
)
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record

_TEXTS = {"position": LONGEST_FEN, "move": LONGEST_UCI, "leaf": LONGEST_FEN}


def ply_columns(transcripts: Trajectories, ply: np.ndarray) -> dict[str, pyarrow.Array]:
    plies, headers = transcripts
    texts = tuple(np.empty(longest * len(plies), np.uint8) for longest in _TEXTS.values())
    ends = np.zeros((len(texts), len(plies) + 1), np.int64)
    _write_texts(transcripts, np.zeros(2, POSITION), texts, ends)
    masks = None, None, pyarrow.py_buffer(np.packbits(plies["depth"] > 0, bitorder="little"))
    player = (ply + np.repeat(headers["start"]["side"], headers["length"])) % 2
    return {"player": player.astype(np.int8)} | {
        name: pyarrow.LargeStringArray.from_buffers(
            len(plies), pyarrow.py_buffer(own_ends), pyarrow.py_buffer(text[: own_ends[-1]]), mask
        )
        for name, text, own_ends, mask in zip(_TEXTS, texts, ends, masks, strict=True)
    }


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
