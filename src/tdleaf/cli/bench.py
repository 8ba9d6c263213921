"""Speeds, each measured beside the one that it is compared with."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import TypeAlias

import chess

from tdleaf.arena.openings import openings
from tdleaf.arena.players.spec import PlayerSpec, find_program
from tdleaf.arena.referee import Referee, player_for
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
}
_DEPTH = 13  # as in `stockfish bench`
_REPEATS = 5
_TRAINING_GAMES = 20_000
_GAMES, _EVERY_PLIES, _UP_TO_PLY = 4, 12, 160


def bench(model: Model, with_training: bool) -> Figures:
    """The net that the training leaves is timed too, since the shipped one is wider."""
    if not with_training:
        return _bench_search({"": model})
    figures, default_net = _bench_training()
    return _bench_search({"": model, "default_net_": default_net}) | figures


def _bench_search(models: dict[str, Model]) -> Figures:
    """`models` are by their figures' prefix. All take turns, and the median of each counts."""
    games, stockfish = [game_from_board(board) for board in _positions()], find_program("stockfish")
    speeds, nodes = defaultdict[str, list[float]](list), {}
    for _ in range(_REPEATS):
        for prefix, model in models.items():
            searcher = Searcher(model)
            searcher.set_limits(depth=_DEPTH)
            started = time.perf_counter()
            nodes[prefix] = sum(searcher.search(game).nodes for game in games)
            speeds[prefix].append(nodes[prefix] / (time.perf_counter() - started))
        if stockfish:
            said = subprocess.run(
                [stockfish, "bench"], stdin=subprocess.DEVNULL, capture_output=True, text=True
            ).stderr
            speeds[stockfish] += map(float, re.findall(r"Nodes/second\s*: (\d+)", said))
    peer = statistics.median(speeds[stockfish]) if stockfish else None
    figures: Figures = {"search_nodes": nodes[""], "stockfish_nodes_per_second": peer}
    for prefix in models:
        speed = figures[f"{prefix}nodes_per_second"] = statistics.median(speeds[prefix])
        figures[f"{prefix}stockfish_ratio"] = peer and speed / peer
    return figures


def _bench_training() -> tuple[Figures, Model]:
    """One default run twice over. Both play the same games and end with the same weights."""
    sources, cluster = (
        [Source("the benchmark", {"games": _TRAINING_GAMES})],
        ClusterOptions.chosen(),
    )
    with tempfile.TemporaryDirectory() as scratch:
        store = sqlite_uri(Path(scratch, "mlflow.db"))
        command = ["train", "--games", str(_TRAINING_GAMES), "--out", str(Path(scratch, "ray"))]
        environment = os.environ | {"MLFLOW_TRACKING_URI": store}
        tdleaf = [sys.executable, "-P", "-m", "tdleaf"]
        if subprocess.run(
            [*tdleaf, *command], env=environment, stdout=subprocess.DEVNULL
        ).returncode:
            raise TdleafError("the run through Ray did not finish")
        through_ray = read_summary(Path(scratch, "ray"))
        alone = train_inline(sources, Path(scratch, "alone"))
        trained = read_model(Path(scratch, "ray"))
    if alone["weights_sha256"] != through_ray["weights_sha256"]:
        raise TdleafError("the two runs ended with different weights")
    slow, fast = (run["positions"] / run["seconds"] for run in (alone, through_ray))
    return {
        "one_process_positions_per_second": slow,
        "ray_actors": cluster.max_actors,
        "ray_positions_per_second": fast,
        "ray_ratio": fast / slow,
    }, trained


def _positions() -> list[chess.Board]:
    """From opening to endgame, and the same whatever model is timed."""
    player = player_for(PlayerSpec("shipped", Limit(nodes=2000), read_model()))
    referee, boards = Referee(player.engine), []
    for _, board in zip(range(_GAMES), openings(load_game("chess"), None, seed=0), strict=False):
        referee.play(player, player, board, _UP_TO_PLY)
        for ply, move in enumerate(referee.record.moves[: referee.record.plies]):
            if ply % _EVERY_PLIES == 0:
                boards.append(board.copy())
            board.push(to_chess_move(move))
    return boards
