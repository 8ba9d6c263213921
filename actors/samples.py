"""A few games of a model against itself, for people to look at."""

from arena.contestants import Contestant
from arena.games import Referee, player_for
from arena.limits import DEFAULT_LIMIT
from arena.openings import openings
from arena.pgn import game_to_pgn
from engine.model import Model

_GAMES = 4


def sample_pgn(model: Model, name: str) -> str:
    who = Contestant(name, DEFAULT_LIMIT, model)
    player, referee, games = player_for(who), Referee(), []
    for number, opening in zip(range(1, _GAMES + 1), openings(None, seed=0), strict=False):
        outcome = referee.play(player, player, opening)
        games.append(game_to_pgn(opening, referee.sheet, outcome, who, who, str(number)))
    return "".join(games)
