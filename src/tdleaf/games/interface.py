"""All that the training loop, checkpoints and sweeps know of a game.

Each method is called at most once for each batch of games, so none of this costs any speed.
"""

from __future__ import annotations

import functools
import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from collections.abc import Collection
    from pathlib import Path

    import numpy as np
    import pyarrow

    from tdleaf.actors.specs import EvalSpec, Rollout, RolloutSpec
    from tdleaf.config.forecast import Machine
    from tdleaf.config.schema import Config
    from tdleaf.games.trajectory import Trajectories
    from tdleaf.models.interface import Model
    from tdleaf.rating.adaptive import EvalResult
    from tdleaf.rating.scale import Scale


class Costs(NamedTuple):
    """The CPU seconds that one new game takes."""

    actor: float
    learner: float  # with its replays


class Actor(Protocol):
    def rollout(self, spec: RolloutSpec, model: Model) -> Rollout:
        """Training games. The same arguments give the same games."""

    def evaluate(self, spec: EvalSpec, model: Model) -> EvalResult:
        """Games that measure a model, and teach it nothing."""

    def close(self) -> None: ...


class Game(Protocol):
    baseline_name: str
    usual_steps: int  # in one training game

    @property
    def step_dtype(self) -> np.dtype:
        """With the fields that `tdleaf.games.trajectory` lists."""

    def are_sound(self, steps: np.ndarray) -> bool:
        """Whether steps that were read from a file are safe to give to compiled code."""

    def defaults(self, given: dict[str, Any]) -> dict[str, Any]:
        """Settings that make a whole config of the user's, which are not checked yet."""

    def plan(
        self, draft: Config, given: Collection[str], games: int, machine: Machine | None
    ) -> dict[str, Any]:
        """The settings that suit a run of so many games, and keep that machine busy.

        `draft` holds the defaults and the user's settings, whose keys are `given`.
        """

    def costs(self, config: Config, progress: float) -> Costs:
        """Expected, on a core whose `speed` is 1."""

    def speed(self) -> float:
        """Of this machine's cores, measured by playing for about two seconds."""

    def starting_point(self, name: str) -> dict[str, Any]:
        """The `model` settings that `model.init = name` implies."""

    def check(self, config: Config, is_local: bool) -> None:
        """Refuse a new run that could not be played. `is_local` says that its actors are here."""

    def initial_model(self, config: Config) -> Model: ...

    def book(self, config: Config, file: Path | None) -> np.ndarray | None:
        """The positions that games start from, if there is a book. `file` keeps them for a run."""

    def baseline(self) -> Model:
        """A fixed, simple model, which actors also know by `baseline_name`."""

    def scale(self) -> Scale:
        """The ladder that its models are rated on."""

    def actor(self) -> Actor:
        """With its code compiled, so that its first batch takes no longer than the rest."""

    def metrics(self, model: Model, games: Trajectories) -> dict[str, float]: ...

    def table(self, transcripts: Trajectories, config: Config) -> pyarrow.Table:
        """With a row for each move."""

    def text(self, transcripts: Trajectories, name: str) -> str:
        """In the form that the game's players exchange games in."""

    def write_samples(
        self, model: Model, games: Trajectories | None, name: str, folder: Path
    ) -> None:
        """Games and pictures of a finished model, for people to look at."""


@functools.cache
def load_game() -> Game:
    """By name, so that nothing that uses a game imports it."""
    return pkgutil.resolve_name("tdleaf.games.chess.game:Chess")()
