"""Chess as a `Game`. What is slow is imported late, so that bad input is refused at once."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdleaf.errors import InputError
from tdleaf.games.chess.costs import PROBE_SECONDS, game_costs
from tdleaf.games.chess.defaults import Planner, usual_settings
from tdleaf.models.lookup import SHIPPED, model_path, read_model
from tdleaf.models.nnue.architecture import Nnue
from tdleaf.models.origin import experience
from tdleaf.models.tables.architecture import Tables, material_model
from tdleaf.models.uris import is_mlflow_uri
from tdleaf.tracking.download import starting_model

if TYPE_CHECKING:
    from collections.abc import Collection

    import numpy as np
    import pyarrow

    from tdleaf.config.forecast import Machine
    from tdleaf.config.schema import Config
    from tdleaf.games.interface import Actor, Costs
    from tdleaf.games.trajectory import Trajectories
    from tdleaf.models.interface import Model
    from tdleaf.rating.scale import Scale


class Chess:
    baseline_name = "material"
    usual_steps = 130

    @property
    def step_dtype(self) -> np.dtype:
        from tdleaf.games.chess.steps import STEP

        return STEP

    def are_sound(self, steps: np.ndarray) -> bool:
        from tdleaf.games.chess.steps import are_sound

        return are_sound(steps)

    def defaults(self, given: dict[str, Any]) -> dict[str, Any]:
        return usual_settings(given)

    def plan(
        self, draft: Config, given: Collection[str], games: int, machine: Machine | None
    ) -> dict[str, Any]:
        return Planner(draft, given, games, machine).settings()

    def costs(self, config: Config, progress: float) -> Costs:
        return game_costs(config, progress)

    def speed(self) -> float:
        from tdleaf.actors.timing import seconds_a_game

        return PROBE_SECONDS / seconds_a_game()

    def starting_point(self, name: str) -> dict[str, Any]:
        if name.lower() in ("random", "material"):
            return {"init": name.lower()}
        if is_mlflow_uri(name):
            return _implied_by(starting_model(name)) | {"init": name}
        is_shipped = model_path(name) == SHIPPED
        init = "shipped" if is_shipped else str(Path(name).expanduser().absolute())
        return _implied_by(read_model(name)) | {"init": init}

    def check(self, config: Config, is_local: bool) -> None:
        from tdleaf.arena.players.spec import engine_command
        from tdleaf.games.chess.training_book import drawn_openings

        for opponent in config.sparring.opponents if is_local else ():
            try:
                engine_command(opponent)
            except InputError as error:
                raise InputError(f"sparring.opponents: {error}") from None
        if config.play.book:
            drawn_openings(config)

    def initial_model(self, config: Config) -> Model:
        from tdleaf.models.evaluator.weights import with_evaluator

        return with_evaluator(_built_in_model(config), config.model.evaluator, config.seed)

    def book(self, config: Config, file: Path | None) -> np.ndarray | None:
        if not config.play.book:
            return None
        import chess

        from tdleaf.actors.openings import positions_of
        from tdleaf.games.chess.training_book import drawn_openings, kept_openings

        return positions_of(
            kept_openings(config, file) if file else map(chess.Board, drawn_openings(config))
        )

    def baseline(self) -> Model:
        return material_model()

    def scale(self) -> Scale:
        from tdleaf.arena.ladder.rungs import chess_scale

        return chess_scale()

    def actor(self) -> Actor:
        from tdleaf.actors.actor import ready_actor

        return ready_actor()

    def metrics(self, model: Model, games: Trajectories) -> dict[str, float]:
        from tdleaf.models.insight import Insight

        values = Insight(model, games.steps).piece_values()
        return {f"piece_value/{name}": value for name, value in values.items()}

    def table(self, transcripts: Trajectories, config: Config) -> pyarrow.Table:
        from tdleaf.arena.tables import table_of

        return table_of(transcripts, config.td.pawn)

    def text(self, transcripts: Trajectories, name: str) -> str:
        from tdleaf.arena.pgn import transcripts_to_pgn

        return transcripts_to_pgn(transcripts, name)

    def write_samples(
        self, model: Model, games: Trajectories | None, name: str, folder: Path
    ) -> None:
        from tdleaf.actors.samples import sample_pgn
        from tdleaf.games.chess.pictures import piece_squares_png
        from tdleaf.models.insight import Insight

        (folder / "games.pgn").write_text(sample_pgn(model, name), encoding="utf-8")
        if games:
            picture = piece_squares_png(Insight(model, games.steps).piece_squares())
            (folder / "piece_squares.png").write_bytes(picture)


def _built_in_model(config: Config) -> Model:
    from tdleaf.models.evaluator.weights import EvaluatorAlone
    from tdleaf.models.parameters import random_model

    model = config.model
    knots = 2 if model.kind == "linear" else model.knots
    if is_mlflow_uri(model.init):
        return starting_model(model.init)
    if model.init != "random":
        return material_model(knots) if model.init == "material" else read_model(model.init)
    if model.kind == "net":
        shape = model.model_dump(include=set(Nnue.model_fields) - {"evaluator"})
        return random_model(Nnue(**shape), config.seed)
    if model.kind == "none":
        return random_model(EvaluatorAlone(kind="none"), config.seed)
    return random_model(Tables(kind=model.kind, width=knots), config.seed)


def _implied_by(model: Model) -> dict[str, Any]:
    return model.architecture.settings | {"experience": experience(model.origin)}
