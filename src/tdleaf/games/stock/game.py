"""A `Game` from stock parts. What is slow is imported late, so bad input is refused at once."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from tdleaf.config.planner import USUAL_STEP, Recipe
from tdleaf.games.base import BaseGame
from tdleaf.games.stock.rules import MOST_NET_FEATURES, Sizes
from tdleaf.models.interface import Model, Tensors
from tdleaf.models.sizes import WIDTH_STEP, Widths
from tdleaf.models.stock.architecture import FeatureNet, FeatureTable
from tdleaf.rating.scale import Scale
from tdleaf.search.scores import MAX_PLIES

if TYPE_CHECKING:
    from collections.abc import Collection

    from tdleaf.config.forecast import Machine
    from tdleaf.config.schema import Config
    from tdleaf.games.stock.engine import StockEngine
    from tdleaf.games.trajectory import Trajectories

_NET = {
    "model.kind": "net",
    "model.width": 128,
    "model.attack_width": 0,
    "search.depth": 1,
    "td.lambda": 0.7,
    "optimiser.rate": [[0, 1e-3], [1, 5e-5]],
    "optimiser.games": USUAL_STEP,
    "optimiser.decay": 0.05,
    "optimiser.average": 0.998,
    "replay.batches": 3,
    "replay.positions": 2_000_000,
    "learner.shards": 1,
    "rounds.games": 512,
    "rounds.in_play": 3,
    "play.max_plies": 2000,
}
_TABLE = {
    "model.kind": "linear",
    "td.lambda": 0.5,
    "optimiser.kind": "coherence",
    "optimiser.rate": 1.0,
    "optimiser.games": 1,
    "optimiser.decay": 0,
    "optimiser.average": 0,
    "replay.batches": 0,
    "replay.positions": 10_000,
    "learner.threads": 1,
}
_TEXTBOOK = {
    "optimiser.games": 1,
    "optimiser.decay": 0,
    "optimiser.average": 0,
    "replay.batches": 0,
}
_ROUND_OF_DEEP_GAMES = 48  # in expectimax, a ply more makes a game many times as dear
_SGD_RATES = {"net": 1e-3, "linear": 0.1}
# CPU seconds on one core of a Zen 5, beside those of the game's rules. The search's and the
# learner's are for each active feature, and in a net for each hidden unit too.
_NET_LOOKUP, _NET_UPDATE, _WEIGHT_STEP = 0.0135e-9, 0.135e-9, 0.6e-9
_TABLE_LOOKUP, _TABLE_UPDATE = 1.1e-9, 3.5e-9


class StockGame(BaseGame):
    usual_settings: dict[str, Any]  # over those of its kind of model
    usual_games = 200_000
    deeper_at: tuple[int, ...] = ()
    branching: float  # the factor on a search's nodes for each further ply
    usual_moves: float  # the nodes of a search to depth 1
    rules_seconds = 60e-9  # to make a move and list the features

    def __init__(self, sizes: Sizes) -> None:
        self.sizes, self.players, self.uses_alpha_beta = sizes, sizes.players, sizes.uses_alpha_beta
        deepest = 8 if self.uses_alpha_beta else 1  # a ply more of expectimax costs too much
        self.recipe = Recipe(
            self.usual_games, self.deeper_at, deepest, self._playing_seconds, self._step_seconds
        )

    @property
    @abstractmethod
    def engine(self) -> StockEngine: ...

    def are_sound(self, steps: np.ndarray) -> bool:
        return bool(np.all(steps["side"] <= 1))

    def defaults(self, given: dict[str, Any]) -> dict[str, Any]:
        fits_a_net = self.sizes.features <= MOST_NET_FEATURES
        kind = str(given.get("model.kind", "net" if fits_a_net else "linear")).lower()
        usual = _NET | {"play.opening_plies": self.opening_plies} | self.usual_settings
        if self.players == 1:
            usual["play.max_plies"] = MAX_PLIES
        if not self.uses_alpha_beta and given.get("search.depth", 1) != 1:
            usual["rounds.games"] = _ROUND_OF_DEEP_GAMES
        if kind == "linear":
            usual |= _TABLE | ({} if fits_a_net else self.usual_settings)
        if str(given.get("optimiser.kind", "")).lower() == "sgd":
            usual |= _TEXTBOOK | {"optimiser.rate": _SGD_RATES.get(kind, 0)}
        return usual

    def check_settings(self, config: Config) -> None:
        model, td, is_net = config.model, config.td, config.model.kind == "net"
        self.refuse(
            {
                f"model.kind = {model.kind!r}": model.kind not in ("net", "linear"),
                f"model.kind = 'net', with {self.sizes.features:,} features,": (
                    is_net and self.sizes.features > MOST_NET_FEATURES
                ),
                f"optimiser.kind = {config.optimiser.kind!r} with model.kind = {model.kind!r}": (
                    config.optimiser.kind == ("coherence" if is_net else "adam")
                ),
                f"td.rule = {td.rule!r}, which needs alpha-beta and a net,": (
                    td.learns_scores and not (is_net and self.uses_alpha_beta)
                ),
                "td.step = 'move'": td.step == "move" and self.players == 1,
                "td.view = 'backward'": td.view == "backward",
                "model.init = 'material'": model.init == "material",
                "model.evaluator": model.evaluator,
                "play.book": config.play.book,
                "sparring.opponents": config.sparring.opponents,
            }
        )

    def idle_settings(self) -> list[str]:
        shape = "model.attack_width", "model.king_buckets", "model.output_buckets"
        return [*shape, "td.pawn", "search.quiescence", "yardstick.nodes"]

    def plan(
        self, draft: Config, given: Collection[str], games: int, machine: Machine | None
    ) -> dict[str, Any]:
        if machine and draft.model.kind == "linear":  # its learner has one thread
            machine = machine._replace(learner_cores=1)
        return super().plan(draft, given, games, machine)

    def speed(self) -> float:
        """By the node, since an untrained model's games are not of the usual length."""
        from tdleaf.actors.timing import time_games

        model = self.baseline()
        expected = self._playing_seconds(Widths(getattr(model.architecture, "width", 0)), 1, 0)
        return expected / (self.usual_steps * self.usual_moves) / time_games(model, 1).a_node

    def new_model(self, config: Config) -> Model:
        return self._untrained(config.model.kind, config.model.width, config.seed)

    def baseline(self) -> Model:
        kind = "net" if self.sizes.features <= MOST_NET_FEATURES else "linear"
        return self._untrained(kind, WIDTH_STEP, seed=0)

    def scale(self) -> Scale:
        return self.ladder().scale if self.players == 2 else Scale(version=1, depth=1)

    def metrics(self, model: Model, games: Trajectories) -> dict[str, float]:
        total = float(games.steps["reward"].sum(dtype=np.float64))
        return {"training_score": total / len(games.episodes)} if self.players == 1 else {}

    def ply_columns(self, transcripts: Trajectories, ply: np.ndarray) -> dict[str, Any]:
        return self.engine.ply_columns(transcripts)

    def _untrained(self, kind: str, width: int, seed: int) -> Model:
        from tdleaf.models.parameters import random_model

        sizes = self.sizes
        shape: dict[str, Any] = {"game": self.name, "points": float(sizes.points)}
        shape |= {"features": sizes.features, "most_active": sizes.most_active}
        if kind == "linear":
            zeros: Tensors = {"indices": np.zeros(0, np.int32), "values": np.zeros(0, np.int16)}
            return Model(FeatureTable(kind="linear", **shape), zeros)
        is_squashed = sizes.players == 2 and sizes.points in (1, 2, 3)
        net = FeatureNet(kind="net", width=width, is_squashed=is_squashed, **shape)
        return random_model(net, seed)

    def _playing_seconds(self, widths: Widths, depth: int, nodes: int) -> float:
        searched = self.usual_moves * self.branching ** (min(depth, 30) - 1)
        lookup = widths.main * _NET_LOOKUP or _TABLE_LOOKUP
        each = self.rules_seconds + self.sizes.most_active * lookup
        return self.usual_steps * each * (min(searched, nodes) if nodes else searched)

    def _step_seconds(self, widths: Widths, games: int, shards: int) -> float:
        update = widths.main * _NET_UPDATE or _TABLE_UPDATE
        each = 1.5 * self.rules_seconds + self.sizes.most_active * update
        return self.usual_steps * each + _WEIGHT_STEP * self.sizes.features * widths.main / games
