"""Every setting of a run.

A field with no default here is planned for each run, from its budget, by `Game.plan`. A field's
`title` is the term that papers and other programs use for it.
"""

import re
from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from tdleaf.config.schedules import Fraction, Schedule
from tdleaf.models.sizes import (
    MAX_ATTACK_WIDTH,
    MAX_BUCKETS,
    MAX_KNOTS,
    MAX_WIDTH,
    WIDTH_STEP,
    Kind,
    KingBuckets,
)
from tdleaf.plugins.allowed import Reference
from tdleaf.search.limits import MAX_NODES
from tdleaf.search.scores import MAX_DEPTH, MAX_PLIES, MAX_TREE_NODES

MAX_GAMES = 10**12
MAX_ROUND_GAMES = 65_536
MAX_STEP_GAMES = 4096
MAX_SHARDS = 64


class Section(BaseModel):
    """A table of settings. Each field's docstring goes into the settings reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _ignore_case_of_choices(cls, value: Any, info: ValidationInfo) -> Any:
        is_choice = get_origin(cls.model_fields[info.field_name or ""].annotation) is Literal
        return value.lower() if is_choice and isinstance(value, str) else value


class ModelSettings(Section):
    kind: Kind = Field("net", title="NNUE, or tapered piece-square tables (PST)")
    """`net`; tables over game phase, `linear` (two knots) or `spline`; or `none`."""
    evaluator: str = Field("", title="custom features or network")
    """`FILE.py`: an evaluator of your own. Its output is added to that of `model.kind`."""
    width: int = Field(
        ge=WIDTH_STEP, le=MAX_WIDTH, multiple_of=WIDTH_STEP, title="accumulator size"
    )
    """A net's hidden units for each side."""
    king_buckets: KingBuckets = Field(1, title="input buckets")
    """How many sets of input weights a net has, chosen by where the king stands."""
    output_buckets: int = Field(8, ge=1, le=MAX_BUCKETS, title="material buckets")
    """How many sets of output weights a net has, chosen by the number of pieces."""
    attack_width: int = Field(
        ge=0, le=MAX_ATTACK_WIDTH, multiple_of=WIDTH_STEP, title="threat and mobility inputs"
    )
    """A chess net's hidden units for facts about what the pieces attack, or 0 for none."""
    knots: int = Field(5, ge=2, le=MAX_KNOTS, title="phase buckets")
    """A spline's knots, evenly spaced over the 25 phases."""
    init: str = Field("random", title="warm start")
    """`random`; `material` for the usual piece values; or a model, whose shape is then taken."""
    experience: int = Field(0, ge=0, le=10**13, title="pretraining")
    """The games that the starting model has learned from. By default, what its file records."""

    @field_validator("evaluator")
    @classmethod
    def _names_a_file(cls, text: str) -> str:
        reference = Reference.parse(text)
        if text and (not reference or reference.function):
            raise ValueError("should be FILE.py")
        return text


class SearchSettings(Section):
    depth: Schedule[Annotated[int, Field(ge=1, le=MAX_DEPTH)]] = Field(title="nominal depth")
    """The depth limit of each search, in plies."""
    nodes: Schedule[Annotated[int, Field(ge=0, le=MAX_NODES)]] = Field(0, title="node budget")
    """The node limit of each search, or 0 for none. It lifts a depth limit that you did not set."""
    selective: bool = Field(True, title="forward pruning")
    """Prune, reduce and extend. If false, the score is that of plain minimax."""
    quiescence: bool = Field(True, title="quiescence search")
    """Play out captures past the depth limit. If false, depth 1 is a greedy one-ply choice."""


class TdSettings(Section):
    rule: Literal["td-leaf", "td", "rootstrap", "treestrap"] = Field(
        "td-leaf", title="TD-Leaf, TD-Directed, RootStrap or TreeStrap"
    )
    """Learn returns at the leaves or roots, or the search's scores at the roots or all nodes."""
    lam: Schedule[Fraction] = Field(alias="lambda", title="trace decay")
    """λ: 0 looks one step ahead, and 1 at the result alone."""
    gamma: Fraction = Field(1.0, title="discount factor")
    """γ, the discount for each step."""
    target: str = Field("lambda", title="bootstrapped return")
    """`lambda` for the λ-return, `n-step`, or a rule of your own as `FILE.py:FUNCTION`."""
    n: int = Field(4, ge=1, le=10_000, title="n of n-step TD")
    """The steps of an n-step return."""
    view: Literal["forward", "backward"] = Field("forward", title="forward or backward view")
    """Returns, or eligibility traces with an update at each step (`sgd`; `linear` or `spline`)."""
    step: Literal["ply", "move"] = Field("ply", title="time step")
    """One ply, or a move with its reply. In sparring it is always a move."""
    pawn: float = Field(0.245, gt=0, lt=1, title="evaluation scale")
    """The value, between 0 and 1, that tanh squashes a lead of 100 centipawns to."""
    only_foreseen: bool = Field(False, title="KnightCap's rule for unpredicted moves")
    """A gain after a reply that the search did not expect is spread over the whole game."""
    only_quiet: bool = Field(True, title="quiet-position filter")
    """RootStrap and TreeStrap skip a position in check, or whose best move captures or promotes."""
    tree_nodes: int = Field(8, ge=1, le=MAX_TREE_NODES, title="sampled interior nodes")
    """The most nodes that TreeStrap learns from one search. A larger tree is sampled."""

    @field_validator("target")
    @classmethod
    def _names_a_function(cls, text: str) -> str:
        if text.lower() in ("lambda", "n-step"):
            return text.lower()
        if not ((reference := Reference.parse(text)) and reference.function):
            raise ValueError("should be 'lambda', 'n-step' or FILE.py:FUNCTION")
        return text

    @property
    def learns_scores(self) -> bool:
        """Its targets come from each search itself, and not from later in the game."""
        return self.rule in ("rootstrap", "treestrap")


class OptimiserSettings(Section):
    kind: Literal["adam", "sgd", "coherence"] = Field("adam", title="optimizer")
    """Adam; the textbook's plain step; or, for tables of features, temporal coherence."""
    rate: Schedule[Annotated[float, Field(ge=0)]] = Field(title="learning rate")
    """α, the step size."""
    games: int = Field(ge=1, le=MAX_STEP_GAMES, title="batch size")
    """Games for each step."""
    decay: float = Field(ge=0, le=100, title="decoupled weight decay, as in AdamW")
    """Weight decay: each step shrinks the weights by this times the rate."""
    average: float = Field(ge=0, lt=1, title="exponential moving average (EMA)")
    """Actors and the saved model use a running average of the weights, with this decay a step."""


class ReplaySettings(Section):
    batches: Schedule[Annotated[int, Field(ge=0, le=1000)]] = Field(title="replay ratio")
    """Steps on stored games after each step on new ones."""
    recency: float = Field(2.0, ge=1, le=100, title="recency-weighted sampling")
    """A draw's age is a random fraction of the store, to this power. At 1 all games are alike."""
    positions: int = Field(ge=10_000, le=100_000_000, title="replay buffer capacity")
    """How many of the latest positions are stored, at 40 bytes each."""


class LearnerSettings(Section):
    threads: int = Field(0, ge=0, le=MAX_SHARDS, title="data parallelism")
    """The learner's threads, or 0 for enough to keep up with the actors. It changes no weight."""
    shards: int = Field(ge=1, le=MAX_SHARDS, title="micro-batches")
    """The parts that a step's games are cut into, so that threads can share its gradient."""


class PlaySettings(Section):
    opening_plies: int = Field(8, ge=0, le=100, title="random openings")
    """Random plies that open each game. With no book, every other game has one more."""
    book: str = Field("", title="opening book")
    """A file of openings to start from, as for matches. `play.opening_plies` is then 2."""
    book_openings: int = Field(10_000, ge=1, le=1_000_000, title="opening suite size")
    """The most openings that are drawn from the book. Games take them in turn."""
    max_plies: int = Field(400, ge=2, le=MAX_PLIES, title="truncation limit")
    """A game is truncated here, and bootstraps from its last value."""
    decided_score: int = Field(0, ge=0, le=20_000, title="adjudication threshold")
    """Six games in seven are truncated once a side leads by so many centipawns. 0 is off."""


class SparringSettings(Section):
    opponents: list[Annotated[str, Field(pattern="^(?i)uci:.")]] = Field(
        [], max_length=100, title="opponent pool"
    )
    """Outside engines to play in turn, as `uci:COMMAND`. With none, actors play themselves."""
    nodes: int = Field(10, ge=1, le=MAX_NODES, title="opponent strength")
    """The opponents' node limit at the start."""
    follow: bool = Field(True, title="curriculum")
    """Raise and lower that limit, so that the learner scores about half."""


class RoundSettings(Section):
    games: Schedule[Annotated[int, Field(ge=1, le=MAX_ROUND_GAMES)]] = Field(title="rollout size")
    """Games played with one set of weights."""
    in_play: int = Field(ge=2, le=8, title="policy lag")
    """Rounds that are handed out at a time. With more, actors wait less and weights are staler."""


class YardstickSettings(Section):
    checks: int = Field(10, ge=0, le=1000, title="evaluations")
    """How often a snapshot is saved and rated, besides the starting weights. 0 turns that off."""
    share: float = Field(0.045, gt=0, le=0.5, title="evaluation budget")
    """The share of the run's CPU time for rating. A short run takes more, to reach ±40."""
    nodes: int = Field(300, ge=1, le=100_000, title="evaluation node limit")
    """Nodes a move in the games against `material`. The rating has the scale's own limit."""


class CheckpointSettings(Section):
    seconds: float = Field(30, ge=0.1, title="checkpoint interval")
    """The time between checkpoints. The two newest are kept."""


class KeepSettings(Section):
    formats: list[Literal["parquet", "pgn"]] = Field([], title="trajectory logging")
    """Keep the run's games in its folder: `["parquet"]`, `["pgn"]` or both."""
    every: int = Field(1, ge=1, le=MAX_GAMES, title="logging interval")
    """Keep one game in so many."""

    @field_validator("formats", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        names = re.findall(r"[^\s,\[\]]+", value) if isinstance(value, str) else value
        return [str(name).lower() for name in names] if isinstance(names, list) else value


class TrackingSettings(Section):
    experiment: str = Field("tdleaf", min_length=1, max_length=200, title="experiment name")
    """The MLflow experiment."""
    name: str = Field("", max_length=200, title="run name")
    """The run's name in MLflow. If empty, it is the name of the run's folder."""


class Config(Section):
    game: str = Field("chess", title="environment")
    """`chess`, `xiangqi`, `2048`, `backgammon`, or a game of your own as `FILE.py`."""
    seed: int = Field(0, ge=0, lt=2**63, title="random seed")
    """Decides the starting weights, the openings and the replay's draws."""
    games: int | None = Field(None, ge=1, le=MAX_GAMES, title="episodes")
    """The budget, in games. Giving it replaces `minutes`."""
    minutes: float | None = Field(None, gt=0, le=10**7, title="wall-clock time")
    """The budget, in minutes from the first game. With no budget given, it is 2."""
    model: ModelSettings
    search: SearchSettings
    td: TdSettings
    optimiser: OptimiserSettings
    replay: ReplaySettings
    learner: LearnerSettings
    play: PlaySettings = PlaySettings()
    sparring: SparringSettings = SparringSettings()
    rounds: RoundSettings
    yardstick: YardstickSettings = YardstickSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    keep: KeepSettings = KeepSettings()
    tracking: TrackingSettings = TrackingSettings()

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        are_tables, td = self.model.kind in ("linear", "spline"), self.td
        if self.games is not None and self.minutes is not None:
            raise ValueError("games and minutes are one budget: give only one of them")
        if self.model.kind == "none" and not self.model.evaluator:
            raise ValueError("model.kind = 'none' needs model.evaluator")
        if not are_tables and self.model.init == "material":
            raise ValueError("model.init = 'material' needs model.kind = 'linear' or 'spline'")
        if td.view == "backward" and (
            not are_tables or self.optimiser.kind != "sgd" or td.target != "lambda"
        ):
            raise ValueError(
                "td.view = 'backward' needs model.kind = 'linear' or 'spline', "
                "optimiser.kind = 'sgd' and td.target = 'lambda'"
            )
        if td.view == "backward" and td.learns_scores:
            raise ValueError("td.view = 'backward' needs td.rule = 'td-leaf' or 'td'")
        if td.rule == "treestrap" and self.sparring.opponents:
            raise ValueError("td.rule = 'treestrap' needs self-play, with no sparring.opponents")
        if td.only_foreseen and td.step == "ply":
            raise ValueError("td.only_foreseen needs td.step = 'move'")
        if self.sparring.opponents and td.step == "ply":
            raise ValueError("sparring.opponents needs td.step = 'move'")
        return self

    def progress(self, games: float, seconds: float) -> float:
        """How much of the budget is spent: 1 or more once it all is."""
        return games / self.games if self.games else seconds / (60 * (self.minutes or 0))
