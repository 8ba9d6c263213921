"""From what the user gave to a checked config, and from that back to TOML."""

import re
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from arena.contestants import engine_command
from cluster.layers import SAVED_MARK, Layer, Settings, flatten, merge
from cluster.recipe import fitted_defaults, planned_defaults
from cluster.settings import Config
from engine.errors import InputError
from engine.model_file import SHIPPED, model_path, read_model
from engine.validation import describe, key_of

_VERSION_LINE = f"{SAVED_MARK}1\n"


def build_config(layers: list[Layer], is_new: bool = True) -> Config:
    """What the layers give, over the defaults that suit it. A new run's files must be there."""
    given = merge(layers)
    if is_new:
        given |= _shape_of_initial_model(given)
    try:
        planned = planned_defaults(given)
        fitted = fitted_defaults(Config.model_validate(_nest(planned | given)))
        return Config.model_validate(_nest(planned | fitted | given))
    except ValidationError as error:
        detail = error.errors()[0]
        source = _source_of(key_of(detail).partition("[")[0], layers)
        raise InputError(f"{source or 'settings'}: {describe(detail)}") from None


def check_opponents(config: Config) -> None:
    for opponent in config.sparring.opponents:
        try:
            engine_command(opponent)
        except InputError as error:
            raise InputError(f"sparring.opponents: {error}") from None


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


def _source_of(key: str, layers: list[Layer]) -> str:
    """The layer whose value won. A fault with no key lies between settings, so in any layer."""
    if not key:
        return " with ".join(layer.source for layer in layers if layer.settings)
    return next((layer.source for layer in layers[::-1] if key in layer.settings), "")


def _shape_of_initial_model(given: Settings) -> Settings:
    init = given.get("model.init", "random")
    if not isinstance(init, str):
        return {}
    if init.lower() in ("random", "material"):
        return {"model.init": init.lower()}
    try:
        shape = read_model(init).shape
    except InputError as error:
        raise InputError(f"model.init: {error}") from None
    taken = shape.model_dump() if shape.is_net else {"kind": shape.kind, "knots": shape.width}
    settings = flatten({"model": taken})
    for key, value in settings.items():
        is_unused = key == "model.knots" and shape.kind == "linear"
        if str(given.get(key, value)).lower() != str(value) and not is_unused:
            raise InputError(f"{key} = {given[key]!r}, but model.init is a {shape}")
    is_shipped = model_path(init) == SHIPPED
    return settings | {
        "model.init": "shipped" if is_shipped else str(Path(init).expanduser().absolute())
    }
