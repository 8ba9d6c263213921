"""Training, matches and models from Python. Each function imports what it needs when called."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdleaf.errors import InputError

if TYPE_CHECKING:
    import chess

    from tdleaf.arena.matches.results import MatchResult
    from tdleaf.models.interface import Model
    from tdleaf.search.searcher import SearchResult
    from tdleaf.training.plan import Plan

MATCH_GAMES, SPRT_GAMES = 200, 100_000
RATING_MARGIN = 15


class Player:
    """A model that can evaluate and search. Use it from one thread at a time."""

    def __init__(self, model: Model) -> None:
        from tdleaf.arena.players.builtin import ModelPlayer
        from tdleaf.arena.players.spec import PlayerSpec
        from tdleaf.search.limits import DEFAULT_LIMIT

        self.model = model
        self._player = ModelPlayer(PlayerSpec("model", DEFAULT_LIMIT), model)

    def evaluate(self, board: chess.Board) -> int:
        """Centipawns for the side to move, without search."""
        return self._player.searcher.evaluate(board)

    def search(
        self,
        board: chess.Board,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        seconds: float | None = None,
    ) -> SearchResult:
        """With no limit, 5,000 nodes. The result does not depend on earlier searches."""
        from tdleaf.arena.players.spec import PlayerSpec
        from tdleaf.games.chess.rules.notation import game_from_board
        from tdleaf.search.limits import limit_from

        self._player.configure(PlayerSpec("model", limit_from(depth, nodes, seconds=seconds)))
        self._player.new_game()
        self._player.think(game_from_board(board))
        return self._player.searcher.result()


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
) -> TrainedRun:
    """As `tdleaf train`. `settings` takes dotted keys, such as {"td.lambda": 0.5}."""
    from tdleaf.cluster.options import ClusterOptions
    from tdleaf.config.sources import sources_from
    from tdleaf.training import launch

    arguments = {"minutes": minutes, "games": games, "seed": seed}
    sources = sources_from(config, ("settings", settings or {}), ("the arguments", arguments))
    return _completed(
        *launch.train(sources, Path(out) if out else None, ClusterOptions.chosen(address, actors))
    )


def resume(
    run: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    games: int | None = None,
    actors: int | None = None,
    address: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> TrainedRun:
    """As `tdleaf resume`. A budget that is given is the new total."""
    from tdleaf.cluster.options import ClusterOptions
    from tdleaf.config.sources import sources_from
    from tdleaf.training import launch

    arguments = {"minutes": minutes, "games": games}
    sources = sources_from(None, ("settings", settings or {}), ("the arguments", arguments))
    return _completed(*launch.resume(Path(run), sources, ClusterOptions.chosen(address, actors)))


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
    on_pair: Callable[[MatchResult], None] = lambda result: None,
) -> MatchResult:
    """As `tdleaf match`. `on_pair` is given the result so far after each pair of games."""
    from tdleaf.arena.matches.plan import Match, refuse_idle
    from tdleaf.arena.players.spec import PATIENCE, player_spec
    from tdleaf.arena.statistics.pentanomial import Sprt
    from tdleaf.search.limits import limit_from

    limit = limit_from(depth, nodes, clock, seconds)
    limit_b = limit_from(depth_b, nodes_b, clock_b, default=limit)
    wait = PATIENCE if patience is None else patience
    plan = Match(
        player_spec(a.model if isinstance(a, Player) else a, limit, options_a, wait),
        player_spec(b.model if isinstance(b, Player) else b, limit_b, options_b, wait),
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
    on_games: Callable[[int], None] = lambda games: None,
) -> RatedPlayer:
    """As `tdleaf rate`. `on_games` is given the number of games so far."""
    from tdleaf.arena.ladder.rungs import chess_scale
    from tdleaf.arena.matches.plan import MAX_THREADS
    from tdleaf.arena.players.spec import player_spec
    from tdleaf.search.limits import Limit, limit_from
    from tdleaf.system.resources import usable_cores

    scale = chess_scale()
    limit = limit_from(depth, nodes, clock, seconds, default=Limit(nodes=scale.nodes))
    player = player_spec(model.model if isinstance(model, Player) else model, limit)
    if not 13 <= margin <= 1000:
        raise InputError(f"margin = {margin}: should be from 13 to 1,000 Elo")
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads = {threads}: should be from 1 to {MAX_THREADS}")
    from tdleaf.arena.ladder.rater import rate_player

    rating = rate_player(player, margin, threads or usable_cores(), on_games)
    return RatedPlayer(
        model=player.name,
        **rating.figures(scale),
        games=rating.games,
        nodes=limit.nodes,
        limit=str(limit),
        scale_version=scale.version,
    )


def _completed(folder: Path, summary: dict[str, Any]) -> TrainedRun:
    if summary["status"] != "finished":
        raise KeyboardInterrupt(f"stopped, and saved in {folder}")
    return TrainedRun(folder, summary)
