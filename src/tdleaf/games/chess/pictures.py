"""Pictures of a model."""

import io
import struct
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tdleaf.games.chess.rules.pieces import KIND_NAMES

_STAGES = ("over 16 pieces", "16 or fewer")
_PIXELS, _DPI = (1170, 414), 90


def is_piece_squares_png(path: Path) -> bool:
    """By its size and its maker, which an editor would change."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(100)
    return b"IHDR" + struct.pack(">II", *_PIXELS) in head and b"Matplotlib" in head


def piece_squares_png(values: np.ndarray) -> bytes:
    """`values` is [stage, kind, square], in centipawns, with NaN where there is none."""
    figure = Figure(figsize=(_PIXELS[0] / _DPI, _PIXELS[1] / _DPI))
    figure.subplots_adjust(left=0.05, right=0.95, top=0.86, bottom=0.06, hspace=0.3, wspace=0.2)
    grid = figure.subplots(len(_STAGES), len(KIND_NAMES))
    reach = max(np.percentile(np.abs(np.nan_to_num(values)), 98), 1)
    for (stage, kind), axes in np.ndenumerate(grid):
        board = values[stage, kind].reshape(8, 8)
        image = axes.imshow(board, origin="lower", cmap="RdBu", vmin=-reach, vmax=reach)
        axes.set(title=KIND_NAMES[kind], ylabel=_STAGES[stage] if kind == 0 else "")
        axes.set_xticks(range(8), list("abcdefgh"))
        axes.set_yticks(range(8), list("12345678"))
        axes.tick_params(length=0, labelsize=8)
    figure.colorbar(image, ax=grid, fraction=0.02, pad=0.02, label="centipawns")
    figure.suptitle("What a square adds to a white piece's average worth")
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return png.getvalue()
