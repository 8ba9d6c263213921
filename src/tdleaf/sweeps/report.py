"""A sweep's results as tables: for the terminal, for MLflow, and as CSV."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tdleaf.rating.scale import MEASURES, Scale
from tdleaf.search.limits import Limit
from tdleaf.sweeps.figures import draw_figures, win_rate_text
from tdleaf.sweeps.results import CellResult, Point
from tdleaf.tracking import markdown
from tdleaf.tracking.setting_texts import shortened

_MOST_TABLE_LENGTH = 4000  # MLflow refuses or cuts a tag of more than 8,000 characters


def write_report(results: list[CellResult], folder: Path, scale: Scale, limit: Limit) -> None:
    runs = [(result, run) for result in results for run in result.runs]
    _write_csv(
        folder / "results.csv",
        (_row(scale, result, result.curve[-1], seeds=result.seeds) for result in results),
    )
    _write_csv(
        folder / "seeds.csv",
        (
            _counted_row(scale, result, run.curve[-1], seed=run.cell.config.seed)
            | {"folder": _inert(run.cell.folder_name)}
            for result, run in runs
        ),
    )
    _write_csv(
        folder / "curves.csv",
        (
            _counted_row(scale, result, point, seed=run.cell.config.seed)
            for result, run in runs
            for point in run.curve
        ),
    )
    _write_csv(
        folder / "mean_curves.csv",
        (
            _counted_row(scale, result, point, seeds=result.seeds)
            for result in results
            for point in result.curve
        ),
    )
    draw_figures(results, strongest_first(results), folder, scale, limit)


def printed_table(results: list[CellResult], scale: Scale) -> list[list[str]]:
    """The headings, and then the rows, strongest first."""
    has_wins = scale.measure == "elo"
    strength = [MEASURES[scale.measure], *["Win rate"] * has_wins]
    rows = [[*results[0].values, "Seeds", *strength, "Games", "CPU s"]]
    for result in strongest_first(results):
        final = result.curve[-1]
        figures = [str(final.rating), *([win_rate_text(scale, final.rating)] if has_wins else [])]
        spent = f"{final.games:,.0f}", f"{final.cpu_seconds:.0f}"
        rows.append([*result.values.values(), str(result.seeds), *figures, *spent])
    return rows


def description(results: list[CellResult], scale: Scale, limit: Limit) -> str:
    """For the sweep's page in MLflow, which shows the first lines and folds the rest."""
    best = strongest_first(results)[0]
    name = " ".join(f"{key}={shortened(text)}" for key, text in best.values.items())
    rating = f"{MEASURES[scale.measure]} {best.curve[-1].rating}"
    lead = f"Best: {markdown.code(name[:300])} with {rating}." if name else f"{rating}."
    (headings, *rows), keys = printed_table(results, scale), len(best.values)
    rows = [[*(markdown.code(shortened(text)) for text in row[:keys]), *row[keys:]] for row in rows]
    shown = len(rows)
    while shown and len(markdown.table([headings, *rows[:shown]])) > _MOST_TABLE_LENGTH:
        shown = min(shown - 1, 100)
    notes = f"These are means over seeds at {limit}, with 95% intervals."
    if shown < len(rows):
        notes += f" The artifact results.csv has all {len(rows):,} cells."
    return "\n\n".join([lead, markdown.table([headings, *rows[:shown]]), notes])


def strongest_first(results: list[CellResult]) -> list[CellResult]:
    return sorted(results, key=lambda result: -result.curve[-1].rating.value)


def _row(scale: Scale, result: CellResult, point: Point, **seeds: int) -> dict[str, Any]:
    return {
        **{_heading(key): _inert(text) for key, text in result.values.items()},
        **seeds,
        **scale.figures(point.rating),
        "games": round(point.games),
        "cpu_seconds": round(point.cpu_seconds, 1),
    }


def _counted_row(scale: Scale, result: CellResult, point: Point, **seeds: int) -> dict[str, Any]:
    return _row(scale, result, point, **seeds) | {"rating_games": point.rating.games}


def _heading(key: str) -> str:
    return "games_budget" if key == "games" else key  # `games` is the number that were played


def _inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text


def _write_csv(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    first, *others = rows
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(first))
        table.writeheader()
        table.writerows([first, *others])
