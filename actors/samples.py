"""A few games of a model against itself, for people to look at."""

from tdleaf.arena.openings import openings
from tdleaf.arena.pgn import game_to_pgn
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee, player_for
from tdleaf.models.interface import Model
from tdleaf.search.limits import DEFAULT_LIMIT

_GAMES = 4


def sample_pgn(model: Model, name: str) -> str:
    spec = PlayerSpec(name, DEFAULT_LIMIT, model)
    player, referee, games = player_for(spec), Referee(), []
    for number, opening in zip(range(1, _GAMES + 1), openings(None, seed=0), strict=False):
        outcome = referee.play(player, player, opening)
        games.append(game_to_pgn(opening, referee.record, outcome, spec, spec, str(number)))
    return "".join(games)
