"""How long a player may think."""

from pydantic import BaseModel, ConfigDict, Field

from tdleaf.errors import InputError
from tdleaf.search.scores import MAX_DEPTH
from tdleaf.validation import explained

MAX_NODES = 10**12
_YEAR = 365 * 86_400


class Limit(BaseModel):
    """Whichever comes first ends the search."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    depth: int | None = Field(None, ge=1, le=MAX_DEPTH)
    nodes: int | None = Field(None, ge=1, le=MAX_NODES)
    seconds: float | None = Field(None, gt=0, le=_YEAR)  # for each move
    clock: float | None = Field(None, gt=0, le=_YEAR)  # for the game
    increment: float = Field(0, ge=0, le=_YEAR)

    @property
    def is_timed(self) -> bool:
        return self.seconds is not None or self.clock is not None

    def __str__(self) -> str:
        parts = [
            self.depth and f"depth {self.depth}",
            self.nodes and f"{self.nodes:,} nodes a move",
            self.seconds and f"{self.seconds:g} s a move",
            self.clock and f"{self.clock:g}+{self.increment:g}",
        ]
        return ", ".join(part for part in parts if part)


DEFAULT_LIMIT = Limit(nodes=5000)


def limit_from(
    depth: int | None = None,
    nodes: int | None = None,
    clock: str | None = None,
    seconds: float | None = None,
    default: Limit = DEFAULT_LIMIT,
) -> Limit:
    """`clock` is SECONDS or SECONDS+INCREMENT."""
    if (depth, nodes, clock, seconds) == (None, None, None, None):
        return default
    base, increment = None, 0.0
    if clock is not None:
        first, _, second = str(clock).partition("+")
        try:
            base, increment = float(first), float(second or 0)
        except ValueError:
            raise InputError(
                f"clock = {clock!r}: write SECONDS+INCREMENT, such as 2+0.02"
            ) from None
    with explained("the limit"):
        return Limit(depth=depth, nodes=nodes, seconds=seconds, clock=base, increment=increment)
