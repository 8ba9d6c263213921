"""What every `Game` does alike. What is slow is imported late, so bad input is refused at once."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdleaf.config.planner import Planner, Recipe
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.models.lookup import read_model
from tdleaf.models.uris import is_mlflow_uri
from tdleaf.tracking.download import starting_model

if TYPE_CHECKING:
    from collections.abc import Collection

    import numpy as np
    import pyarrow

    from tdleaf.arena.ladder.rungs import Ladder
    from tdleaf.config.forecast import Machine
    from tdleaf.config.schema import Config
    from tdleaf.games.engine import Engine
    from tdleaf.games.interface import Actor, Costs
    from tdleaf.games.trajectory import Trajectories
    from tdleaf.models.interface import Model
    from tdleaf.plugins.plugin import Plugin
    from tdleaf.rating.scale import Scale


class BaseGame(ABC):
    name: str
    recipe: Recipe
    usual_steps: int
    opening_plies: int
    players = 2
    plugin: Plugin | None = None
    speaks_uci, uses_alpha_beta = False, True
    baseline_name: str | None = None

    @property
    @abstractmethod
    def engine(self) -> Engine: ...

    @abstractmethod
    def new_model(self, config: Config) -> Model:
        """For `model.init = "random"` or `"material"`."""

    @abstractmethod
    def ply_columns(self, transcripts: Trajectories, ply: np.ndarray) -> dict[str, Any]:
        """For `arena/tables.py`."""

    def blamed(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def refuse(self, refusals: dict[str, object]) -> None:
        """Each is a setting that this game cannot follow, with whether it is set."""
        for setting, is_set in refusals.items():
            if is_set:
                raise InputError(f"{setting} does not apply to {self.name.partition('#')[0]}")

    def plan(
        self, draft: Config, given: Collection[str], games: int, machine: Machine | None
    ) -> dict[str, Any]:
        return Planner(self.recipe, draft, given, games, machine).settings()

    def costs(self, config: Config, progress: float) -> Costs:
        return self.recipe.costs(config, progress)

    def check(self, config: Config, is_local: bool) -> None:
        from tdleaf.arena.players.spec import engine_command

        for opponent in config.sparring.opponents if is_local else ():
            try:
                engine_command(opponent)
            except InputError as error:
                raise InputError(f"sparring.opponents: {error}") from None

    def initial_model(self, config: Config) -> Model:
        init = config.model.init
        if init in ("random", "material"):
            return self.new_model(config)
        return starting_model(init) if is_mlflow_uri(init) else read_model(init)

    def book(self, config: Config, file: Path | None) -> np.ndarray | None:
        return None

    def ladder(self) -> Ladder:
        from tdleaf.arena.ladder.rungs import stored_ladder

        return stored_ladder(self.name)

    def scale(self) -> Scale:
        return self.ladder().scale

    def actor(self) -> Actor:
        from tdleaf.actors.actor import ready_actor

        return ready_actor(load_game(self.name))

    def metrics(self, model: Model, games: Trajectories) -> dict[str, float]:
        return {}

    def table(self, transcripts: Trajectories, config: Config) -> pyarrow.Table:
        from tdleaf.arena.tables import table_of

        pawn = config.td.pawn if self.uses_alpha_beta else None
        return table_of(transcripts, self.ply_columns, pawn)

    def text(self, transcripts: Trajectories, name: str) -> str:
        from tdleaf.arena.pgn import transcripts_to_pgn

        return transcripts_to_pgn(self.engine, transcripts, name)

    def write_samples(
        self, model: Model, games: Trajectories | None, name: str, folder: Path
    ) -> None:
        from tdleaf.actors.samples import sample_pgn

        (folder / "games.pgn").write_text(sample_pgn(model, name), encoding="utf-8")
