"""A few games of a model against itself, for people to look at."""

from tdleaf.arena.openings import openings
from tdleaf.arena.pgn import game_to_pgn
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee, player_for
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model
from tdleaf.search.limits import DEFAULT_LIMIT, Limit

_GAMES = 4


def sample_pgn(model: Model, name: str) -> str:
    game = load_game(model.game)
    spec = PlayerSpec(name, DEFAULT_LIMIT if game.uses_alpha_beta else Limit(depth=1), model)
    player, referee, texts = player_for(spec), Referee(game.engine), []
    count = _GAMES if game.players == 2 else 1  # those of one player can be very long
    for number, opening in zip(range(1, count + 1), openings(game, None, seed=0), strict=False):
        outcome = referee.play(player, player, opening)
        texts.append(game_to_pgn(opening, referee.record, outcome, spec, spec, str(number)))
    return "".join(texts)
