"""`plan`."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tdleaf.cli import terminal
from tdleaf.cli.options import Allow, AsJson, Assignments, ConfigName, Force, Games, Minutes, option
from tdleaf.errors import InputError

if TYPE_CHECKING:
    from tdleaf.training.plan import Plan


def plan(
    config: ConfigName = None,
    cores: Annotated[int | None, option("Default: this machine's.", metavar="N")] = None,
    minutes: Minutes = None,
    games: Games = None,
    assignments: Assignments = None,
    out: Annotated[
        Path | None, option("Write it as a config with a budget of games.", metavar="FILE.toml")
    ] = None,
    force: Force = False,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Show what a run would do, and start nothing: its settings, games, memory and disk."""
    from tdleaf.config.build import to_toml
    from tdleaf.config.sources import command_sources
    from tdleaf.storage.files import save_output
    from tdleaf.training import plan as planning

    if force and not out:
        raise InputError("--force has no effect, since there is no --out")
    flags = {"minutes": minutes, "games": games}
    sources = command_sources(config, assignments or [], flags)
    planned = planning.plan(sources, cores)
    if out:
        text = to_toml(planned.settings_for_games)
        save_output(out.expanduser(), text.encode(), Path(config) if config else None, force)
    if as_json:
        terminal.print_json(dataclasses.asdict(planned))
        return
    _print_plan(planned, planning.WELL_USED)
    if out:
        terminal.out.print(f"\nOn any machine, this trains it: tdleaf train {terminal.typed(out)}")


def _print_plan(plan: "Plan", well_used: float) -> None:
    say = terminal.out.print
    for key, value in plan.settings.items():
        say(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    say(f"\nForecast for {plan.cores:,} of this machine's cores:")
    forecasts = {
        "Games": f"{plan.games:,}",
        "Time": f"{plan.minutes:,g} minutes, with {plan.cpu_minutes:,g} CPU-minutes of work",
        "Busy": f"{plan.busy:.0%} of the cores' time goes to games and learning",
        "Learner threads": f"up to {plan.learner_threads}",
        "Usable cores": f"{plan.usable_cores:,}, which these settings keep {well_used:.0%} busy",
        "Memory": f"{plan.memory_mb:,} MB, with {plan.driver_memory_mb:,} MB for the driver",
        "Disk": f"up to {plan.disk_mb:,} MB",
    }
    for name, text in forecasts.items():
        say(f"  {name:17}{text}")
