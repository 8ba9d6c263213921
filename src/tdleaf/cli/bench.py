"""Speeds, each measured beside the one that it is compared with."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeAlias

import chess

from tdleaf.arena.ladder.rungs import fixed_chess_net
from tdleaf.arena.openings import openings
from tdleaf.arena.players.spec import PlayerSpec, find_program, program_at
from tdleaf.arena.referee import Referee, player_for
from tdleaf.cli import peers
from tdleaf.cluster.options import ClusterOptions
from tdleaf.config.sources import Source
from tdleaf.errors import TdleafError
from tdleaf.games.chess.rules.notation import game_from_board, to_chess_move
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model
from tdleaf.models.lookup import read_model
from tdleaf.search.limits import Limit
from tdleaf.search.searcher import Searcher
from tdleaf.tracking.store import sqlite_uri
from tdleaf.training.folder import read_summary
from tdleaf.training.inline import train_inline

Figures: TypeAlias = dict[str, float | None]

LABELS = {
    "search_nodes": "Nodes searched (it changes when the search does)",
    "nodes_per_second": "Search, nodes/s",
    "stockfish_nodes_per_second": "`stockfish bench`, nodes/s",
    "stockfish_ratio": "Search over Stockfish",
    "default_net_nodes_per_second": "Search with the default net, nodes/s",
    "default_net_stockfish_ratio": "Search with the default net over Stockfish",
    "one_process_positions_per_second": "Training in one process, positions/s",
    "ray_actors": "Ray actors",
    "ray_positions_per_second": "Training through Ray, positions/s",
    "ray_ratio": "Ray over one process",
    "halogen_positions_per_second": "Halogen's trainer, positions/s",
    "same_work_positions_per_second": "Training at Halogen's work, positions/s",
    "halogen_ratio": "Training over Halogen",
}
_DEPTH = 13  # as in `stockfish bench`
_REPEATS = 5
_TRAINING_GAMES = 20_000
_GAMES, _EVERY_PLIES, _UP_TO_PLY = 4, 12, 160


def bench(model: Model, with_training: bool, stockfish: str | None, halogen: str | None) -> Figures:
    """The net that the training leaves is timed too, since the shipped one is wider."""
    stockfish = program_at(stockfish) if stockfish else find_program("stockfish")
    models = {"": model}
    figures = race_halogen(halogen) if halogen else {}
    if with_training:
        training, models["default_net_"] = _bench_training()
        figures = training | figures
    return _bench_search(models, stockfish) | figures


def _bench_search(models: dict[str, Model], stockfish: str | None) -> Figures:
    """`models` are by their figures' prefix. All take turns, and the median of each counts."""
    games = [game_from_board(board) for board in _positions()]
    speeds, nodes = defaultdict[str, list[float]](list), {}
    for _ in range(_REPEATS):
        for prefix, model in models.items():
            searcher = Searcher(model)
            searcher.set_limits(depth=_DEPTH)
            started = time.perf_counter()
            nodes[prefix] = sum(searcher.search(game).nodes for game in games)
            speeds[prefix].append(nodes[prefix] / (time.perf_counter() - started))
        if stockfish:
            speeds[stockfish].append(peers.stockfish_nodes_per_second(stockfish))
    peer = statistics.median(speeds[stockfish]) if stockfish else None
    figures: Figures = {"search_nodes": nodes[""], "stockfish_nodes_per_second": peer}
    for prefix in models:
        speed = figures[f"{prefix}nodes_per_second"] = statistics.median(speeds[prefix])
        figures[f"{prefix}stockfish_ratio"] = peer and speed / peer
    return figures


def _bench_training() -> tuple[Figures, Model]:
    """One default run twice over. Both play the same games and end with the same weights."""
    through_ray, trained = _train_through_ray({"games": _TRAINING_GAMES})
    with tempfile.TemporaryDirectory() as scratch:
        sources = [Source("the benchmark", {"games": _TRAINING_GAMES})]
        alone = train_inline(sources, Path(scratch, "alone"))
    if alone["weights_sha256"] != through_ray["weights_sha256"]:
        raise TdleafError("the two runs ended with different weights")
    slow, fast = (run["positions"] / run["seconds"] for run in (alone, through_ray))
    return {
        "one_process_positions_per_second": slow,
        "ray_actors": ClusterOptions.chosen().max_actors,
        "ray_positions_per_second": fast,
        "ray_ratio": fast / slow,
    }, trained


def race_halogen(program: str) -> Figures:
    """Each has the whole machine for a minute, and starts from random weights."""
    theirs = peers.halogen_positions_per_second(program_at(program), reports=6)
    run, _ = _train_through_ray(peers.HALOGENS_WORK | {"minutes": 1})
    ours = run["positions"] / run["seconds"]
    return {
        "halogen_positions_per_second": theirs,
        "same_work_positions_per_second": ours,
        "halogen_ratio": ours / theirs,
    }


def _train_through_ray(settings: dict[str, int]) -> tuple[dict[str, Any], Model]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, store = Path(scratch, "ray"), sqlite_uri(Path(scratch, "mlflow.db"))
        command = [sys.executable, "-P", "-m", "tdleaf", "train", "--out", str(folder)]
        command += (f"--set={key}={value}" for key, value in settings.items())
        environment = os.environ | {"MLFLOW_TRACKING_URI": store}
        if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode:
            raise TdleafError("the run through Ray did not finish")
        return read_summary(folder), read_model(folder)


def _positions() -> list[chess.Board]:
    """From opening to endgame, and the same whatever model is timed."""
    player = player_for(PlayerSpec("fixed", Limit(nodes=2000), fixed_chess_net()))
    referee, boards = Referee(player.engine), []
    for _, board in zip(range(_GAMES), openings(load_game("chess"), None, seed=0), strict=False):
        referee.play(player, player, board, _UP_TO_PLY)
        for ply, move in enumerate(referee.record.moves[: referee.record.plies]):
            if ply % _EVERY_PLIES == 0:
                boards.append(board.copy())
            board.push(to_chess_move(move))
    return boards
