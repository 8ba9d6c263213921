"""Xiangqi as a `Game`. It learns as chess does, with chess's usual settings."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections import defaultdict
from statistics import fmean
from typing import TYPE_CHECKING, Any

from tdleaf.games.base import BaseGame
from tdleaf.games.chess.costs import playing_seconds, step_seconds
from tdleaf.games.chess.defaults import RECIPE, usual_settings
from tdleaf.games.xiangqi.pieces import EMPTY, GENERAL, KIND_NAMES
from tdleaf.models.nnue.architecture import Nnue
from tdleaf.models.sizes import Widths
from tdleaf.models.tables.architecture import Tables, material_model

if TYPE_CHECKING:
    import numpy as np

    from tdleaf.config.schema import Config
    from tdleaf.games.trajectory import Trajectories
    from tdleaf.games.xiangqi.engine import XiangqiEngine
    from tdleaf.models.interface import Model

_GAME_SECONDS = (0.7e-3, 3.6e-3, 8.8e-3, 16.5e-3, 29e-3)  # by depth, as in `games/chess/costs.py`
_DEARER_STEP = 1.75  # than chess's, since the net has more inputs
_PROBE_SECONDS = 6e-3  # what `actors/timing.py` measures on a core whose speed is 1
_CLOSE_GAME = 400  # centipawns; in a game that is decided, a piece more or less means little


def _playing_seconds(widths: Widths, depth: int, nodes: int) -> float:
    return playing_seconds(widths, depth, nodes, _GAME_SECONDS)


def _step_seconds(widths: Widths, games: int, shards: int) -> float:
    return _DEARER_STEP * step_seconds(widths, games, shards)


class Xiangqi(BaseGame):
    name = "xiangqi"
    recipe = dataclasses.replace(
        RECIPE, playing_seconds=_playing_seconds, step_seconds=_step_seconds
    )
    speaks_uci, baseline_name = True, "material"
    usual_steps, opening_plies = 110, 4

    @functools.cached_property
    def engine(self) -> XiangqiEngine:
        from tdleaf.games.xiangqi.engine import XiangqiEngine

        return XiangqiEngine()

    def are_sound(self, steps: np.ndarray) -> bool:
        from tdleaf.games.xiangqi.features import are_sound

        return are_sound(steps)

    def defaults(self, given: dict[str, Any]) -> dict[str, Any]:
        usual = usual_settings(given) | {"model.attack_width": 0}
        return usual | {"replay.positions": min(usual["replay.positions"], 6_000_000)}

    def check_settings(self, config: Config) -> None:
        self.refuse(
            {
                "optimiser.kind = 'coherence'": config.optimiser.kind == "coherence",
                "model.evaluator": config.model.evaluator,
                "model.king_buckets above 1": config.model.king_buckets > 1,
                "model.attack_width above 0": config.model.attack_width,
                "play.book": config.play.book,
            }
        )

    def idle_settings(self) -> list[str]:
        return []

    def speed(self) -> float:
        from tdleaf.actors.timing import time_games

        return _PROBE_SECONDS / time_games(self.baseline(), depth=2).a_game

    def new_model(self, config: Config) -> Model:
        from tdleaf.models.parameters import random_model

        model = config.model
        knots = 2 if model.kind == "linear" else model.knots
        if model.init == "material":
            return material_model(knots, "xiangqi")
        if model.kind != "net":
            return random_model(Tables(game="xiangqi", kind=model.kind, width=knots), config.seed)
        buckets = model.output_buckets
        net = Nnue(game="xiangqi", kind="net", width=model.width, output_buckets=buckets)
        return random_model(net, config.seed)

    def baseline(self) -> Model:
        return material_model(game="xiangqi")

    def ply_columns(self, transcripts: Trajectories, ply: np.ndarray) -> dict[str, Any]:
        return self.engine.ply_columns(transcripts)

    def piece_values(self, model: Model, steps: np.ndarray) -> dict[str, float]:
        """How much the score falls when a piece is taken off, in some of these leaves."""
        from tdleaf.search.searcher import Searcher

        engine, judge, losses = self.engine, Searcher(model, hash_mb=1), defaultdict(list)
        close = steps[(abs(steps["score"]) < _CLOSE_GAME) & ~steps["terminal"]]
        for setup in map(engine.setup_of, close[:: max(len(close) // 300, 1)]):
            before = judge.evaluate(engine.board_from(setup))
            for square in (setup.board < 2 * GENERAL).nonzero()[0]:
                piece, setup.board[square] = int(setup.board[square]), EMPTY
                with contextlib.suppress(ValueError):  # it shielded a general
                    loss = before - judge.evaluate(engine.board_from(setup))
                    losses[piece >> 1].append(loss if piece & 1 == setup.side else -loss)
                setup.board[square] = piece
        return {KIND_NAMES[kind]: fmean(losses[kind]) for kind in sorted(losses)}
