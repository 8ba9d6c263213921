"""A sweep's results: a table as CSV, a heat map of win rates, and learning curves."""

import csv
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from tdleaf.sweeps.results import CellResult

TABLE, HEAT_MAP, CURVES = "results.csv", "heat_map.png", "learning_curves.png"
_MOST_CURVES = 20
_MOST_NUMBERED_TILES = 150


def write_report(results: list[CellResult], folder: Path, nodes: int) -> None:
    _write_table(results, folder / TABLE)
    _draw_heat_map(results, folder / HEAT_MAP, nodes)
    _draw_curves(results, folder / CURVES, nodes)


def printed_table(results: list[CellResult]) -> list[list[str]]:
    """The headings, and then the rows, strongest first."""
    rows = [[*results[0].values, "Seeds", "Elo", "Win rate", "Games", "CPU s"]]
    for result in _strongest_first(results):
        final = result.curve[-1]
        elo = f"{final.elo:.0f} [{final.elo_low:.0f}, {final.elo_high:.0f}]"
        win_rate = f"{final.win_rate:.1%} [{final.win_rate_low:.1%}, {final.win_rate_high:.1%}]"
        rows.append(
            [
                *result.values.values(),
                str(result.seeds),
                elo,
                win_rate,
                f"{final.games:,.0f}",
                f"{final.cpu_seconds:.0f}",
            ]
        )
    return rows


def _strongest_first(results: list[CellResult]) -> list[CellResult]:
    return sorted(results, key=lambda result: -result.curve[-1].elo)


def _write_table(results: list[CellResult], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        figures = ["elo", "elo_low", "elo_high", "win_rate", "win_rate_low", "win_rate_high"]
        table.writerow(
            [
                *(_heading(key) for key in results[0].values),
                "seeds",
                *figures,
                "games",
                "cpu_seconds",
            ]
        )
        for result in results:
            final = result.curve[-1]
            elos = final.elo, final.elo_low, final.elo_high
            rates = final.win_rate, final.win_rate_low, final.win_rate_high
            # A spreadsheet would run text that starts like a formula.
            texts = [
                f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text
                for text in result.values.values()
            ]
            table.writerow(
                [
                    *texts,
                    result.seeds,
                    *elos,
                    *rates,
                    round(final.games),
                    round(final.cpu_seconds, 1),
                ]
            )


def _heading(key: str) -> str:
    return "games_budget" if key == "games" else key  # `games` is the number that were played


def _draw_heat_map(results: list[CellResult], path: Path, nodes: int) -> None:
    """λ, or else the first setting, runs across. Each mix of the others is a row."""
    keys = list(results[0].values)
    across = ["td.lambda"] if "td.lambda" in keys else keys[:1]
    down = [key for key in keys if key not in across]
    places = [
        tuple(", ".join(result.values[key] for key in axis) for axis in (down, across))
        for result in results
    ]
    rows, columns = (list(dict.fromkeys(labels)) for labels in zip(*places, strict=True))
    rates = np.full((len(rows), len(columns)), np.nan)

    size = min(3.5 + 1.1 * len(columns), 24), min(2 + 0.8 * len(rows), 24)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    for result, (row, column) in zip(results, places, strict=True):
        final, y, x = result.curve[-1], rows.index(row), columns.index(column)
        rates[y, x] = 100 * final.win_rate
        if len(results) <= _MOST_NUMBERED_TILES:
            text = f"{final.win_rate:.0%}\n[{final.win_rate_low:.0%}, {final.win_rate_high:.0%}]"
            axes.text(x, y, text, ha="center", va="center", bbox={"color": "white", "alpha": 0.75})
    figure.colorbar(axes.imshow(rates, cmap="viridis", aspect="auto"), label="win rate, %")
    axes.set_xticks(range(len(columns)), columns, parse_math=False)
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    axes.set(xlabel=", ".join(across), ylabel=", ".join(down))
    axes.set_title(f"Against the same opponents at {nodes:,} nodes a move", fontsize=10)
    figure.savefig(path, dpi=110)


def _draw_curves(results: list[CellResult], path: Path, nodes: int) -> None:
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    by_games, by_time = figure.subplots(1, 2, sharey=True)
    shown = _strongest_first(results)[:_MOST_CURVES]
    for result, colour in zip(
        shown, colormaps["tab10" if len(shown) <= 10 else "tab20"](range(len(shown))), strict=True
    ):
        elo, low, high = np.array(
            [(point.elo, point.elo_low, point.elo_high) for point in result.curve]
        ).T
        name = ", ".join(f"{key}={value}" for key, value in result.values.items()).replace(
            "$", r"\$"
        )
        for axes, field in ((by_games, "games"), (by_time, "cpu_seconds")):
            spent = [getattr(point, field) for point in result.curve]
            axes.plot(spent, elo, "o-", color=colour, label=name[:80] or "all seeds")
            axes.fill_between(spent, low, high, color=colour, alpha=0.12, linewidth=0)
            axes.grid(alpha=0.3)
    by_games.set(xlabel="games played", xscale="log", ylabel=f"Elo, {nodes:,} nodes a move")
    by_time.set(xlabel="CPU seconds")
    by_time.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    figure.suptitle("Mean over seeds, with 95% bands")
    figure.savefig(path, dpi=100)
