"""`explain` and `check`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from tdleaf.cli import terminal
from tdleaf.cli.options import Allow, AsJson, Assignments, Force, OptionalModel, option

if TYPE_CHECKING:
    from tdleaf.workbench.explain import ExplainedMove, Explanation

_RESULTS = {1: "{0} won", 0: "It was drawn", -1: "{1} won", None: "It has no result"}
_LEGEND = """\
Values are for the first player. The line is the search's principal variation, and the leaf is
the position that is learned at (# if it ends the game, and so has no gradient). J is its value,
δ = reward + γ × the next J - J is the TD error, and G is the target: by default, the λ-return.
The update is w ← w + α Σ (G - J) ∇J, and J' is the leaf's value after it."""


def explain(
    model: OptionalModel = None,
    pgn: Annotated[
        Path | None, option("Default: a game of the model against itself.", metavar="FILE")
    ] = None,
    game: Annotated[int, option("Which game to take. Default: the first.", metavar="N")] = 1,
    weights: Annotated[int, option("How many weights to list. Default: 10.", metavar="N")] = 10,
    assignments: Assignments = None,
    png: Annotated[
        Path | None, option("Default: explain.png, or none with --json.", metavar="FILE")
    ] = None,
    force: Force = False,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Work one TD-Leaf update through on one game, and draw its λ-returns. Nothing is trained."""
    from tdleaf.config.sources import command_sources
    from tdleaf.models.lookup import read_model

    start, given = read_model(model), command_sources(None, assignments or [], {})[0]
    from tdleaf.workbench.explain import explain_game

    explanation = explain_game(start, pgn, game, weights, given)
    if png := png or (None if as_json else Path("explain.png")):
        from tdleaf.storage.files import save_output
        from tdleaf.storage.reports import is_our_picture
        from tdleaf.workbench.curves import PIXELS, curves_png

        save_output(png, curves_png(explanation), pgn, force or is_our_picture(png, PIXELS))
    if as_json:
        terminal.print_json(dataclasses.asdict(explanation))
    elif png:
        _print(explanation)
        terminal.out.print(f"\nThe game's curves for several λ are in {terminal.typed(png)}")


def check(
    file: Annotated[Path, Argument(metavar="FILE.py", help="A game or an evaluator of your own.")],
) -> None:
    """Test a game by playing it at random, or an evaluator's gradient by finite differences."""
    from tdleaf import api
    from tdleaf.plugins.plugin import Plugin

    plugin = Plugin.from_file(file.expanduser())
    if not any(map(plugin.has, ("evaluate", "add_gradient", "initial_weights"))):
        terminal.out.print(api.check_game(file))
        return
    error = api.check_gradient(file)
    terminal.out.print(f"It compiles, and its gradient is right, to within {error:.0e}.")


def _print(explanation: "Explanation") -> None:
    say = terminal.out.print
    say(", ".join(f"{key}={value}" for key, value in explanation.settings.items()))
    say(f"\n{_LEGEND}\n")
    headings = ["Move", "Line", "Leaf", "J", "δ", "G", "J'"]
    terminal.print_table(headings, [_row(move) for move in explanation.moves], text_columns=3)
    is_chess, count = explanation.game == "chess", explanation.changed_weights
    players = ("White", "Black") if is_chess else ("The first player", "The second player")
    result = _RESULTS[explanation.result].format(*players)
    say(f"\n{result}. The update moved {count:,} weights.")
    rows = [
        [
            weight.name,
            f"{weight.tensor}{weight.index}",
            f"{weight.before:+.5f}",
            f"{weight.change:+.2e}",
        ]
        for weight in explanation.weights
    ]
    if rows:
        terminal.print_table(
            ["Those that moved most", "", "Before", "Change"], rows, text_columns=2
        )


def _row(move: "ExplainedMove") -> list[str]:
    words = move.leaf.split()
    leaf = " ".join(words[:2] if "/" in move.leaf[:10] else words) + " #" * move.terminal
    figures = move.value, move.td_error, move.target, move.value_after
    return [
        f"{move.number} {move.move}",
        " ".join(move.line),
        leaf,
        *(f"{x:+.3f}" for x in figures),
    ]
