"""Chess's usual settings for each kind of run. `config/planner.py` fits them to a budget."""

from tdleaf.config.planner import USUAL_STEP, Recipe
from tdleaf.config.sources import PRESETS, Settings, read_file
from tdleaf.games.chess.costs import playing_seconds, step_seconds

RECIPE = Recipe(
    usual_games=80_000,
    deeper_at=(14_000, 300_000, 900_000, 2_500_000),
    deepest=8,
    playing_seconds=playing_seconds,
    step_seconds=step_seconds,
)
_NET: Settings = {
    "model.width": 128,
    "model.attack_width": 32,
    "search.depth": 2,
    "td.lambda": [[0, 0.4], [1, 0.7]],
    "optimiser.rate": [[0, 2.4e-3], [1, 1.2e-4]],
    "optimiser.games": USUAL_STEP,
    "optimiser.decay": 0.1,
    "optimiser.average": 0.998,
    "replay.batches": 12,
    "replay.positions": 10_000_000,  # 400 MB
    "learner.shards": 1,
    "rounds.games": 256,
    "rounds.in_play": 3,
}
_TABLES = {
    "model.attack_width": 0,
    "td.lambda": 0.7,
    "optimiser.rate": [[0, 4e-3], [0.2, 1e-3], [1, 5e-5]],
    "optimiser.decay": 0,
    "replay.batches": 4,
    "replay.positions": 4_000_000,
}
_TEXTBOOK = {
    "optimiser.kind": "sgd",
    "optimiser.rate": 1e-2,
    "optimiser.games": 1,
    "optimiser.decay": 0,
    "optimiser.average": 0,
    "replay.batches": 0,
}
# The search's scores are only as good as the weights that played, so these keep both fresh.
_SCORE_RULES = {
    "optimiser.average": 0,
    "replay.batches": 4,
    "replay.positions": 75_000,
    "rounds.games": 32,
}
# Sparring games are few and slow, so steps come often, and are small enough not to memorise them.
_SPARRING = "search.depth", "rounds.games", "optimiser.games", "optimiser.rate", "replay.batches"


def usual_settings(given: Settings) -> Settings:
    """For this kind of run, whatever its length. `given` is not checked yet."""

    def chosen(key: str) -> str:
        return str(given.get(key, "")).lower()

    usual = dict(_NET)
    if chosen("model.kind") in ("linear", "spline", "none"):
        usual |= _TABLES
    if chosen("td.rule") in ("rootstrap", "treestrap"):
        usual |= _SCORE_RULES
    if given.get("play.book"):
        usual["play.opening_plies"] = 2  # or a small book would give the same games again
    if given.get("sparring.opponents"):
        knightcap = read_file(PRESETS / "knightcap.toml").settings
        usual |= {key: knightcap[key] for key in _SPARRING} | {"rounds.in_play": 2}
    if given.get("sparring.opponents") or given.get("td.only_foreseen"):
        usual["td.step"] = "move"
    if chosen("td.view") == "backward" or chosen("optimiser.kind") == "sgd":
        usual |= _TEXTBOOK
    return usual
