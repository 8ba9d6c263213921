"""All that the training loop, checkpoints and sweeps know of a game.

Each method is called at most once for each batch of games, so none of this costs any speed.
"""

from __future__ import annotations

import functools
import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tdleaf.errors import InputError
from tdleaf.plugins.allowed import Reference, find, pinned

if TYPE_CHECKING:
    from collections.abc import Collection
    from contextlib import AbstractContextManager
    from pathlib import Path

    import numpy as np
    import pyarrow

    from tdleaf.actors.specs import EvalSpec, Rollout, RolloutSpec
    from tdleaf.arena.ladder.rungs import Ladder
    from tdleaf.config.forecast import Machine
    from tdleaf.config.schema import Config
    from tdleaf.games.engine import Engine
    from tdleaf.games.trajectory import Trajectories
    from tdleaf.models.interface import Model
    from tdleaf.plugins.plugin import Plugin
    from tdleaf.rating.adaptive import EvalResult
    from tdleaf.rating.scale import Scale

# By name, so that nothing that uses a game imports it.
_BUILT_IN = {
    "chess": "tdleaf.games.chess.game:Chess",
    "xiangqi": "tdleaf.games.xiangqi.game:Xiangqi",
    "2048": "tdleaf.games.twenty48.game:Twenty48",
    "backgammon": "tdleaf.games.backgammon.game:Backgammon",
}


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
    name: str
    players: int
    plugin: Plugin | None  # the file of a user's game
    speaks_uci: bool
    uses_alpha_beta: bool  # or else expectimax
    baseline_name: str | None  # if a run's checks play the baseline too
    usual_steps: int  # in one training game
    opening_plies: int  # random ones, in a match

    @property
    def engine(self) -> Engine:
        """Its compiled side, which is slow to import."""

    def are_sound(self, steps: np.ndarray) -> bool:
        """Whether steps that were read from a file are safe to give to compiled code."""

    def blamed(self) -> AbstractContextManager[None]:
        """Around compiled code, so that a fault in a user's game names its file."""

    def defaults(self, given: dict[str, Any]) -> dict[str, Any]:
        """Settings that make a whole config of the user's, which are not checked yet."""

    def check_settings(self, config: Config) -> None:
        """Refuse those that this game cannot follow."""

    def idle_settings(self) -> list[str]:
        """Those that mean nothing in this game."""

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

    def check(self, config: Config, is_local: bool) -> None:
        """Refuse a new run that could not be played. `is_local` says that its actors are here."""

    def initial_model(self, config: Config) -> Model: ...

    def book(self, config: Config, file: Path | None) -> np.ndarray | None:
        """The positions that games start from, if there is a book. `file` keeps them for a run."""

    def baseline(self) -> Model:
        """A fixed, simple model."""

    def ladder(self) -> Ladder:
        """The fixed players that the models of a game for two are rated against."""

    def scale(self) -> Scale: ...

    def actor(self) -> Actor:
        """With its code compiled, so that its first batch takes no longer than the rest."""

    def metrics(self, model: Model, games: Trajectories) -> dict[str, float]: ...

    def table(self, transcripts: Trajectories, config: Config) -> pyarrow.Table:
        """With a row for each move."""

    def text(self, transcripts: Trajectories, name: str) -> str:
        """As PGN."""

    def write_samples(
        self, model: Model, games: Trajectories | None, name: str, folder: Path
    ) -> None:
        """Games and pictures of a finished model, for people to look at."""


def game_name(text: object) -> str:
    """As settings and models record it. A user's game is FILE.py#DIGEST."""
    if (name := str(text).strip().lower()) in _BUILT_IN:
        return name
    if not (reference := Reference.parse(text)) or reference.function:
        raise InputError(f"game = {text!r:.80}: should be {', '.join(_BUILT_IN)} or FILE.py")
    return str(pinned(reference))


def load_game(name: str) -> Game:
    name = game_name(name)
    reference = Reference.parse(name)
    return _users_game(find(reference)) if reference else _built_in_game(name)


@functools.cache
def _built_in_game(name: str) -> Game:
    return pkgutil.resolve_name(_BUILT_IN[name])()


@functools.cache
def _users_game(plugin: Plugin) -> Game:
    return pkgutil.resolve_name("tdleaf.games.stock.users_game:UsersGame")(plugin)
