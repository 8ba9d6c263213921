"""The ladder as it is stored. `benchmarks/calibrate.py` writes its ratings."""

import functools
import json
from pathlib import Path

from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.models.file import read_model_file
from tdleaf.models.tables.architecture import material_model
from tdleaf.rating.scale import Scale
from tdleaf.search.limits import Limit

FOLDER = Path(__file__).parent
SCALE_FILE = FOLDER / "scale.json"


@functools.cache
def chess_scale() -> Scale:
    return Scale.model_validate_json(SCALE_FILE.read_bytes())


@functools.cache
def rung_player(name: str) -> PlayerSpec:
    stored = json.loads(SCALE_FILE.read_bytes())["players"][name]
    model, limit = stored["model"], Limit(nodes=stored["nodes"])
    weights = material_model() if model == "material" else read_model_file(FOLDER / model)
    return PlayerSpec(name, limit, weights, random_percent=stored.get("random_percent", 0))
