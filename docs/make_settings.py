"""Writes docs/settings.md from the schema. A test checks that the two agree."""

import json
from pathlib import Path
from typing import Any

from tdleaf.config.build import build_config, settings_of
from tdleaf.config.schema import Config
from tdleaf.config.sources import KEYS, Source
from tdleaf.sweeps.grid import RatingSettings

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# Settings

<!-- Written by docs/make_settings.py. Edit the schema, then run `make format`. -->

Settings come from a TOML file or a preset, then `--set KEY=VALUE`, then flags; the last one wins.
A run's `config.toml` holds all of its settings, and can be given to `tdleaf train` again.

```toml
minutes = 10
td.lambda = 0.5
search.depth = [[0, 1], [0.5, 3]]
```

A setting marked *schedule* is a constant or a list of `[progress, value]` points. Progress runs
from 0 to 1 over the budget. A whole number holds until the next point, and a rate or λ goes there
in a straight line. A constant holds for the whole run.

The defaults below are those of `tdleaf train` with no arguments on two cores. Those marked † are
[planned](planning.md) from the budget, the starting model and the kind of run. `tdleaf plan` shows
them for any run.

A setting that you type and that could not take effect, such as `td.n` without
`td.target = "n-step"`, is refused with the setting that it needs.

"""
HEADINGS = "| Key | Usual term | Default | Values | Meaning |\n|---|---|---|---|---|\n"
# Runs that between them bring out every planned default.
VARIED: list[dict[str, Any]] = [
    {"minutes": 600},
    {"minutes": 0.1},
    {"model.kind": "linear"},
    {"model.init": "shipped"},
    {"td.view": "backward", "model.kind": "linear"},
    {"sparring.opponents": ["uci:engine"]},
]


def values_of(schema: dict[str, Any]) -> str:
    options = schema.get("oneOf") or schema.get("anyOf") or [schema]
    first, note = options[0], ", *schedule*" * ("oneOf" in schema)
    if "enum" in first:
        return ", ".join(f"`{choice}`" for choice in first["enum"])
    signs = {
        "minimum": "≥",
        "exclusiveMinimum": ">",
        "maximum": "≤",
        "exclusiveMaximum": "<",
        "multipleOf": "a multiple of",
    }
    bounds = [f"{sign} {first[name]:,}" for name, sign in signs.items() if name in first]
    unbounded = {"string": "text", "array": "a list", "boolean": "true, false"}
    return (", ".join(bounds) or unbounded[first["type"]]) + note


def row(key: str, default: Any, schema: dict[str, Any], is_planned: bool = False) -> str:
    shown = "" if default is None else f"`{json.dumps(default)}`"
    default = shown + " †" * is_planned
    cells = f"`{key}`", schema["title"], default, values_of(schema), schema["description"]
    return f"| {' | '.join(cells)} |\n"


def page() -> str:
    schema, defaults = Config.model_json_schema(), settings_of(build_config([]))
    text = INTRODUCTION + HEADINGS
    others = [(given, settings_of(build_config([Source("docs", given)]))) for given in VARIED]
    planned = {
        key
        for given, settings in others
        for key in defaults.keys() - given.keys()
        if settings[key] != defaults[key]
    }
    for key in KEYS:
        section, _, name = key.rpartition(".")
        table = schema
        if section:
            table = schema["$defs"][schema["properties"][section]["$ref"].split("/")[-1]]
        text += row(key, defaults.get(key), table["properties"][name], key in planned)
    text += f"\nA [sweep file](experiments.md) also takes:\n\n{HEADINGS}"
    for name, field in RatingSettings.model_json_schema()["properties"].items():
        text += row(f"rating.{name}", field["default"], field)
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
