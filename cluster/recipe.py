"""The defaults that follow the budget and the kind of run. A setting that the user gives wins."""

from typing import Any, NamedTuple

from cluster.settings import Config
from engine.search.scores import MAX_DEPTH
from engine.settings import points_of, value_at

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

    is_net = chosen("model.kind") not in ("linear", "spline")
    plan |= _for_a_net(max(budget / usual, 0.4)) if is_net else _for_tables()
    if given.get("model.init", "random") not in ("random", "material"):  # it needs no easy start
        plan["search.depth"] = max(plan["search.depth"][-1][1], 2)
    if given.get("sparring.opponents"):
        plan |= _SPARRING
    if given.get("sparring.opponents") or given.get("td.only_foreseen"):
        plan["td.step"] = "move"
    if chosen("td.view") == "backward" or chosen("optimiser.kind") == "sgd":
        plan |= _TEXTBOOK
    return plan


def fitted_defaults(config: Config) -> dict[str, Any]:
    """Planned values that must make way for a setting of the user's, which they would hide."""
    search, fitted = config.search, dict[str, Any]()
    if search.nodes != 0:
        times = sorted({time for time, _ in points_of(search.depth) + points_of(search.nodes)})
        depths = [
            [time, MAX_DEPTH if value_at(search.nodes, time) else value_at(search.depth, time)]
            for time in times
        ]
        is_constant = all(depth == MAX_DEPTH for _, depth in depths)
        fitted["search.depth"] = MAX_DEPTH if is_constant else depths
    rounds, step = points_of(config.rounds.games), config.optimiser.games
    if any(games < step for _, games in rounds):
        fitted["rounds.games"] = [[time, max(games, step)] for time, games in rounds]
    return fitted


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
        "model.width": 128 if length < 4 else 256,
        "td.lambda": [[0, 0.4], [1, 0.7]],
        "optimiser.rate": [[0, _tidy(rate)], [1, _tidy(rate / 20)]],
        "optimiser.decay": _tidy(0.1 / length**0.4),
        "replay.positions": int(_tidy(min(length, 1) * _REPLAY_POSITIONS)),
    }


def _for_tables() -> dict[str, Any]:
    return {
        "optimiser.rate": [[0, 4e-3], [0.2, 1e-3], [1, 5e-5]],
        "optimiser.decay": 0,
        "replay.batches": 4,
    }


# Games are few and slow, so steps come often, and are small enough not to memorise them.
_SPARRING = {
    "search.depth": 4,
    "rounds.games": 16,
    "optimiser.games": 4,
    "optimiser.rate": [[0, 1e-3], [1, 2e-4]],
    "replay.batches": 2,
}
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
