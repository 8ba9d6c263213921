"""`train`, `resume`, `sweep` and `ui`."""

import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit

from tdleaf.cli import terminal
from tdleaf.cli.options import (
    Actors,
    Address,
    Allow,
    Assignments,
    ConfigName,
    Games,
    Minutes,
    option,
)

if TYPE_CHECKING:
    from tdleaf.training.state import Progress


def train(
    config: ConfigName = None,
    out: Annotated[Path | None, option("Default: a new folder under runs/.", metavar="DIR")] = None,
    minutes: Minutes = None,
    games: Games = None,
    seed: Annotated[
        int | None, option("Decides the starting weights and the openings.", metavar="S")
    ] = None,
    actors: Actors = None,
    address: Address = None,
    assignments: Assignments = None,
    allow: Allow = None,
) -> None:
    """Learn a game by self-play. With no arguments: chess, from nothing, for two minutes."""
    from tdleaf.cluster.options import ClusterOptions
    from tdleaf.config.sources import command_sources
    from tdleaf.training import launch

    flags = {"minutes": minutes, "games": games, "seed": seed}
    sources = command_sources(config, assignments or [], flags)
    with _training_bar() as show:
        folder, summary = launch.train(sources, out, ClusterOptions.chosen(address, actors), show)
    _conclude(folder, summary)


def resume(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run's folder.")],
    minutes: Minutes = None,
    games: Games = None,
    actors: Actors = None,
    address: Address = None,
    assignments: Assignments = None,
    allow: Allow = None,
) -> None:
    """Go on from a run's last checkpoint. A budget that is given is the new total."""
    from tdleaf.cluster.options import ClusterOptions
    from tdleaf.config.sources import command_sources
    from tdleaf.training import launch

    flags = {"minutes": minutes, "games": games}
    sources = command_sources(None, assignments or [], flags)
    with _training_bar() as show:
        folder, summary = launch.resume(
            folder, sources, ClusterOptions.chosen(address, actors), show
        )
    _conclude(folder, summary)


def sweep(
    file: Annotated[
        str, Argument(metavar="SWEEP", help="A TOML file with a sweep table, or a preset's name.")
    ],
    out: Annotated[
        Path | None, option("Default: sweeps/NAME. Run again, it goes on there.", metavar="DIR")
    ] = None,
    actors: Actors = None,
    address: Address = None,
    assignments: Assignments = None,
    allow: Allow = None,
) -> None:
    """Train a grid of settings, rate all the models on one scale, and report."""
    from tdleaf.cluster.options import ClusterOptions
    from tdleaf.config.sources import parse_assignments
    from tdleaf.sweeps.grid import read_grid

    grid, cluster = (
        read_grid(file, parse_assignments(assignments or [])),
        ClusterOptions.chosen(address, actors),
    )
    from tdleaf.sweeps.runner import run_sweep

    with terminal.progress_bar() as show:
        outcome = run_sweep(grid, out, cluster, show)
    if outcome.table:
        terminal.print_table(
            outcome.table[0], outcome.table[1:], text_columns=len(grid.compared_keys)
        )
        place = terminal.typed(outcome.folder)
        terminal.out.print(f"\nThe plots and the CSV are in {place}, and in `{_program()} ui`.")
    for name, cause in outcome.failures.items():
        terminal.err.print(f"error: the cell {name} failed: {cause}")
    if outcome.is_stopped:
        terminal.err.print("Stopped. The same command goes on from here.")
    if outcome.status != "finished":
        raise Exit(1)


def ui(port: Annotated[int, option("On 127.0.0.1. Default: 5000.", metavar="P")] = 5000) -> None:
    """Start the MLflow UI, and print a link that opens on the runs."""
    from tdleaf.tracking.ui import serve_ui

    serve_ui(port, lambda link: terminal.out.print(f"The runs are at {link}"))


@contextmanager
def _training_bar() -> Iterator[Callable[["Progress"], None]]:
    with terminal.progress_bar() as show:
        yield lambda now: show(now.fraction, _details(now))


def _details(now: "Progress") -> str:
    return f"{now.games_per_second:,.0f} games/s" + (
        f"  {now.measure} {now.rating}" if now.rating else ""
    )


def _print_rating(summary: dict[str, Any]) -> None:
    from tdleaf.rating.scale import in_words

    if "rating_games" not in summary:
        return
    is_final = summary["rated_after_games"] == summary["games"]
    when = "" if is_final else f"After {summary['rated_after_games']:,} games: "
    terminal.out.print(f"{when}{in_words(summary)}, from {summary['rating_games']:,} rating games.")


def _conclude(folder: Path, summary: dict[str, Any]) -> None:
    say, place, program = terminal.out.print, terminal.typed(folder), _program()
    is_finished = summary["status"] == "finished"
    say("{} after {games:,} games in {seconds:.0f} s.".format(summary["status"].title(), **summary))
    _print_rating(summary)
    say(f"The model is {terminal.typed(folder / 'model.safetensors')}\nNext:")
    allowing = _allowing(folder, is_finished)
    judging = f"match {place} material" if "material" in summary["win_rates"] else f"rate {place}"
    playing = [judging + allowing, f"play {place}{allowing}", "ui"]
    steps = playing if is_finished else [f"resume {place}{allowing}"]
    for step in steps:
        say(f"  {program} {step}")
    if not is_finished:
        raise Exit(1)


def _allowing(folder: Path, is_finished: bool) -> str:
    """The flags that name the run's code again. A finished model needs only its evaluator."""
    from tdleaf.config.build import build_config
    from tdleaf.config.code import names_to_allow
    from tdleaf.config.sources import read_file
    from tdleaf.training.folder import CONFIG

    config = build_config([read_file(folder / CONFIG)], is_new=False)
    return "".join(f" --allow {shlex.quote(name)}" for name in names_to_allow(config, is_finished))


def _program() -> str:
    """What to type for tdleaf, which after `make train` is not on the PATH."""
    script = Path(sys.argv[0]).absolute()
    is_on_path = shutil.which("tdleaf") == str(script) or script.name != "tdleaf"
    return "tdleaf" if is_on_path else terminal.typed(script)
