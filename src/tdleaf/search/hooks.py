"""What the game loop asks of a search. Alpha-beta and expectimax each answer all of it."""

from tdleaf.games.hooks import GameState, Step
from tdleaf.jit.binding import hook
from tdleaf.search.state import Search


@hook
def clear_search(search: Search) -> None:
    """Before each game, so that no game depends on those that came before it."""
    raise NotImplementedError


@hook
def begin(search: Search, game: GameState) -> None:
    raise NotImplementedError


@hook
def deepen(search: Search, depth: int) -> None:
    """Iterate on to `depth`, unless a limit comes first. The root must have a legal move."""
    raise NotImplementedError


@hook
def record_leaf(search: Search, step: Step, at_leaf: bool) -> None:
    """The end of the principal variation, or else the position that plain TD learns at."""
    raise NotImplementedError


@hook
def evaluate_root(search: Search) -> float:
    """For the side to move."""
    raise NotImplementedError
