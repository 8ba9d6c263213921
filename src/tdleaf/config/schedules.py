"""Settings that change as a run goes on."""

from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, Discriminator, Field, Strict, Tag

Number = TypeVar("Number", int, float)
Fraction: TypeAlias = Annotated[float, Field(ge=0, le=1)]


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


def tidy(number: float, digits: int = 2) -> float:
    """Planned settings are rounded, since people read them."""
    return float(f"{number:.{digits}g}")


def schedule_of(values: dict[float, int]) -> list[list[float]] | int:
    """From whole numbers by progress, with only the points at which they change."""
    points: list[list[float]] = []
    for time, value in values.items():
        if not points or points[-1][1] != value:
            points.append([time, value])
    return points if len(points) > 1 else values[0]
