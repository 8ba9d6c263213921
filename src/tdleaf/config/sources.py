"""What the user gave: TOML files, presets and overrides, as flat, dotted keys."""

import difflib
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from tdleaf.config.code import allow_named
from tdleaf.config.schema import Config
from tdleaf.errors import InputError
from tdleaf.storage.files import read_text

Settings: TypeAlias = dict[str, Any]

PRESETS = Path(__file__).parent.parent / "configs"
BUDGET = ("games", "minutes")
SAVED_MARK = "# tdleaf config, version "  # how a run's config.toml begins


class Source(NamedTuple):
    name: str  # where these settings came from
    settings: Settings
    is_typed: bool = True  # by the user, unlike a preset's or a run's config.toml


def fields(schema: type[BaseModel] = Config, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in schema.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from fields(field.annotation, f"{prefix}{name}.")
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


def read_file(name: str | Path) -> Source:
    """A TOML file, or the preset of that name."""
    path = _file_or_preset(name)
    text = read_text(path, limit_mb=1)
    is_typed = not (path.resolve().parent == PRESETS.resolve() or text.startswith(SAVED_MARK))
    try:
        return Source(str(name), flatten(tomllib.loads(text), str(name)), is_typed)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name}: it is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{name}: it is nested too deeply") from None


def _file_or_preset(name: str | Path) -> Path:
    presets = {preset.stem: preset for preset in sorted(PRESETS.glob("*.toml"))}
    path = Path(name).expanduser()
    if not path.is_file():
        path = presets.get(str(name).lower().removesuffix(".toml"), path)
    if not path.exists():
        raise InputError(
            f"{name}: there is no such file or preset. The presets are {', '.join(presets)}."
        )
    return path


def sources_from(
    config: str | Path | None, *overrides: tuple[str, Mapping[str, Any]]
) -> list[Source]:
    """A file's settings, then each set of overrides. An override of None is no override."""
    if str(config).lower().endswith(".py"):  # a game of the user's own
        config, overrides = None, ((str(config), {"game": config}), *overrides)
    sources = [] if config is None else [read_file(config)]
    return sources + [Source(name, typed_settings(tables, name)) for name, tables in overrides]


def typed_settings(tables: Mapping[str, Any], source: str) -> Settings:
    """From the command itself, so any code that they name may run."""
    return {
        key: allow_named(key, str(value) if isinstance(value, Path) else value)
        for key, value in flatten(tables, source).items()
        if value is not None
    }


def command_sources(
    config: str | None, assignments: Iterable[str], flags: Mapping[str, Any]
) -> list[Source]:
    """A command line's, in rising order of precedence."""
    return sources_from(config, ("--set", parse_assignments(assignments)), ("the flags", flags))


def parse_assignments(assignments: Iterable[str]) -> Settings:
    """KEY=VALUE, where the value is TOML, or text without its quotes."""
    settings: Settings = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}: write KEY=VALUE, such as td.lambda=0.5")
        key, value = key.lower(), _toml_or_text(text)
        wants_text = key in KEYS and KEYS[key].annotation is str
        settings[key] = text if wants_text and not isinstance(value, str) else value
    return settings


def _toml_or_text(text: str) -> Any:
    toml = text.lower() if text in ("True", "False") else text
    try:
        return tomllib.loads(f"value = {toml}")["value"]
    except (ValueError, RecursionError):
        return text


def check_key(key: str, source: str, known: Iterable[str] = KEYS) -> None:
    if key in known:
        return
    if key.startswith("sweep."):
        raise InputError(f"{source}: it has a [sweep] table. Run it with: tdleaf sweep {source}")
    misspelt = difflib.get_close_matches(key, known, 1, cutoff=0.8)
    misplaced = [name for name in known if name.endswith(f".{key.rpartition('.')[2]}")]
    guesses = misspelt or misplaced or difflib.get_close_matches(key, known, 1)
    advice = f" Did you mean {guesses[0]}?" if guesses else ""
    raise InputError(f"{source}: {key[:80]} is not a setting.{advice}")


def merge(sources: Iterable[Source]) -> Settings:
    """Later sources win, and either kind of budget replaces both."""
    given: Settings = {}
    is_depth_typed = False
    for source, settings, is_typed in sources:
        for key in settings:
            check_key(key, source)
        if settings.keys() & BUDGET:
            given = {key: value for key, value in given.items() if key not in BUDGET}
        nodes = given.get("search.nodes", 0)
        if not is_depth_typed and settings.get("search.nodes", nodes) != nodes:
            given.pop("search.depth", None)  # it was chosen for another node limit
        is_depth_typed |= is_typed and "search.depth" in settings
        given |= settings
    return given
