"""Chess as a `Game`. What is slow is imported late, so that bad input is refused at once."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdleaf.games.base import BaseGame
from tdleaf.games.chess.costs import PROBE_SECONDS
from tdleaf.games.chess.defaults import RECIPE, usual_settings
from tdleaf.models.nnue.architecture import Nnue
from tdleaf.models.tables.architecture import Tables, material_model

if TYPE_CHECKING:
    import numpy as np

    from tdleaf.config.schema import Config
    from tdleaf.games.engine import Engine
    from tdleaf.games.trajectory import Trajectories
    from tdleaf.models.interface import Model


class Chess(BaseGame):
    name, recipe = "chess", RECIPE
    speaks_uci, baseline_name = True, "material"
    usual_steps, opening_plies = 130, 8

    @functools.cached_property
    def engine(self) -> Engine:
        from tdleaf.games.chess.engine import ChessEngine

        return ChessEngine()

    def are_sound(self, steps: np.ndarray) -> bool:
        from tdleaf.games.chess.steps import are_sound

        return are_sound(steps)

    def defaults(self, given: dict[str, Any]) -> dict[str, Any]:
        return usual_settings(given)

    def check_settings(self, config: Config) -> None:
        self.refuse({"optimiser.kind = 'coherence'": config.optimiser.kind == "coherence"})

    def idle_settings(self) -> list[str]:
        return []

    def speed(self) -> float:
        from tdleaf.actors.timing import time_games
        from tdleaf.arena.ladder.rungs import fixed_chess_net

        return PROBE_SECONDS / time_games(fixed_chess_net(), depth=3).a_game

    def check(self, config: Config, is_local: bool) -> None:
        from tdleaf.games.chess.training_book import drawn_openings

        super().check(config, is_local)
        if config.play.book:
            drawn_openings(config)

    def initial_model(self, config: Config) -> Model:
        from tdleaf.models.evaluator.weights import with_evaluator

        return with_evaluator(super().initial_model(config), config.model.evaluator, config.seed)

    def new_model(self, config: Config) -> Model:
        from tdleaf.models.evaluator.weights import EvaluatorAlone
        from tdleaf.models.parameters import random_model

        model = config.model
        knots = 2 if model.kind == "linear" else model.knots
        if model.init == "material":
            return material_model(knots)
        if model.kind == "net":
            shape = model.model_dump(include=set(Nnue.model_fields) - {"evaluator"})
            return random_model(Nnue(**shape), config.seed)
        if model.kind == "none":
            return random_model(EvaluatorAlone(kind="none"), config.seed)
        return random_model(Tables(kind=model.kind, width=knots), config.seed)

    def book(self, config: Config, file: Path | None) -> np.ndarray | None:
        if not config.play.book:
            return None
        import chess

        from tdleaf.games.chess.training_book import drawn_openings, kept_openings

        return self.engine.positions_of(
            kept_openings(config, file) if file else map(chess.Board, drawn_openings(config))
        )

    def baseline(self) -> Model:
        return material_model()

    def metrics(self, model: Model, games: Trajectories) -> dict[str, float]:
        from tdleaf.models.insight import Insight

        values = Insight(model, games.steps).piece_values()
        return {f"piece_value/{name}": value for name, value in values.items()}

    def piece_values(self, model: Model, steps: np.ndarray) -> dict[str, float]:
        from tdleaf.models.insight import Insight

        return Insight(model, steps).piece_values(positions=4000)

    def ply_columns(self, transcripts: Trajectories, ply: np.ndarray) -> dict[str, Any]:
        from tdleaf.games.chess.tables import ply_columns

        return ply_columns(transcripts, ply)

    def write_samples(
        self, model: Model, games: Trajectories | None, name: str, folder: Path
    ) -> None:
        from tdleaf.games.chess.pictures import piece_squares_png
        from tdleaf.models.insight import Insight

        super().write_samples(model, games, name, folder)
        if games:
            picture = piece_squares_png(Insight(model, games.steps).piece_squares())
            (folder / "piece_squares.png").write_bytes(picture)
