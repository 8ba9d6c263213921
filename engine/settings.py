"""What every package builds its settings from, and the settings of the model and the search."""

from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Strict,
    Tag,
    ValidationInfo,
    field_validator,
)

from engine.model import MAX_BUCKETS, MAX_KNOTS, MAX_WIDTH, WIDTH_STEP, Kind, KingBuckets, Shape
from engine.search.scores import MAX_DEPTH

Number = TypeVar("Number", int, float)
Fraction: TypeAlias = Annotated[float, Field(ge=0, le=1)]
MAX_NODES = 10**12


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


def _in_order(points: list[tuple[float, Any]]) -> list[tuple[float, Any]]:
    times = [time for time, _ in points]
    if times != sorted(set(times)):
        raise ValueError("a schedule's points go in rising order of progress")
    return points


# A constant, or [progress, value] points, where progress runs from 0 to 1 over the budget.
Schedule: TypeAlias = Annotated[
    Annotated[Number, Tag("constant")]
    | Annotated[
        list[Annotated[tuple[Fraction, Number], Strict(False)]],
        Field(min_length=1, max_length=100),
        AfterValidator(_in_order),
        Tag("schedule"),
    ],
    Discriminator(lambda value: "schedule" if isinstance(value, list) else "constant"),
]


def value_at(schedule: Schedule[Number], progress: float) -> Number:
    """A whole number holds until the next point. Other numbers go there in a straight line."""
    if not isinstance(schedule, list):
        return schedule
    start, value = schedule[0]
    for end, later in schedule:
        if progress >= end:
            start, value = end, later
        elif start < progress and not isinstance(value, int):
            return value + (later - value) * (progress - start) / (end - start)
    return value


def points_of(schedule: Schedule[Number]) -> list[tuple[float, Number]]:
    return schedule if isinstance(schedule, list) else [(0.0, schedule)]


def largest(schedule: Schedule[Number]) -> Number:
    return max(value for _, value in points_of(schedule))


class ModelSettings(Section):
    kind: Kind = "net"
    """`net`, or piece-square tables over game phase: `linear` (two knots) or `spline`."""
    width: int = Field(128, ge=WIDTH_STEP, le=MAX_WIDTH, multiple_of=WIDTH_STEP)
    """A net's hidden units for each side."""
    king_buckets: KingBuckets = 1
    """How many sets of input weights a net has, chosen by where the king stands."""
    output_buckets: int = Field(8, ge=1, le=MAX_BUCKETS)
    """How many sets of output weights a net has, chosen by the number of pieces."""
    knots: int = Field(5, ge=2, le=MAX_KNOTS)
    """A spline's knots, evenly spaced over the 25 phases."""
    init: str = "random"
    """`random`; `material` for the usual piece values; or a model, whose shape is then taken."""

    @property
    def shape(self) -> Shape:
        if self.kind != "net":
            return Shape(kind=self.kind, width=2 if self.kind == "linear" else self.knots)
        return Shape(**self.model_dump(include=set(Shape.model_fields)))


class SearchSettings(Section):
    depth: Schedule[Annotated[int, Field(ge=1, le=MAX_DEPTH)]] = 3
    """The depth limit of each search, in plies."""
    nodes: Schedule[Annotated[int, Field(ge=0, le=MAX_NODES)]] = 0
    """The node limit of each search, or 0 for none. It lifts a depth limit that you did not set."""
    selective: bool = True
    """Prune, reduce and extend. If false, the score is that of plain minimax."""
    quiescence: bool = True
    """Play out captures past the depth limit. If false, depth 1 is a greedy one-ply choice."""
