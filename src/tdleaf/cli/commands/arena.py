"""`match`, `suite`, `play` and `uci`."""

import random
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from tdleaf.cli import terminal
from tdleaf.cli.options import (
    Allow,
    AsJson,
    Clock,
    Depth,
    GameName,
    Nodes,
    OptionalModel,
    Seconds,
    option,
)
from tdleaf.errors import InputError

if TYPE_CHECKING:
    from tdleaf.arena.matches.results import MatchResult

_PLAYER_HELP = "A model, `shipped`, `material`, `random` or uci:COMMAND."
_B = "B's own limit"


def match(
    a: Annotated[str, Argument(help=_PLAYER_HELP)],
    b: Annotated[str, Argument(help=_PLAYER_HELP)],
    games: Annotated[
        int | None,
        option("Rounded up to pairs. Default: 200, or 100,000 with --sprt.", metavar="N"),
    ] = None,
    depth: Depth = None,
    nodes: Nodes = None,
    clock: Clock = None,
    seconds: Seconds = None,
    depth_b: Annotated[int | None, option("", metavar="D", panel=_B)] = None,
    nodes_b: Annotated[int | None, option("", metavar="N", panel=_B)] = None,
    clock_b: Annotated[str | None, option("", metavar="SECONDS+INCREMENT", panel=_B)] = None,
    option_a: Annotated[
        list[str] | None, option("A UCI option of engine A.", metavar="NAME=VALUE")
    ] = None,
    option_b: Annotated[
        list[str] | None, option("A UCI option of engine B.", metavar="NAME=VALUE")
    ] = None,
    book: Annotated[
        Path | None, option("EPD, FEN lines, PGN or Polyglot; gzip too.", metavar="FILE")
    ] = None,
    pgn: Annotated[Path | None, option("Add the games to this file.", metavar="FILE")] = None,
    sprt: Annotated[
        tuple[float, float] | None,
        option("Stop once a sequential test decides.", metavar="ELO0 ELO1"),
    ] = None,
    logistic: Annotated[
        bool, option("The --sprt bounds are logistic Elo, not normalised.", "--logistic")
    ] = False,
    seed: Annotated[int, option("Decides the openings. Default: 0.", metavar="S")] = 0,
    threads: Annotated[
        int | None, option("Games at once. Default: one for each core.", metavar="N")
    ] = None,
    patience: Annotated[
        float | None,
        option("Seconds until an untimed engine counts as hung. Default: 60.", metavar="S"),
    ] = None,
    fresh: Annotated[
        bool, option("Start over, even if this match was stopped before.", "--fresh")
    ] = False,
    game: GameName = None,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Play colour-paired games, at 5,000 nodes a move unless a limit is given."""
    from tdleaf import api
    from tdleaf.search.limits import limit_from

    limit = limit_from(depth, nodes, clock, seconds)
    limit_b = limit_from(depth_b, nodes_b, clock_b, default=limit)
    total = games or (api.SPRT_GAMES if sprt else api.MATCH_GAMES)
    _stop_on_sigterm()
    try:
        with terminal.progress_bar() as show:
            result = api.match(
                a,
                b,
                games=games,
                depth=depth,
                nodes=nodes,
                clock=clock,
                seconds=seconds,
                depth_b=depth_b,
                nodes_b=nodes_b,
                clock_b=clock_b,
                options_a=_options(option_a),
                options_b=_options(option_b),
                book=book,
                pgn=pgn,
                sprt=sprt,
                logistic=logistic,
                seed=seed,
                threads=threads,
                patience=patience,
                fresh=fresh,
                game=game,
                on_pair=lambda now: show(_share_done(now, total), _standing(now)),
            )
    except KeyboardInterrupt:
        terminal.err.print("Stopped. The same command goes on from here.")
        raise Exit(1) from None
    if as_json:
        terminal.print_json(result.as_dict())
    else:
        terminal.out.print(f"{_limited(a, limit)} against {_limited(b, limit_b)}")
        _print_match(result)


def suite(
    model: Annotated[str, Argument(metavar="MODEL", help=_PLAYER_HELP)],
    file: Annotated[
        Path, Argument(metavar="FILE.epd", help="Positions with bm, am or STS points.")
    ],
    depth: Depth = None,
    nodes: Nodes = None,
    clock: Clock = None,
    seconds: Seconds = None,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Score a test suite, at 0.1 s a position unless a limit is given."""
    from tdleaf.arena.matches.plan import refuse_idle
    from tdleaf.arena.players.spec import player_spec
    from tdleaf.search.limits import Limit, limit_from

    spec = player_spec(model, limit_from(depth, nodes, clock, seconds, default=Limit(seconds=0.1)))
    if spec.is_random:
        limits = {"depth": depth, "nodes": nodes, "clock": clock, "seconds": seconds}
        refuse_idle(limits, "`random` does not think")
    _stop_on_sigterm()
    from tdleaf.arena.suite import read_suite, solve

    problems = read_suite(file)
    with terminal.progress_bar() as show:
        figures = solve(spec, problems, lambda solved: show(solved / len(problems), "")).as_dict()
    if as_json:
        terminal.print_json(figures)
        return
    rows = [
        [
            name,
            *(f"{totals[key]:,}" for key in ("positions", "points", "max_points")),
            f"{totals['points'] / max(totals['max_points'], 1):.1%}",
        ]
        for name, totals in [*figures["themes"].items(), (f"All, at {spec.limit}", figures)]
    ]
    terminal.print_table(["Theme", "Positions", "Points", "Out of", "Share"], rows)


def play(
    model: OptionalModel = None,
    black: Annotated[bool, option("Move second. In a game for one, watch.", "--black")] = False,
    fen: Annotated[
        str | None, option("Start from this position.", "--fen", "--position", metavar="TEXT")
    ] = None,
    pgn: Annotated[
        Path | None, option("Add the game to this file. Default: games.pgn.", metavar="FILE")
    ] = None,
    depth: Depth = None,
    nodes: Nodes = None,
    clock: Clock = None,
    seconds: Seconds = None,
    allow: Allow = None,
) -> None:
    """Play a game in the terminal. The model takes a second a move unless a limit is given."""
    from tdleaf.arena.players.spec import PlayerSpec
    from tdleaf.games.interface import load_game
    from tdleaf.models.lookup import read_model
    from tdleaf.search.limits import Limit, limit_from

    limit = limit_from(depth, nodes, clock, seconds, default=Limit(seconds=1))
    spec = PlayerSpec(model or "tdleaf", limit, read_model(model))
    game = load_game(spec.game)
    board = game.engine.board(fen, seed=random.getrandbits(62))
    from tdleaf.cli.console_game import ConsoleGame

    _stop_on_sigterm()
    with game.blamed():
        ConsoleGame(spec, board, not black, pgn or Path("games.pgn")).run()


def uci(model: OptionalModel = None, allow: Allow = None) -> None:
    """Be a UCI engine, on standard input and output."""
    from tdleaf.models.lookup import read_model

    weights = read_model(model)
    from tdleaf.uci.server import UciEngine

    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as lines:
        UciEngine(weights, sys.stdout).serve(lines)


def _stop_on_sigterm() -> None:
    """As on Ctrl-C, so that engines are ended and games are saved."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _options(assignments: list[str] | None) -> dict[str, str]:
    parts = [assignment.partition("=") for assignment in assignments or []]
    for name, equals, _ in parts:
        if not equals:
            raise InputError(f"option {name!r}: write NAME=VALUE, such as Hash=64")
    return {name.strip(): value.strip() for name, _, value in parts}


def _limited(name: str, limit: object) -> str:
    return name if name.lower() == "random" else f"{name} ({limit})"


def _share_done(result: "MatchResult", games: int) -> float:
    """A sequential test is as far along as its LLR is on the way to a bound."""
    decided = abs(result.llr) / result.sprt.bound if result.sprt else 0
    return min(max(result.games / games, decided), 1)


def _standing(result: "MatchResult") -> str:
    test = f"  LLR {result.llr:+.2f}" if result.sprt else ""
    return f"+{result.wins} ={result.draws} -{result.losses}  {result.score:.1%}{test}"


def _print_match(result: "MatchResult") -> None:
    say = terminal.out.print
    say(f"{result.games:,} games: {result.wins} wins, {result.draws} draws, {result.losses} losses")
    interval = f"[{result.elo_low:+.0f}, {result.elo_high:+.0f}]"
    say(f"Score {result.score:.1%}, Elo {result.elo:+.0f}, 95% interval {interval}")
    if abs(result.points - (2 * result.score - 1)) > 1e-9:  # as with gammons
        say(f"Points a game: {result.points:+.3f} ± {result.points_margin:.3f}")
    say(f"Pairs that scored 0, 0.5, 1, 1.5 and 2: {result.pairs}")
    if any(result.thinking_seconds):
        say("Time used: A {:.1f} s, B {:.1f} s".format(*result.thinking_seconds))
    for name, reports in zip((result.a, result.b), result.forfeits, strict=True):
        if reports:
            say(f"{name} forfeited {len(reports)} of its losses. Last, {reports[-1]}")
    if test := result.sprt:
        scale = "logistic" if test.logistic else "normalised"
        verdicts = {"H0": f"H0 accepted: {test.elo0:g}", "H1": f"H1 accepted: {test.elo1:g}"}
        verdict = verdicts.get(
            result.verdict or "", f"undecided between {test.elo0:g} and {test.elo1:g}"
        )
        say(f"SPRT: LLR {result.llr:+.2f} of ±{test.bound:.2f}, {verdict} {scale} Elo")
