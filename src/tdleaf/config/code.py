"""The settings that name code: a rule, an evaluator and sparring partners."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tdleaf.config.schema import Config
from tdleaf.errors import InputError
from tdleaf.plugins.allowed import (
    Reference,
    allow,
    allow_function,
    check_program,
    find,
    is_allowed,
    is_known_engine,
    pinned,
)
from tdleaf.plugins.plugin import Plugin

CODE_KEYS = ("td.target", "model.evaluator", "game")
TARGET_ARGUMENTS = ("rewards", "values", "next_values", "lam", "gamma", "n")
_BUILT_IN_ARGUMENTS = {
    "lambda": ("rewards", "next_values", "lam", "gamma"),
    "n-step": ("rewards", "next_values", "n", "gamma"),
}


def allow_named(key: str, value: Any) -> Any:
    """For a setting that is in the command itself, and not in a file. A function becomes text."""
    setting = key.removeprefix("sweep.")
    if setting not in (*CODE_KEYS, "sparring.opponents"):
        return value
    if isinstance(value, list):
        return [allow_named(key, part) for part in value]
    if setting == "td.target" and callable(value):
        return str(allow_function(value))
    with _under(key):
        reference = Reference.parse(value)
        if setting in CODE_KEYS and reference and not reference.digest:
            allow(reference.file)
        elif str(value).lower().startswith("uci:"):
            allow(value)
    return value


def with_pinned_code(given: dict[str, Any]) -> dict[str, Any]:
    found = {}
    for key in CODE_KEYS:
        if reference := Reference.parse(given.get(key)):
            with _under(key):
                found[key] = str(pinned(reference))
    return given | found


def check_code(config: Config) -> list[Plugin]:
    """Refuses a run that needs code that the user has not named. Returns its plug-ins."""
    with _under("sparring.opponents"):
        for opponent in config.sparring.opponents:
            check_program(opponent)
    plugins = []
    texts = config.td.target, config.model.evaluator, config.game
    for key, text in zip(CODE_KEYS, texts, strict=True):
        if reference := Reference.parse(text):
            with _under(key):
                plugins.append(find(reference))
    target_arguments(config.td.target)
    return plugins


def names_to_allow(config: Config, only_to_play: bool) -> list[str]:
    texts = [config.game, config.model.evaluator] + ([] if only_to_play else [config.td.target])
    files = [find(each).path for each in map(Reference.parse, texts) if each and is_allowed(each)]
    programs = [] if only_to_play else config.sparring.opponents
    return [*dict.fromkeys(files), *(name for name in programs if not is_known_engine(name))]


def target_arguments(target: str) -> tuple[str, ...]:
    """Those of `TARGET_ARGUMENTS` that its function takes; all, if that may not be looked at."""
    if not (reference := Reference.parse(target)):
        return _BUILT_IN_ARGUMENTS[target]
    if not is_allowed(reference):
        return TARGET_ARGUMENTS
    plugin = find(reference)
    function = plugin.function(reference.function)
    with plugin.blamed():
        parameters = inspect.signature(function).parameters
    for name, parameter in parameters.items():
        if name not in TARGET_ARGUMENTS and parameter.default is parameter.empty:
            choices = ", ".join(TARGET_ARGUMENTS)
            raise plugin.fault(f"{reference.function} takes {parameter}, but may take {choices}")
    own = getattr(function, "keywords", {})  # of a `functools.partial`
    return tuple(name for name in parameters if name in TARGET_ARGUMENTS and name not in own)


@contextmanager
def _under(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
