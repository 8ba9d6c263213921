"""Settings that do nothing under others. One that the user typed is refused."""

from collections.abc import Iterable

from cluster.layers import Layer
from cluster.settings import Config
from engine.errors import InputError
from engine.settings import largest


def idle_settings(config: Config) -> dict[str, str]:
    """Each setting that cannot change this run, with what it needs in order to."""
    kind, target = config.model.kind, config.td.target
    rules = [
        (target != "n-step", "td.target = 'n-step'", ["td.n"]),
        (target != "lambda", "td.target = 'lambda'", ["td.lambda"]),
        (kind != "spline", "model.kind = 'spline'", ["model.knots"]),
        (
            kind != "net",
            "model.kind = 'net'",
            ["model.width", "model.king_buckets", "model.output_buckets"],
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
    return {key: needed for is_idle, needed, keys in rules if is_idle for key in keys}


def check_effects(layers: Iterable[Layer], configs: Iterable[Config]) -> None:
    """A sweep has many configs, and a setting need only act in one."""
    first, *others = map(idle_settings, configs)
    for source, settings, is_typed in layers:
        for key, value in settings.items():
            is_off = key == "search.nodes" and value == 0
            if is_typed and not is_off and all(key in idle for idle in (first, *others)):
                raise InputError(f"{source}: {key} has no effect here. It needs {first[key]}.")
