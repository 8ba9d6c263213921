"""A sweep's heat map of win rates and its learning curves."""

import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from tdleaf.rating.scale import MEASURES, Rating, Scale
from tdleaf.search.limits import Limit
from tdleaf.sweeps.results import CellResult
from tdleaf.tracking.setting_texts import shortened

_MOST_CURVES = 20
_MOST_LABELS = 24  # on an axis
_MOST_LABEL_LENGTH = 120
_TILE_WIDTH, _LINE_HEIGHT, _LETTER_WIDTH = 1.7, 0.19, 0.085  # inches
_COLUMN_LETTERS, _ROW_LETTERS, _LEGEND_LETTERS = 15, 30, 110  # on a line


def draw_figures(
    results: list[CellResult], strongest: list[CellResult], folder: Path, scale: Scale, limit: Limit
) -> None:
    """`results` are in the sweep's order, and `strongest` by their ratings."""
    # A $ in a user's text starts no formula, and the same results give the same, searchable, SVG.
    with rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "tdleaf"}):
        figures = {
            "heat_map": heat_map(results, scale, limit),
            "learning_curves": learning_curves(strongest, scale, limit),
        }
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.png", dpi=110)
            figure.savefig(folder / f"{name}.svg", metadata={"Date": None})


def win_rate_text(scale: Scale, rating: Rating) -> str:
    return "{win_rate:.1%} [{win_rate_low:.1%}, {win_rate_high:.1%}]".format_map(
        scale.figures(rating)
    )


def heat_map(results: list[CellResult], scale: Scale, limit: Limit) -> Figure:
    """λ, or else the first setting, runs across. Each mix of the others is a row."""
    keys, has_wins = list(results[0].values), scale.measure == "elo"
    across = ["td.lambda"] if "td.lambda" in keys else keys[:1]
    down = [key for key in keys if key not in across]
    places = [
        tuple(tuple(result.values[key] for key in axis) for axis in (down, across))
        for result in results
    ]
    rows, columns = (list(dict.fromkeys(mixes)) for mixes in zip(*places, strict=True))
    row_labels = [_label(list(map(shortened, row)), _ROW_LETTERS) for row in rows]
    column_labels = [_label(list(map(shortened, column)), _COLUMN_LETTERS) for column in columns]

    figure = Figure(figsize=_heat_map_size(row_labels, column_labels), layout="constrained")
    axes, rates = figure.subplots(), np.full((len(rows), len(columns)), np.nan)
    for result, (row, column) in zip(results, places, strict=True):
        final, y, x = result.curve[-1].rating, rows.index(row), columns.index(column)
        rates[y, x] = 100 * scale.figures(final)["win_rate"] if has_wins else final.value
        if max(rates.shape) <= _MOST_LABELS:
            text = (win_rate_text(scale, final) if has_wins else str(final)).replace(" [", "\n[")
            axes.text(x, y, text, ha="center", va="center", bbox={"color": "white", "alpha": 0.75})
    tiles = axes.imshow(rates, cmap="viridis", aspect="auto")
    figure.colorbar(tiles, label="win rate, %" if has_wins else "mean score")
    _set_ticks(axes.xaxis, column_labels)
    _set_ticks(axes.yaxis, row_labels)
    axes.set(xlabel="\n".join(across), ylabel="\n".join(down))
    title = "Win rate against the ladder" if has_wins else "Mean score"
    figure.suptitle(f"{title} at {limit}, with 95% intervals", fontsize=10)
    return figure


def learning_curves(strongest: list[CellResult], scale: Scale, limit: Limit) -> Figure:
    shown = strongest[:_MOST_CURVES]
    names = [
        _label([f"{key}={shortened(text)}" for key, text in result.values.items()], _LEGEND_LETTERS)
        for result in shown
    ]
    legend_height = 1.2 * _LINE_HEIGHT * sum(map(_lines, names))
    figure = Figure(figsize=(11, 4.6 + legend_height), layout="constrained")
    by_games, by_time = figure.subplots(1, 2, sharey=True)
    colours = colormaps["tab10" if len(shown) <= 10 else "tab20"](range(len(shown)))
    for result, colour in zip(shown, colours, strict=True):
        ratings = [point.rating for point in result.curve]
        mean, low, high = np.transpose([(each.value, each.low, each.high) for each in ratings])
        for axes, field in ((by_games, "games"), (by_time, "cpu_seconds")):
            spent = [getattr(point, field) for point in result.curve]
            axes.plot(spent, mean, "o-", color=colour, markersize=4)
            axes.fill_between(spent, low, high, color=colour, alpha=0.12, linewidth=0)
            axes.grid(alpha=0.3)
    by_games.set(xlabel="games played", ylabel=f"{MEASURES[scale.measure]} at {limit}")
    totals = [result.curve[-1].games for result in shown]
    if max(totals) > 5 * min(totals):  # a deep search plays far fewer games in the same time
        by_games.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(max(min(totals), 1))))
        by_games.xaxis.set_major_formatter("{x:,.0f}")
        by_games.set_xlim(0, 1.2 * max(totals))
    else:
        by_games.locator_params(axis="x", nbins=6)
    by_time.set(xlabel="CPU seconds")
    labels = [name or "all seeds" for name in names]
    figure.legend(by_games.lines, labels, loc="outside lower center", frameon=False)
    cut = f", of the {len(shown)} strongest cells" if len(shown) < len(strongest) else ""
    figure.suptitle(f"Mean over seeds, with 95% bands{cut}")
    return figure


def _label(texts: list[str], letters: int) -> str:
    """In lines that break after a schedule's arrows. Of a long text, both ends are kept."""
    half = _MOST_LABEL_LENGTH // 2
    kept = (text if len(text) <= 2 * half else f"{text[:half]}…{text[-half:]}" for text in texts)
    printable = "".join(letter if letter.isprintable() else " " for letter in ", ".join(kept))
    return textwrap.fill(printable.replace("→", "→ "), letters).replace("→ ", "→")


def _lines(label: str) -> int:
    return label.count("\n") + 1


def _heat_map_size(rows: list[str], columns: list[str]) -> tuple[float, float]:
    """Each tile is as large as the largest label beside or below it."""
    letters = max(len(line) for row in rows for line in row.split("\n"))
    tile_height = max(0.7, _LINE_HEIGHT * (1 + max(map(_lines, rows))))
    width = 2.5 + _LETTER_WIDTH * letters + _TILE_WIDTH * min(len(columns), _MOST_LABELS)
    height = (
        1.2 + _LINE_HEIGHT * max(map(_lines, columns)) + tile_height * min(len(rows), _MOST_LABELS)
    )
    return max(width, 6), max(height, 2.6)


def _set_ticks(axis: Axis, labels: list[str]) -> None:
    step = math.ceil(len(labels) / _MOST_LABELS)
    axis.set_ticks(range(0, len(labels), step), labels[::step])
