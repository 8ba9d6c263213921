"""A setting that the user typed either takes effect or is refused."""

from collections.abc import Iterable
from typing import Any

from tdleaf.config.code import target_arguments
from tdleaf.config.schedules import largest, points_of, value_at
from tdleaf.config.schema import Config
from tdleaf.config.sources import Source, check_key
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.search.scores import MAX_DEPTH


def idle_settings(config: Config) -> dict[str, str]:
    """Each setting that cannot change this run, with what it needs in order to."""
    kind, td, taken = config.model.kind, config.td, target_arguments(config.td.target)
    game = load_game(config.game)
    rules = [
        ("n" not in taken, "td.target = 'n-step', or a function that takes n", ["td.n"]),
        ("lam" not in taken, "td.target = 'lambda', or a function that takes lam", ["td.lambda"]),
        ("gamma" not in taken, "a td.target that takes gamma", ["td.gamma"]),
        (
            td.learns_scores,
            "td.rule = 'td-leaf' or 'td'",
            ["td.lambda", "td.gamma", "td.target", "td.n", "td.step", "td.only_foreseen"],
        ),
        (not td.learns_scores, "td.rule = 'rootstrap' or 'treestrap'", ["td.only_quiet"]),
        (td.rule != "treestrap", "td.rule = 'treestrap'", ["td.tree_nodes"]),
        (
            config.game not in ("chess", "xiangqi") and kind == "linear",
            "model.kind = 'net'",
            [
                "optimiser.games",
                "optimiser.decay",
                "optimiser.average",
                "learner.threads",
                "learner.shards",
            ],
        ),
        (
            config.sparring.opponents or not game.uses_alpha_beta,
            "self-play with alpha-beta search",
            ["play.decided_score"],
        ),
        (not config.play.book, "play.book", ["play.book_openings"]),
        (not config.keep.formats, "keep.formats", ["keep.every"]),
        (kind != "spline", "model.kind = 'spline'", ["model.knots"]),
        (
            kind != "net",
            "model.kind = 'net'",
            ["model.width", "model.attack_width", "model.king_buckets", "model.output_buckets"],
        ),
        (largest(config.search.depth) == 1, "search.depth above 1", ["search.nodes"]),
        (not largest(config.replay.batches), "replay.batches above 0", ["replay.recency"]),
        (
            config.optimiser.games > largest(config.rounds.games),
            "rounds.games at least as large",
            ["optimiser.games"],
        ),
        (
            not config.sparring.opponents,
            "sparring.opponents",
            ["sparring.nodes", "sparring.follow"],
        ),
        (
            not config.yardstick.checks,
            "yardstick.checks above 0",
            ["yardstick.share", "yardstick.nodes"],
        ),
    ]
    idle = {key: needed for is_idle, needed, keys in rules if is_idle for key in keys}
    return idle | dict.fromkeys(game.idle_settings(), "another game")


def check_effects(sources: Iterable[Source], configs: Iterable[Config]) -> None:
    """A sweep has many configs, and a setting need only act in one."""
    first, *others = map(idle_settings, configs)
    for source, settings, is_typed in sources:
        for key, value in settings.items():
            is_off = key == "search.nodes" and value == 0
            if is_typed and not is_off and all(key in idle for idle in (first, *others)):
                raise InputError(f"{source}: {key} has no effect here. It needs {first[key]}.")


def keep_to(source: Source, prefixes: tuple[str, ...]) -> None:
    """For what takes only some of a run's settings."""
    for key in source.settings:
        check_key(key, source.name)
        if not key.startswith(prefixes):
            usable = ", ".join(prefix + "*" * prefix.endswith(".") for prefix in prefixes)
            raise InputError(f"{source.name}: {key} has no effect here. These do: {usable}.")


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
