"""Pictures of a model."""

import io

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tdleaf.games.chess.rules.pieces import KIND_NAMES

_STAGES = ("over 16 pieces", "16 or fewer")
PIXELS, _DPI = (1170, 414), 90


def piece_squares_png(values: np.ndarray) -> bytes:
    """`values` is [stage, kind, square], in centipawns, with NaN where there is none."""
    figure = Figure(figsize=(PIXELS[0] / _DPI, PIXELS[1] / _DPI))
    figure.subplots_adjust(left=0.05, right=0.95, top=0.86, bottom=0.06, hspace=0.3, wspace=0.2)
    grid = figure.subplots(len(_STAGES), len(KIND_NAMES))
    reach = max(np.percentile(np.abs(np.nan_to_num(values)), 98), 1)
    colours = matplotlib.colormaps["RdBu"].with_extremes(bad="0.7")
    for (stage, kind), axes in np.ndenumerate(grid):
        board = values[stage, kind].reshape(8, 8)
        image = axes.imshow(board, origin="lower", cmap=colours, vmin=-reach, vmax=reach)
        axes.set(title=KIND_NAMES[kind], ylabel=_STAGES[stage] if kind == 0 else "")
        axes.set_xticks(range(8), list("abcdefgh"))
        axes.set_yticks(range(8), list("12345678"))
        axes.tick_params(length=0, labelsize=8)
    figure.colorbar(image, ax=grid, fraction=0.02, pad=0.02, label="centipawns")
    figure.suptitle(
        "What a square adds to a white piece's average worth (grey: it is seldom there)"
    )
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return png.getvalue()
