"""`rate`."""

import dataclasses
from typing import Annotated

from typer import Argument

from tdleaf.cli import terminal
from tdleaf.cli.options import Allow, AsJson, Clock, Depth, Nodes, Seconds, option

_USUAL_GAMES = 700_000  # over the squared margin; only for the progress bar


def rate(
    models: Annotated[
        list[str], Argument(metavar="MODEL...", help="Models, `material`, `random` or uci:COMMAND.")
    ],
    margin: Annotated[
        float | None,
        option(
            "Play until the interval is about this many Elo each way. Default: 15.", metavar="ELO"
        ),
    ] = None,
    depth: Depth = None,
    nodes: Nodes = None,
    clock: Clock = None,
    seconds: Seconds = None,
    threads: Annotated[
        int | None, option("Games at once. Default: one for each core.", metavar="N")
    ] = None,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Place models on the fixed Elo scale, at the scale's node limit unless a limit is given."""
    from tdleaf import api
    from tdleaf.arena.players.spec import player_spec
    from tdleaf.search.limits import DEFAULT_LIMIT

    for model in models:  # so that a slip in the last name is found before any game
        player_spec(model, DEFAULT_LIMIT)
    wanted, rated = api.RATING_MARGIN if margin is None else margin, list[api.RatedPlayer]()
    with terminal.progress_bar() as show:

        def note(games: int) -> None:
            done = len(rated) + min(games * wanted**2 / _USUAL_GAMES, 0.99)
            show(done / len(models), f"{models[len(rated)]}: {games:,} games")

        for model in models:
            rated.append(
                api.rate(
                    model,
                    margin=wanted,
                    depth=depth,
                    nodes=nodes,
                    clock=clock,
                    seconds=seconds,
                    threads=threads,
                    on_games=note,
                )
            )
    if as_json:
        figures = [dataclasses.asdict(player) for player in rated]
        terminal.print_json(figures if len(figures) > 1 else figures[0])
        return
    rows = [
        [
            player.model,
            f"{player.elo:.0f}",
            f"[{player.elo_low:.0f}, {player.elo_high:.0f}]",
            f"{player.win_rate:.1%}",
            f"[{player.win_rate_low:.1%}, {player.win_rate_high:.1%}]",
            f"{player.games:,}",
        ]
        for player in rated
    ]
    terminal.print_table(
        ["Model", "Elo", "95% interval", "Win rate", "95% interval", "Games"], rows
    )
    terminal.out.print(f"At {rated[0].limit}, on version {rated[0].scale_version} of the scale.")
