"""The settings for playing a given model outside a run."""

from tdleaf.config.sources import Settings
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model


def usual_settings(model: Model) -> Settings:
    depth = 3 if load_game(model.game).uses_alpha_beta else 1
    kind = {} if model.game == "chess" else {"model.kind": model.architecture.settings["kind"]}
    return {"game": model.game, "search.depth": depth} | kind
