"""Training, matches and models from Python. Each function imports what it needs when called."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.workbench.callbacks import Callback, Round
from tdleaf.workbench.games import Games
from tdleaf.workbench.player import Player

if TYPE_CHECKING:
    from tdleaf.arena.matches.results import MatchResult
    from tdleaf.training.plan import Plan
    from tdleaf.workbench.explain import Explanation

MATCH_GAMES, SPRT_GAMES = 200, 100_000
RATING_MARGIN = 15
_CHECKED_POSITIONS = 30
_SELFPLAY_SETTINGS = ("search.", "play.", "td.rule", "td.pawn", "td.only_quiet", "td.tree_nodes")


@dataclass(frozen=True)
class TrainedRun:
    """It can be given wherever a model's path can."""

    folder: Path
    summary: dict[str, Any]  # as in the folder's summary.json

    def __fspath__(self) -> str:
        return str(self.folder)


@dataclass(frozen=True)
class RatedPlayer:
    """A place on the rating scale. Each `_low` and `_high` bound a 95% interval."""

    model: str
    elo: float
    elo_low: float
    elo_high: float
    win_rate: float  # to expect against a rung that is drawn at random
    win_rate_low: float
    win_rate_high: float
    games: int
    nodes: int | None  # for each of its moves; None under another kind of limit
    limit: str
    scale_version: int


@dataclass(frozen=True)
class ScoredPlayer:
    """The mean score in a game for one. `score_low` and `score_high` bound a 95% interval."""

    model: str
    score: float
    score_low: float
    score_high: float
    reached: dict[int, float]  # the share of the games that reach each milestone, such as a tile
    games: int
    nodes: int | None
    limit: str


def load_model(source: str | os.PathLike[str] | None = None) -> Player:
    """From a model file, a run, tables as JSON or a name. The default is "shipped"."""
    from tdleaf.models.lookup import read_model

    return Player(read_model(source))


def train(
    config: str | Path | None = None,
    *,
    out: str | Path | None = None,
    minutes: float | None = None,
    games: int | None = None,
    seed: int | None = None,
    actors: int | None = None,
    address: str | None = None,
    settings: Mapping[str, Any] | None = None,
    callback: Callable[[Round], Any] | None = None,
) -> TrainedRun:
    """As `tdleaf train`. `settings` takes dotted keys, such as {"td.lambda": 0.5}."""
    from tdleaf.cluster.options import ClusterOptions
    from tdleaf.config.sources import sources_from
    from tdleaf.training import launch

    arguments = {"minutes": minutes, "games": games, "seed": seed}
    sources = sources_from(config, ("settings", settings or {}), ("the arguments", arguments))
    cluster, on_round = ClusterOptions.chosen(address, actors), _on_round(callback)
    folder = Path(out) if out else None
    return _completed(*launch.train(sources, folder, cluster, on_round=on_round), on_round)


def resume(
    run: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    games: int | None = None,
    actors: int | None = None,
    address: str | None = None,
    settings: Mapping[str, Any] | None = None,
    callback: Callable[[Round], Any] | None = None,
) -> TrainedRun:
    """As `tdleaf resume`. A budget that is given is the new total."""
    from tdleaf.cluster.options import ClusterOptions
    from tdleaf.config.sources import sources_from
    from tdleaf.training import launch

    arguments = {"minutes": minutes, "games": games}
    sources = sources_from(None, ("settings", settings or {}), ("the arguments", arguments))
    cluster, on_round = ClusterOptions.chosen(address, actors), _on_round(callback)
    return _completed(*launch.resume(Path(run), sources, cluster, on_round=on_round), on_round)


def plan(
    config: str | Path | None = None,
    *,
    cores: int | None = None,
    minutes: float | None = None,
    games: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Plan:
    """As `tdleaf plan`."""
    from tdleaf.config.sources import sources_from
    from tdleaf.training import plan as planning

    arguments = {"minutes": minutes, "games": games}
    sources = sources_from(config, ("settings", settings or {}), ("the arguments", arguments))
    return planning.plan(sources, cores)


def selfplay(
    model: str | os.PathLike[str] | Player | None = None,
    *,
    games: int,
    depth: int | None = None,
    nodes: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Games:
    """Training games, with nothing learned from them. The usual depth is 3, or 1 for expectimax."""
    from tdleaf.config.build import build_config
    from tdleaf.config.effects import check_effects, keep_to
    from tdleaf.config.sources import Source, sources_from
    from tdleaf.models.lookup import read_model
    from tdleaf.workbench.settings import usual_settings

    arguments = {"games": games, "seed": seed, "search.depth": depth, "search.nodes": nodes}
    sources = sources_from(None, ("settings", settings or {}), ("the arguments", arguments))
    keep_to(sources[0], _SELFPLAY_SETTINGS)
    weights = model.model if isinstance(model, Player) else read_model(model)
    config = build_config([Source("", usual_settings(weights), is_typed=False), *sources])
    check_effects(sources, [config])
    from tdleaf.workbench.selfplay import SelfPlay

    return SelfPlay(config, threads).play(weights, 0, games, progress=0)


def allow(code: str | os.PathLike[str]) -> None:
    """As `--allow`: let this FILE.py or uci:COMMAND run when a config, run or model needs it."""
    from tdleaf.plugins import allowed

    allowed.allow(code)


def check_gradient(evaluator: str | os.PathLike[str]) -> float:
    """As `tdleaf check`. Returns the largest relative error, or raises one that names a weight."""
    from tdleaf.plugins.plugin import Plugin

    plugin = Plugin.from_file(Path(evaluator).expanduser())
    from tdleaf.models.evaluator import gradient_check

    steps = selfplay("material", games=8, depth=1).trajectories.steps
    return gradient_check.check_gradient(plugin, steps[:: max(len(steps) // _CHECKED_POSITIONS, 1)])


def check_game(game: str | os.PathLike[str]) -> str:
    """As `tdleaf check`. Returns what it found, or raises an error that says what is wrong."""
    from tdleaf.games.stock.checks import check_rules

    return check_rules(load_game(_named(os.fspath(game)) or ""))


def explain(
    model: str | os.PathLike[str] | Player | None = None,
    *,
    pgn: str | os.PathLike[str] | None = None,
    game: int = 1,
    weights: int = 10,
    settings: Mapping[str, Any] | None = None,
) -> Explanation:
    """As `tdleaf explain`."""
    from tdleaf.config.sources import sources_from
    from tdleaf.models.lookup import read_model
    from tdleaf.workbench.explain import explain_game

    start = model.model if isinstance(model, Player) else read_model(model)
    (source,) = sources_from(None, ("settings", settings or {}))
    return explain_game(start, Path(pgn).expanduser() if pgn else None, game, weights, source)


def match(
    a: str | os.PathLike[str] | Player,
    b: str | os.PathLike[str] | Player,
    *,
    games: int | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    clock: str | None = None,
    seconds: float | None = None,
    depth_b: int | None = None,
    nodes_b: int | None = None,
    clock_b: str | None = None,
    options_a: Mapping[str, Any] | None = None,
    options_b: Mapping[str, Any] | None = None,
    book: str | Path | None = None,
    pgn: str | Path | None = None,
    sprt: tuple[float, float] | None = None,
    logistic: bool = False,
    seed: int = 0,
    threads: int | None = None,
    patience: float | None = None,
    fresh: bool = False,
    game: str | None = None,
    on_pair: Callable[[MatchResult], None] = lambda result: None,
) -> MatchResult:
    """As `tdleaf match`. `on_pair` is given the result so far after each pair of games."""
    from tdleaf.arena.matches.plan import Match, refuse_idle
    from tdleaf.arena.players.spec import PATIENCE, in_one_game, player_spec
    from tdleaf.arena.statistics.pentanomial import Sprt
    from tdleaf.search.limits import limit_from

    limit = limit_from(depth, nodes, clock, seconds)
    limit_b = limit_from(depth_b, nodes_b, clock_b, default=limit)
    wait = PATIENCE if patience is None else patience
    specs = [
        player_spec(a.model if isinstance(a, Player) else a, limit, options_a, wait),
        player_spec(b.model if isinstance(b, Player) else b, limit_b, options_b, wait),
    ]
    first, second = in_one_game(specs, _named(game))
    plan = Match(
        first,
        second,
        games=(SPRT_GAMES if sprt else MATCH_GAMES) if games is None else games,
        book=Path(book) if book else None,
        seed=seed,
        sprt=Sprt(*sprt, logistic) if sprt else None,
        pgn=Path(pgn) if pgn else None,
        threads=threads,
    )
    own = {"depth-b": depth_b, "nodes-b": nodes_b, "clock-b": clock_b}
    if plan.b.is_random:
        refuse_idle(own, "B moves at random")
    if plan.a.is_random and (plan.b.is_random or any(own.values())):
        shared = {"depth": depth, "nodes": nodes, "clock": clock, "seconds": seconds}
        refuse_idle(shared, "it limits only `random`, which does not think")
    if not sprt:
        refuse_idle({"logistic": logistic or None}, "there is no --sprt")
    if not (plan.a.command or plan.b.command):
        refuse_idle({"patience": patience}, "neither player is an outside engine")
    from tdleaf.arena.matches.runner import play_match

    with load_game(first.game).blamed():
        return play_match(plan, on_pair, fresh)


def rate(
    model: str | os.PathLike[str] | Player,
    *,
    margin: float = RATING_MARGIN,
    depth: int | None = None,
    nodes: int | None = None,
    clock: str | None = None,
    seconds: float | None = None,
    threads: int | None = None,
    game: str | None = None,
    on_games: Callable[[int], None] = lambda games: None,
) -> RatedPlayer | ScoredPlayer:
    """As `tdleaf rate`. `on_games` is given the number of games so far."""
    from tdleaf.arena.matches.plan import MAX_THREADS
    from tdleaf.arena.players.spec import in_one_game, player_spec
    from tdleaf.search.limits import DEFAULT_LIMIT, limit_from
    from tdleaf.system.resources import usable_cores

    given = player_spec(model.model if isinstance(model, Player) else model, DEFAULT_LIMIT)
    (player,) = in_one_game([given], _named(game))
    if not 13 <= margin <= 1000:
        raise InputError(f"margin = {margin}: should be from 13 to 1,000 Elo")
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads = {threads}: should be from 1 to {MAX_THREADS}")
    from tdleaf.arena.ladder.rater import rate_player

    with load_game(player.game).blamed():
        scale = load_game(player.game).scale()
        limit = limit_from(depth, nodes, clock, seconds, default=scale.limit)
        player = dataclasses.replace(player, limit=limit)
        rating = rate_player(player, margin, threads or usable_cores(), on_games)
    figures: dict[str, Any] = scale.figures(rating)
    figures |= {"model": player.name, "games": rating.games, "nodes": limit.nodes}
    if scale.measure == "score":
        return ScoredPlayer(**figures, limit=str(limit), reached=rating.reached)
    return RatedPlayer(**figures, limit=str(limit), scale_version=scale.version)


def _named(game: str | None) -> str | None:
    """A game that is named in a call may run."""
    from tdleaf.config.code import allow_named

    return game and allow_named("game", os.fspath(game))


def _on_round(callback: Callable[[Round], Any] | None) -> Callback | None:
    return None if callback is None else Callback(callback)


def _completed(folder: Path, summary: dict[str, Any], callback: Callback | None) -> TrainedRun:
    if summary["status"] != "finished" and not (callback and callback.has_stopped):
        raise KeyboardInterrupt(f"stopped, and saved in {folder}")
    return TrainedRun(folder, summary)
