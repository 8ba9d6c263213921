"""From TOML files and overrides to a checked config. Settings travel as flat, dotted keys."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import tomli_w
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from arena.contestants import engine_command
from cluster.recipe import planned_defaults
from cluster.settings import Config
from engine.errors import InputError
from engine.files import read_text
from engine.model_file import read_model
from engine.validation import describe, key_of

Settings: TypeAlias = dict[str, Any]
Layer: TypeAlias = tuple[str, Settings]  # where some settings came from, and the settings

PRESETS = Path(__file__).parent.parent / "configs"
BUDGET = ("games", "minutes")
_VERSION_LINE = "# tdleaf config, version 1\n"


def fields(schema: type[BaseModel] = Config, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in schema.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from fields(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + (field.alias or name), field


KEYS = dict(fields())


def flatten(tables: Mapping[str, Any], source: str = "settings", prefix: str = "") -> Settings:
    flat: Settings = {}
    for name, value in tables.items():
        key = prefix + name.strip().lower()
        entries = flatten(value, source, f"{key}.") if isinstance(value, Mapping) else {key: value}
        if twice := flat.keys() & entries.keys():
            raise InputError(f"{source}: {min(twice)} is given twice")
        flat |= entries
    return flat


def nest(settings: Settings) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for key, value in settings.items():
        section, _, name = key.rpartition(".")
        (tables.setdefault(section, {}) if section else tables)[name] = value
    return tables


def settings_of(config: Config) -> Settings:
    return flatten(config.model_dump(mode="json", exclude_none=True))


def to_toml(config: Config) -> str:
    text = tomli_w.dumps(nest(settings_of(config)), indent=0)
    return _VERSION_LINE + re.sub(
        r",\n\]|(?<=\[)\n|,\n", lambda m: {",\n]": "]", "\n": ""}.get(m[0], ", "), text
    )


def read_file(name: str | Path) -> Layer:
    """A TOML file, or the preset of that name."""
    path, presets = (
        Path(name).expanduser(),
        sorted(preset.stem for preset in PRESETS.glob("*.toml")),
    )
    if not path.is_file() and (preset := str(name).lower().removesuffix(".toml")) in presets:
        path = PRESETS / f"{preset}.toml"
    if not path.exists():
        raise InputError(
            f"{name}: there is no such file or preset. The presets are {', '.join(presets)}."
        )
    try:
        return str(name), flatten(tomllib.loads(read_text(path, limit_mb=1)), str(name))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name}: it is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{name}: it is nested too deeply") from None


def layers_from(
    config: str | Path | None, *overrides: tuple[str, Mapping[str, Any]]
) -> list[Layer]:
    """A file's settings, then each set of overrides. An override of None is no override."""
    layers = [] if config is None else [read_file(config)]
    for source, settings in overrides:
        flat = flatten(settings, source).items()
        layers.append(
            (
                source,
                {
                    key: str(value) if isinstance(value, Path) else value
                    for key, value in flat
                    if value is not None
                },
            )
        )
    return layers


def parse_assignments(assignments: Iterable[str]) -> Settings:
    """KEY=VALUE, where the value is TOML, or text without its quotes."""
    settings: Settings = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}: write KEY=VALUE, such as td.lambda=0.5")
        key = key.lower()
        try:
            value = tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")[
                "value"
            ]
        except (ValueError, RecursionError):
            value = text
        wants_text = key in KEYS and KEYS[key].annotation is str
        settings[key] = text if wants_text and not isinstance(value, str) else value
    return settings


def check_key(key: str, source: str, known: Iterable[str] = KEYS) -> None:
    if key in known:
        return
    if key.startswith("sweep."):
        raise InputError(f"{source}: it has a [sweep] table. Run it with: tdleaf sweep {source}")
    near = [name for name in known if name.endswith(f".{key.rpartition('.')[2]}")]
    near = (
        difflib.get_close_matches(key, known, 1, 0.8)
        or near
        or difflib.get_close_matches(key, known, 1)
    )
    raise InputError(
        f"{source}: {key[:80]} is not a setting." + (f" Did you mean {near[0]}?" if near else "")
    )


def merge(layers: Iterable[Layer]) -> Settings:
    """Later layers win, and either kind of budget replaces both."""
    given: Settings = {}
    for source, settings in layers:
        for key in settings:
            check_key(key, source)
        if settings.keys() & BUDGET:
            given = {key: value for key, value in given.items() if key not in BUDGET}
        given |= settings
    return given


def build_config(layers: list[Layer], is_new: bool = True) -> Config:
    """What the layers give, over the defaults that suit it. A new run's files must be there."""
    given = merge(layers)
    if is_new:
        given |= _shape_of_initial_model(given)
    try:
        config = Config.model_validate(nest(planned_defaults(given) | given))
    except ValidationError as error:
        detail = error.errors()[0]
        key = key_of(detail).partition("[")[0]
        sources = [
            source for source, settings in layers if key in settings or (settings and not key)
        ]
        blamed = sources[-1:] if key else sources
        raise InputError(f"{' with '.join(blamed) or 'settings'}: {describe(detail)}") from None
    return config


def check_opponents(config: Config) -> None:
    for opponent in config.sparring.opponents:
        try:
            engine_command(opponent)
        except InputError as error:
            raise InputError(f"sparring.opponents: {error}") from None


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
        if str(given.get(key, value)).lower() != str(value) and (key, shape.kind) != (
            "model.knots",
            "linear",
        ):
            raise InputError(f"{key} = {given[key]!r}, but model.init is a {shape}")
    return settings | {"model.init": str(Path(init).expanduser().absolute())}
