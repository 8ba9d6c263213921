"""A game's ladder as it is stored. `benchmarks/calibrate.py` writes the ratings of our own."""

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.games.interface import load_game
from tdleaf.models.file import read_model_file
from tdleaf.models.interface import Model
from tdleaf.rating.scale import EloScale
from tdleaf.search.limits import Limit

SCALE_FILE = "scale.json"


class Ladder:
    def __init__(self, game: str, folder: Path, players: dict[str, dict[str, Any]]) -> None:
        """Each player has a `model`, `nodes` or `depth`, and perhaps a `random_percent`."""
        self.game, self.folder, self.players = game, folder, players
        self._specs: dict[str, PlayerSpec] = {}

    @functools.cached_property
    def scale(self) -> EloScale:
        return EloScale.model_validate_json((self.folder / SCALE_FILE).read_bytes())

    @functools.cached_property
    def openings(self) -> np.ndarray | None:
        """Stored for chess, since to find a balanced one takes as long as a game."""
        path = self.folder / "openings.safetensors"
        return load_file(path)["moves"] if path.exists() else None

    def player(self, name: str) -> PlayerSpec:
        if name not in self._specs:
            stored = self.players[name]
            path, limit = self.folder / stored["model"], Limit.model_validate(stored)
            model = read_model_file(path) if path.suffix else load_game(self.game).baseline()
            random_percent = stored.get("random_percent", 0)
            self._specs[name] = PlayerSpec(name, limit, model, random_percent=random_percent)
        return self._specs[name]


@functools.cache
def stored_ladder(game: str) -> Ladder:
    folder = Path(__file__).with_name(game)
    return Ladder(game, folder, json.loads((folder / SCALE_FILE).read_bytes())["players"])


def fixed_chess_net() -> Model:
    """A trained net to take timings with. Unlike the shipped model, it is never replaced."""
    return read_model_file(stored_ladder("chess").folder / "nets" / "10_minutes.safetensors")
