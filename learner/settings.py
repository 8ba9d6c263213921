"""The learner's settings."""

from typing import Annotated, Literal

from pydantic import Field

from engine.settings import Fraction, Schedule, Section


class TdSettings(Section):
    rule: Literal["td-leaf", "td"] = "td-leaf"
    """Learn at the leaves of the principal variations, or at the positions played."""
    lam: Schedule[Fraction] = Field(0.7, alias="lambda")
    """λ: 0 looks one step ahead, and 1 at the result alone."""
    gamma: Fraction = 1.0
    """γ, the discount for each step."""
    target: Literal["lambda", "n-step"] = "lambda"
    """The λ-return, or the n-step return."""
    n: int = Field(4, ge=1, le=10_000)
    """The steps of an n-step return."""
    view: Literal["forward", "backward"] = "forward"
    """Returns, or eligibility traces with an update at each step (`sgd`; `linear` or `spline`)."""
    step: Literal["ply", "move"] = "ply"
    """One ply, or a move with its reply. In sparring it is always a move."""
    pawn: float = Field(0.245, gt=0, lt=1)
    """The value, between 0 and 1, that tanh squashes a lead of 100 centipawns to."""
    only_foreseen: bool = False
    """Ignore a gain unless the search expected the reply: it may be the opponent's blunder."""


class OptimiserSettings(Section):
    kind: Literal["adam", "sgd"] = "adam"
    """Adam on the mean gradient, or the textbook's plain step along the summed one."""
    rate: Schedule[Annotated[float, Field(ge=0)]] = 1e-3
    """α, the step size."""
    games: int = Field(16, ge=1, le=4096)
    """Games for each step."""
    decay: float = Field(0.15, ge=0, le=100)
    """Weight decay: each step shrinks the weights by this times the rate."""
    average: float = Field(0.998, ge=0, lt=1)
    """Actors and the saved model use a running average of the weights, with this decay a step."""


class ReplaySettings(Section):
    batches: Schedule[Annotated[int, Field(ge=0, le=1000)]] = 12
    """Steps on stored games after each step on new ones."""
    recency: float = Field(2.0, ge=1, le=100)
    """A draw's age is a random fraction of the store, to this power. At 1 all games are alike."""
    positions: int = Field(4_000_000, ge=10_000, le=100_000_000)
    """How many of the latest positions are stored, at 40 bytes each."""
