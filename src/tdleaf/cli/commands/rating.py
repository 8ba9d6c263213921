"""`rate`."""

import dataclasses
from typing import Annotated, Any

from typer import Argument

from tdleaf.cli import terminal
from tdleaf.cli.options import Allow, AsJson, Clock, Depth, GameName, Nodes, Seconds, option

_USUAL_GAMES = 700_000  # over the squared margin; only for the progress bar
_MOST_MILESTONES = 5


def rate(
    models: Annotated[
        list[str], Argument(metavar="MODEL...", help="Models, `material`, `random` or uci:COMMAND.")
    ],
    margin: Annotated[
        float | None,
        option(
            "Play until the interval is about this many Elo, or thousandths of a mean score, each "
            "way. Default: 15.",
            metavar="ELO",
        ),
    ] = None,
    depth: Depth = None,
    nodes: Nodes = None,
    clock: Clock = None,
    seconds: Seconds = None,
    threads: Annotated[
        int | None, option("Games at once. Default: one for each core.", metavar="N")
    ] = None,
    game: GameName = None,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Place models on the fixed Elo scale, at the scale's node limit unless a limit is given."""
    from tdleaf import api
    from tdleaf.arena.players.spec import in_one_game, player_spec
    from tdleaf.config.code import allow_named
    from tdleaf.search.limits import DEFAULT_LIMIT

    # So that a slip in the last name is found before any game.
    specs = [player_spec(model, DEFAULT_LIMIT) for model in models]
    game = in_one_game(specs, allow_named("game", game) if game else None)[0].game
    wanted, rated = api.RATING_MARGIN if margin is None else margin, list[Any]()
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
                    game=game,
                    on_games=note,
                )
            )
    if as_json:
        figures = [dataclasses.asdict(player) for player in rated]
        terminal.print_json(figures if len(figures) > 1 else figures[0])
    elif isinstance(rated[0], api.ScoredPlayer):
        _print_scores(rated)
    else:
        _print_elos(rated)


def _print_scores(rated: list[Any]) -> None:
    marks = sorted({mark for player in rated for mark in player.reached})[-_MOST_MILESTONES:]
    rows = [
        [
            player.model,
            f"{player.score:,.0f}",
            f"[{player.score_low:,.0f}, {player.score_high:,.0f}]",
            *(f"{_share_reaching(player.reached, mark):.1%}" for mark in marks),
            f"{player.games:,}",
        ]
        for player in rated
    ]
    terminal.print_table(["Model", "Mean score", "95% interval", *map(str, marks), "Games"], rows)
    shares = " The percentages are of the games that reach each tile." if marks else ""
    terminal.out.print(f"At {rated[0].limit}.{shares}")


def _share_reaching(reached: dict[int, float], mark: int) -> float:
    return max((share for other, share in reached.items() if other >= mark), default=0)


def _print_elos(rated: list[Any]) -> None:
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
