"""Every setting of a run.

A field with no default here is planned for each run, from its budget, by `Game.plan`. A field's
`title` is the term that papers and other programs use for it.
"""

from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from tdleaf.config.schedules import Fraction, Schedule
from tdleaf.models.sizes import MAX_BUCKETS, MAX_KNOTS, MAX_WIDTH, WIDTH_STEP, Kind, KingBuckets
from tdleaf.search.limits import MAX_NODES
from tdleaf.search.scores import MAX_DEPTH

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
    """`net`, or piece-square tables over game phase: `linear` (two knots) or `spline`."""
    width: int = Field(
        ge=WIDTH_STEP, le=MAX_WIDTH, multiple_of=WIDTH_STEP, title="accumulator size"
    )
    """A net's hidden units for each side."""
    king_buckets: KingBuckets = Field(1, title="input buckets")
    """How many sets of input weights a net has, chosen by where the king stands."""
    output_buckets: int = Field(8, ge=1, le=MAX_BUCKETS, title="material buckets")
    """How many sets of output weights a net has, chosen by the number of pieces."""
    knots: int = Field(5, ge=2, le=MAX_KNOTS, title="phase buckets")
    """A spline's knots, evenly spaced over the 25 phases."""
    init: str = Field("random", title="warm start")
    """`random`; `material` for the usual piece values; or a model, whose shape is then taken."""
    experience: int = Field(0, ge=0, le=10**13, title="pretraining")
    """The games that the starting model has learned from. By default, what its file records."""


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
    rule: Literal["td-leaf", "td"] = Field("td-leaf", title="TD-Leaf, or TD-Directed")
    """Learn at the leaves of the principal variations, or at the positions played."""
    lam: Schedule[Fraction] = Field(alias="lambda", title="trace decay")
    """λ: 0 looks one step ahead, and 1 at the result alone."""
    gamma: Fraction = Field(1.0, title="discount factor")
    """γ, the discount for each step."""
    target: Literal["lambda", "n-step"] = Field("lambda", title="bootstrapped return")
    """The λ-return, or the n-step return."""
    n: int = Field(4, ge=1, le=10_000, title="n of n-step TD")
    """The steps of an n-step return."""
    view: Literal["forward", "backward"] = Field("forward", title="forward or backward view")
    """Returns, or eligibility traces with an update at each step (`sgd`; `linear` or `spline`)."""
    step: Literal["ply", "move"] = Field("ply", title="time step")
    """One ply, or a move with its reply. In sparring it is always a move."""
    pawn: float = Field(0.245, gt=0, lt=1, title="evaluation scale")
    """The value, between 0 and 1, that tanh squashes a lead of 100 centipawns to."""
    only_foreseen: bool = Field(False, title="KnightCap's rule for unpredicted moves")
    """Ignore a gain unless the search expected the reply: it may be the opponent's blunder."""


class OptimiserSettings(Section):
    kind: Literal["adam", "sgd"] = Field("adam", title="optimizer")
    """Adam on the mean gradient, or the textbook's plain step along the summed one."""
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
    """Random plies that open each game. Every other game has one more, so both colours start."""
    max_plies: int = Field(400, ge=2, le=2000, title="truncation limit")
    """A game is truncated here, and bootstraps from its last value."""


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


class TrackingSettings(Section):
    experiment: str = Field("tdleaf", min_length=1, max_length=200, title="experiment name")
    """The MLflow experiment."""
    name: str = Field("", max_length=200, title="run name")
    """The run's name in MLflow. If empty, it is the name of the run's folder."""


class Config(Section):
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
    tracking: TrackingSettings = TrackingSettings()

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        is_nnue, td = self.model.kind == "net", self.td
        if self.games is not None and self.minutes is not None:
            raise ValueError("games and minutes are one budget: give only one of them")
        if is_nnue and self.model.init == "material":
            raise ValueError("model.init = 'material' needs model.kind = 'linear' or 'spline'")
        if td.view == "backward" and (
            is_nnue or self.optimiser.kind != "sgd" or td.target != "lambda"
        ):
            raise ValueError(
                "td.view = 'backward' needs model.kind = 'linear' or 'spline', "
                "optimiser.kind = 'sgd' and td.target = 'lambda'"
            )
        if td.only_foreseen and td.step == "ply":
            raise ValueError("td.only_foreseen needs td.step = 'move'")
        if self.sparring.opponents and td.step == "ply":
            raise ValueError("sparring.opponents needs td.step = 'move'")
        return self

    def progress(self, games: float, seconds: float) -> float:
        """How much of the budget is spent: 1 or more once it all is."""
        return games / self.games if self.games else seconds / (60 * (self.minutes or 0))
