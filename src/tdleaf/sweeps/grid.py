"""A sweep file: an ordinary config, a [sweep] table of lists, and an optional [rating] table."""

import hashlib
import itertools
import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from tdleaf.config.build import build_config
from tdleaf.config.effects import check_effects, idle_settings
from tdleaf.config.privacy import public_value
from tdleaf.config.schema import Config, Section
from tdleaf.config.sources import (
    BUDGET,
    Settings,
    Source,
    check_key,
    merge,
    read_file,
    typed_settings,
)
from tdleaf.errors import InputError
from tdleaf.validation import explained

MAX_CELLS = 1000


class RatingSettings(Section):
    nodes: int | None = Field(None, ge=1, le=10**7, title="evaluation node limit")
    """The models' nodes a move in rating games. By default it is the scale's, as in any run."""
    games: int = Field(60, ge=2, le=100_000, title="evaluation games")
    """A final model plays at least this many games for each of three rungs."""


@dataclass(frozen=True)
class Cell:
    values: Settings  # of the swept keys that have an effect in it
    config: Config
    given: list[str]

    @property
    def name(self) -> str:
        return label(self.values)

    @property
    def folder_name(self) -> str:
        """Readable, and by its hash unique, whatever text the values hold."""
        readable = re.sub(r"[^\w.=-]+", "_", self.name)[:80]
        return f"{readable}_{hashlib.sha256(self.name.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Grid:
    name: str
    settings: Settings  # as given, with a list under each swept key
    cells: list[Cell]
    compared_keys: list[str]  # the swept keys but the seed
    rating: RatingSettings

    @property
    def game(self) -> str:
        return self.cells[0].config.game


def label(values: Settings) -> str:
    return " ".join(f"{key}={text_of(value)}" for key, value in values.items())


def public_text(key: str, value: Any) -> str:
    """For MLflow and the reports. Starting models' paths stay, as their names are often alike."""
    return text_of(value if key == "model.init" else public_value(key, value))


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if is_whole else json.dumps(value, default=str)


def read_grid(name: str | Path, overrides: Settings) -> Grid:
    """Checks every cell. An override of a swept key takes that key out of the sweep."""
    source, on_file, is_typed = read_file(name)
    overrides = typed_settings(overrides, "--set")
    everything = on_file | overrides
    axes, rating = _table(everything, "sweep"), _table(everything, "rating")
    fixed = [Source(source, _plain(on_file), is_typed), Source("--set", _plain(overrides))]
    replaced = {*overrides, *(BUDGET if overrides.keys() & BUDGET else ())}
    axes = {key: values for key, values in axes.items() if key not in replaced}
    _check_axes(axes, source)
    for key in rating:
        check_key(
            f"rating.{key}", source, [f"rating.{known}" for known in RatingSettings.model_fields]
        )
    with explained(f"{source}, [rating]"):
        rating_settings = RatingSettings.model_validate(rating)

    # Seeds change slowest, so that a sweep that is stopped early has compared everything once.
    compared = [key for key in axes if key != "seed"]
    order, cells = sorted(axes, key=lambda key: key != "seed"), dict[str, Cell]()
    for choice in itertools.product(*(axes[key] for key in order)):
        values = {key: choice[order.index(key)] for key in [*compared, *axes.keys() & {"seed"}]}
        # Cells that differ only in settings with no effect would train the same model.
        idle = idle_settings(_cell(values, fixed, source).config)
        cell = _cell({key: values[key] for key in values if key not in idle}, fixed, source)
        cells.setdefault(cell.name, cell)
    if len(games := {cell.config.game for cell in cells.values()}) > 1:
        raise InputError(f"{source}: games cannot be mixed, and it has {', '.join(sorted(games))}")
    check_effects(
        [*fixed, Source(f"{source}, [sweep]", axes)], (cell.config for cell in cells.values())
    )
    settings = merge(fixed) | axes
    return Grid(Path(source).stem, settings, list(cells.values()), compared, rating_settings)


def _cell(values: Settings, fixed: list[Source], source: str) -> Cell:
    name = label({key: public_text(key, value) for key, value in values.items()})
    own = Source(f"{source}, in the cell {label(values)}", values | {"tracking.name": name[:200]})
    return Cell(values, build_config([*fixed, own]), list(merge([*fixed, own])))


def _table(settings: Settings, name: str) -> Settings:
    return {
        key.removeprefix(f"{name}."): value
        for key, value in settings.items()
        if key.startswith(f"{name}.")
    }


def _plain(settings: Settings) -> Settings:
    return {
        key: value for key, value in settings.items() if not key.startswith(("sweep.", "rating."))
    }


def _check_axes(axes: Settings, source: str) -> None:
    if not axes:
        raise InputError(
            f'{source}: it needs a [sweep] table with a list, such as "td.lambda" = [0, 0.7]'
        )
    for key, values in axes.items():
        check_key(key, f"{source}, [sweep]")
        if key.startswith("tracking.") or key == "game":
            raise InputError(f"{source}, [sweep]: {key} cannot be swept")
        if not isinstance(values, list) or not values:
            raise InputError(f"{source}, [sweep]: {key} needs a list of values")
    count = math.prod(map(len, axes.values()))
    if count > MAX_CELLS:
        raise InputError(f"{source}: its {count:,} cells are more than the limit of {MAX_CELLS:,}")
    for key, values in axes.items():
        if len({text_of(value).lower() for value in values}) < len(values):
            raise InputError(f"{source}, [sweep]: {key} lists a value twice")
