"""One update, worked through on one game by the code that trains."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tdleaf.actors.review import Searched, review
from tdleaf.actors.specs import RolloutSpec
from tdleaf.config.build import build_config, settings_of
from tdleaf.config.code import check_code
from tdleaf.config.effects import check_effects, idle_settings, keep_to
from tdleaf.config.schema import Config
from tdleaf.config.sources import Settings, Source
from tdleaf.errors import InputError
from tdleaf.games.chess.formats.scored_game import read_scored_game
from tdleaf.games.engine import Engine
from tdleaf.games.interface import load_game
from tdleaf.learner.learner import Hyperparameters, Learner
from tdleaf.learner.target_functions import target_function
from tdleaf.learner.targets import rule_for, targets
from tdleaf.models.interface import Model, SparseArchitecture
from tdleaf.workbench.settings import usual_settings

_LAMBDAS = (0.0, 0.5, 0.9, 1.0)  # beside the one that is set
_SETTINGS = (
    *("seed", "search.", "optimiser.rate", "td.rule", "td.lambda", "td.gamma", "td.target"),
    *("td.n", "td.step", "td.pawn", "td.only_"),
)
_TEXTBOOK = {
    "optimiser.kind": "sgd",
    "td.lambda": 0.7,
    "play.max_plies": 400,
    "replay.positions": 10_000,
}


@dataclass(frozen=True)
class ExplainedMove:
    """Values and scores are for the first player."""

    number: str  # as in PGN
    move: str
    position: str  # before it, as FEN
    line: list[str]  # the principal variation
    leaf: str  # the position that is learned at: the line's end, or the root under a root rule
    terminal: bool  # the leaf is a mate or a draw, so it has no gradient
    score: float  # the search's
    reward: float
    value: float  # J
    td_error: float  # δ
    target: float  # G
    value_after: float  # J, after the update


@dataclass(frozen=True)
class WeightChange:
    tensor: str
    index: list[int]
    name: str
    before: float
    change: float


@dataclass(frozen=True)
class Explanation:
    settings: Settings  # those that decide the update
    game: str
    result: int | None  # for the first player; None if the game was cut off
    moves: list[ExplainedMove]
    lambda_returns: dict[str, list[float]]  # for each move, by λ
    changed_weights: int
    weights: list[WeightChange]  # those that moved most


def explain_game(
    model: Model, pgn: Path | None, number: int, most_weights: int, given: Source
) -> Explanation:
    if not (1 <= number <= 10**9 and most_weights >= 0):
        raise InputError("game should be from 1 to 1,000,000,000, and weights 0 or more")
    if pgn and model.game != "chess":
        raise InputError(f"{pgn}: only chess is read from PGN. Leave it out to see a new game.")
    engine = load_game(model.game).engine
    config, scored = _config(model, given), read_scored_game(pgn, number) if pgn else None
    game, searched = review(
        model, RolloutSpec.of(config, 0, range(number - 1, number), None), scored
    )
    steps, terminated = game.steps, bool(game.episodes["terminated"][0])
    learner, hyper = Learner(model, config, engine.step), Hyperparameters.at(config, 0)
    before = {name: tensor.copy() for name, tensor in learner.weights.tensors.items()}
    rule, values = rule_for(config.td, hyper.lam, has_both_sides=True), learner.values(steps)

    def lambda_returns(lam: float) -> np.ndarray:
        plain = rule._replace(function=target_function("lambda"), lam=lam, score_gain=0.0)
        return targets(plain, steps, values, terminated)

    columns = values, lambda_returns(0.0) - values, targets(rule, steps, values, terminated)
    learner.update(game, hyper)
    rows = zip(*(column.tolist() for column in (*columns, learner.values(steps))), strict=True)
    changes = {name: learner.weights.tensors[name] - before[name] for name in before}
    return Explanation(
        settings=_shown_settings(config, hyper),
        game=model.game,
        result=int(game.episodes["result"][0]) if terminated else None,
        moves=[
            _explained(engine, config, *each) for each in zip(searched, steps, rows, strict=True)
        ],
        lambda_returns={
            f"{lam:g}": lambda_returns(lam).tolist() for lam in sorted({*_LAMBDAS, hyper.lam})
        },
        changed_weights=sum(int(np.count_nonzero(change)) for change in changes.values()),
        weights=_largest(model, before, changes, most_weights),
    )


def _config(model: Model, given: Source) -> Config:
    keep_to(given, _SETTINGS)
    kind = model.architecture.settings["kind"]
    # A net has far more weights in each value, so the same rate would move its values too far.
    rate = (
        1e-4
        if kind == "net"
        else 0.1
        if isinstance(model.architecture, SparseArchitecture)
        else 1e-3
    )
    usual = _TEXTBOOK | usual_settings(model) | {"games": 1, "optimiser.rate": rate}
    config = build_config([Source("explain", usual, is_typed=False), given])
    check_effects([given], [config])
    check_code(config)
    if config.td.rule == "treestrap":
        raise InputError("td.rule = 'treestrap' learns at many nodes a move, too many to show")
    return config


def _shown_settings(config: Config, hyper: Hyperparameters) -> Settings:
    settings = settings_of(config) | {"td.lambda": hyper.lam, "optimiser.rate": hyper.rate}
    idle = idle_settings(config)
    return {key: settings[key] for key in settings if key.startswith(_SETTINGS) and key not in idle}


def _explained(
    engine: Engine, config: Config, searched: Searched, step: np.void, figures: tuple[float, ...]
) -> ExplainedMove:
    board, end = searched.board, searched.board.copy()
    line = engine.names_of(end, searched.line)
    return ExplainedMove(
        f"{board.fullmove_number}{'.' if board.turn else '...'}",
        engine.name_of(board, searched.move),
        board.fen(),
        line,
        engine.leaf_text(step, end if config.td.rule == "td-leaf" else board),
        bool(step["terminal"]),
        step["score"].item(),
        float(step["reward"]),
        *figures,
    )


def _largest(
    model: Model, before: dict[str, np.ndarray], changes: dict[str, np.ndarray], count: int
) -> list[WeightChange]:
    found = []
    for name, change in changes.items():
        moved = np.flatnonzero(change)
        for flat in moved[np.argsort(-np.abs(change.flat[moved]), kind="stable")[:count]]:
            index = tuple(map(int, np.unravel_index(flat, change.shape)))
            meaning = model.architecture.weight_name(name, index)
            figures = float(before[name][index]), float(change[index])
            found.append(WeightChange(name, list(index), meaning, *figures))
    return sorted(found, key=lambda weight: -abs(weight.change))[:count]
