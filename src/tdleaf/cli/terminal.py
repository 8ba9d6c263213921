"""What the commands show: a live bar on a terminal, and plain lines in a pipe."""

import datetime
import json
import logging
import math
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Column, Table

# Names and paths are users' text, so nothing is read as markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_PLAIN_LINE_SECONDS = 10


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            err.print(f"warning: {record.getMessage()}", style="yellow")
        else:
            err.print(record.getMessage())


def show_notices() -> None:
    log = logging.getLogger("tdleaf")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Gives `show(fraction done, details)`. Nothing is drawn until its first call."""
    details = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True))
    bar = Progress(
        BarColumn(12),
        TaskProgressColumn(),
        details,
        console=err,
        transient=True,
        refresh_per_second=4,
    )
    task, first, last_line = bar.add_task("", total=1), (math.nan, 0.0), time.monotonic()

    def show(fraction: float, text: str) -> None:
        nonlocal first, last_line
        now = time.monotonic()
        if math.isnan(first[0]):
            first, last_line = (now, fraction), now
            if err.is_terminal:
                bar.start()
        if fraction > first[1]:
            left = (now - first[0]) * (1 - fraction) / (fraction - first[1])
            text = f"{datetime.timedelta(seconds=round(min(left, 1e9)))} left  {text}"
        bar.update(task, completed=fraction, description=text)
        if not err.is_terminal and now - last_line >= _PLAIN_LINE_SECONDS:
            err.print(f"{fraction:4.0%}  {text}")
            last_line = now

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def print_json(figures: dict[str, Any] | list[dict[str, Any]]) -> None:
    print(json.dumps(figures, allow_nan=False))


def print_table(headings: list[str], rows: list[list[str]], text_columns: int = 1) -> None:
    columns = [
        Column(heading, justify="left" if index < text_columns else "right", overflow="fold")
        for index, heading in enumerate(headings)
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(
        markup=False, emoji=False, highlight=False, width=None if out.is_terminal else 200
    ).print(table)


def typed(path: Path) -> str:
    """A path as the user would type it here."""
    return shlex.quote(
        str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    )
