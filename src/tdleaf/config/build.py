"""From what the user gave to a checked config, and from that back to TOML."""

import re
from typing import Any

import tomli_w
from pydantic import ValidationError

from tdleaf.config.effects import fitted_defaults
from tdleaf.config.schema import Config
from tdleaf.config.sources import SAVED_MARK, Settings, Source, flatten, merge
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.validation import describe, key_of

_VERSION_LINE = f"{SAVED_MARK}1\n"


def build_config(sources: list[Source], is_new: bool = True) -> Config:
    """What the sources give, over the defaults that suit it. A new run's files must be there."""
    given = merge(sources)
    if is_new:
        given |= _starting_point(given)
    try:
        planned = load_game().defaults(given)
        fitted = fitted_defaults(Config.model_validate(_nest(planned | given)))
        return Config.model_validate(_nest(planned | fitted | given))
    except ValidationError as error:
        detail = error.errors()[0]
        source = _source_of(key_of(detail).partition("[")[0], sources)
        raise InputError(f"{source or 'settings'}: {describe(detail)}") from None


def settings_of(config: Config) -> Settings:
    return flatten(config.model_dump(mode="json", exclude_none=True))


def to_toml(settings: Settings) -> str:
    """With each list on one line."""
    text = tomli_w.dumps(_nest(settings), indent=0)
    return _VERSION_LINE + re.sub(r"(?<=\[)\n|,\n(?=\])", "", text).replace(",\n", ", ")


def _nest(settings: Settings) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for key, value in settings.items():
        section, _, name = key.rpartition(".")
        (tables.setdefault(section, {}) if section else tables)[name] = value
    return tables


def _source_of(key: str, sources: list[Source]) -> str:
    """The source whose value won. A fault with no key lies between settings, so in any source."""
    if not key:
        return " with ".join(source.name for source in sources if source.settings)
    return next((source.name for source in sources[::-1] if key in source.settings), "")


def _starting_point(given: Settings) -> Settings:
    init = given.get("model.init", "random")
    if not isinstance(init, str):
        return {}
    try:
        implied = flatten({"model": load_game().starting_point(init)})
    except InputError as error:
        raise InputError(f"model.init: {error}") from None
    for key, value in implied.items():
        is_unused = key == "model.knots" and implied["model.kind"] == "linear"
        if (
            key != "model.init"
            and str(given.get(key, value)).lower() != str(value)
            and not is_unused
        ):
            raise InputError(f"{key} = {given[key]!r}, but model.init has {value!r}")
    return implied
