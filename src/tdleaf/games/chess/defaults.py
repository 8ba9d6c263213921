"""The defaults that follow the budget and the kind of run. A setting that the user gives wins."""

from typing import Any, NamedTuple

from tdleaf.config.sources import PRESETS, read_file

DEFAULT_MINUTES = 2


class _Stage(NamedTuple):
    minutes: float  # where it starts, on two cores
    games: int  # and where in a budget of games
    depth: int
    round_games: int


# Many shallow games teach more than a few deep ones, until the model has outgrown them.
_STAGES = (
    _Stage(0, 0, depth=1, round_games=96),
    _Stage(0.08, 14_000, depth=2, round_games=128),
    _Stage(3, 130_000, depth=3, round_games=128),
    _Stage(20, 600_000, depth=4, round_games=256),
    _Stage(80, 1_500_000, depth=5, round_games=256),
    _Stage(240, 3_000_000, depth=6, round_games=256),
)
_LONGEST_FIRST_STAGE = 0.5  # of the budget
_USUAL_WIDTH = 128
_REPLAY_POSITIONS = 10_000_000  # 400 MB
_GAMES_IN_DEFAULT_MINUTES = 95_000


def planned_defaults(given: dict[str, Any]) -> dict[str, Any]:
    """`given` is not checked yet, so it may hold anything."""
    unit = "games" if "games" in given else "minutes"
    usual = _GAMES_IN_DEFAULT_MINUTES if unit == "games" else DEFAULT_MINUTES
    budget = given.get(unit, usual)
    if not (isinstance(budget, int | float) and 0 < budget < 1e15):
        budget = usual
    plan = {unit: budget} | _stages(unit, budget, is_brief=budget <= usual / 4)

    def chosen(key: str) -> str:
        return str(given.get(key)).lower()

    plan |= _for_a_net(max(budget / usual, 0.4))
    if chosen("model.kind") in ("linear", "spline"):
        plan |= _TABLES
    if given.get("model.init", "random") not in ("random", "material"):  # it needs no easy start
        plan["search.depth"] = max(plan["search.depth"][-1][1], 2)
    if given.get("sparring.opponents"):
        plan |= _for_sparring()
    if given.get("sparring.opponents") or given.get("td.only_foreseen"):
        plan["td.step"] = "move"
    if chosen("td.view") == "backward" or chosen("optimiser.kind") == "sgd":
        plan |= _TEXTBOOK
    return plan


def _stages(unit: str, budget: float, is_brief: bool) -> dict[str, Any]:
    starts = [getattr(stage, unit) / budget for stage in _STAGES]
    starts[1] = _LONGEST_FIRST_STAGE if is_brief else min(starts[1], _LONGEST_FIRST_STAGE)
    reached = [
        (_tidy(start), stage) for start, stage in zip(starts, _STAGES, strict=True) if start < 1
    ]
    return {
        "search.depth": [[start, stage.depth] for start, stage in reached],
        "rounds.games": [[start, stage.round_games] for start, stage in reached],
    }


def _for_a_net(length: float) -> dict[str, Any]:
    """`length` is the budget over the default one. More games need less restraint."""
    rate = 2.4e-3 / length**0.35
    return {
        "model.width": _USUAL_WIDTH if length < 4 else 2 * _USUAL_WIDTH,
        "td.lambda": [[0, 0.4], [1, 0.7]],
        "optimiser.rate": [[0, _tidy(rate)], [1, _tidy(rate / 20)]],
        "optimiser.decay": _tidy(0.1 / length**0.4),
        "replay.positions": int(_tidy(min(length, 1) * _REPLAY_POSITIONS)),
    }


_TABLES = {
    "model.width": _USUAL_WIDTH,  # unused, and so the same for every budget
    "td.lambda": 0.7,
    "optimiser.rate": [[0, 4e-3], [0.2, 1e-3], [1, 5e-5]],
    "optimiser.decay": 0,
    "replay.batches": 4,
    "replay.positions": 4_000_000,
}


def _for_sparring() -> dict[str, Any]:
    """Games are few and slow, so steps come often, and are small enough not to memorise them."""
    knightcap = read_file(PRESETS / "knightcap.toml").settings
    keys = "search.depth", "rounds.games", "optimiser.games", "optimiser.rate", "replay.batches"
    return {key: knightcap[key] for key in keys}


_TEXTBOOK = {
    "optimiser.kind": "sgd",
    "optimiser.rate": 1e-2,
    "optimiser.games": 1,
    "optimiser.decay": 0,
    "optimiser.average": 0,
    "replay.batches": 0,
}


def _tidy(number: float) -> float:
    return float(f"{number:.2g}")
