"""The settings of training games."""

from typing import Annotated

from pydantic import Field

from engine.settings import MAX_NODES, Section


class PlaySettings(Section):
    opening_plies: int = Field(8, ge=0, le=100)
    """Random plies that open each game. Every other game has one more, so both colours start."""
    max_plies: int = Field(400, ge=2, le=2000)
    """A game is cut off here, and bootstraps from its last value."""


class SparringSettings(Section):
    opponents: list[Annotated[str, Field(pattern="^(?i)uci:.")]] = Field([], max_length=100)
    """Outside engines to play in turn, as `uci:COMMAND`. With none, actors play themselves."""
    nodes: int = Field(10, ge=1, le=MAX_NODES)
    """The opponents' node limit at the start."""
    follow: bool = True
    """Raise and lower that limit, so that the learner scores about half."""
