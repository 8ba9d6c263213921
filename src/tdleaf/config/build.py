"""From what the user gave to a checked config, and from that back to TOML."""

import os
import pkgutil
import re
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from tdleaf.config.budgets import games_in_time, with_budget
from tdleaf.config.code import with_pinned_code
from tdleaf.config.effects import fitted_defaults
from tdleaf.config.forecast import LAPTOP, START, Machine, Position
from tdleaf.config.schema import Config
from tdleaf.config.sources import BUDGET, SAVED_MARK, Settings, Source, flatten, merge
from tdleaf.errors import InputError
from tdleaf.games.interface import game_name, load_game
from tdleaf.models.lookup import read_model, shipped_name
from tdleaf.models.origin import experience
from tdleaf.models.uris import is_mlflow_uri
from tdleaf.validation import describe, key_of

DEFAULT_MINUTES = 2
_VERSION_LINE = f"{SAVED_MARK}1\n"


def build_config(
    sources: list[Source], is_new: bool = True, machine: Machine = LAPTOP, start: Position = START
) -> Config:
    """What the sources give, over the defaults that suit it. A new run's files must be there.

    With a budget of minutes, the defaults are planned for that machine, from `start` on.
    """
    given = with_pinned_code(merge(sources))
    if "game" in given:
        given["game"] = game_name(given["game"])
    if isinstance(book := given.get("play.book"), str) and book:
        given["play.book"] = os.path.abspath(os.path.expanduser(book))  # noqa: PTH100, PTH111
    if is_new:
        given = _with_starting_point(given)
    try:
        return _planned(given, machine, start)
    except ValidationError as error:
        detail = error.errors()[0]
        source = _source_of(key_of(detail).partition("[")[0], sources)
        raise InputError(f"{source or 'settings'}: {describe(detail)}") from None


def _planned(given: Settings, machine: Machine, start: Position) -> Config:
    """Plans are made for a number of games. For minutes, it is as many as those would buy."""
    game = load_game(given.get("game", "chess"))
    usual = game.defaults(given) | ({} if given.keys() & BUDGET else {"minutes": DEFAULT_MINUTES})
    draft = _checked(usual, given)
    game.check_settings(draft)
    if draft.games:
        return _checked(usual | game.plan(draft, given.keys(), draft.games, None), given)
    assert draft.minutes

    def plan_for(games: int) -> Settings:
        return usual | game.plan(draft, given.keys(), games, machine)

    def config_for(games: int) -> Config:
        return _checked(plan_for(games), given | {"games": games, "minutes": None})

    games = games_in_time(config_for, draft.minutes, machine, start)
    timed = with_budget(plan_for(games), config_for(games), machine, start, draft.minutes)
    return _checked(timed, given)


def _checked(planned: Settings, given: Settings) -> Config:
    config = Config.model_validate(_nest(planned | given))
    fitted = fitted_defaults(config)
    return Config.model_validate(_nest(planned | fitted | given)) if fitted else config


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


def _with_starting_point(given: Settings) -> Settings:
    init = given.get("model.init", "random")
    if not isinstance(init, str):
        return given
    try:
        implied = _implied_by(init)
    except InputError as error:
        raise InputError(f"model.init: {error}") from None
    own = {key: given[key] for key in given.keys() & {"model.experience"}}
    for key, value in (implied | own).items():
        is_unused = key == "model.knots" and implied["model.kind"] == "linear"
        if (
            key != "model.init"
            and str(given.get(key, value)).lower() != str(value).lower()
            and not is_unused
        ):
            raise InputError(f"{key} = {given[key]!r}, but model.init has {value!r}")
    return given | implied | own


def _implied_by(init: str) -> Settings:
    """The settings that a starting model brings with it."""
    if init.lower() in ("random", "material"):
        return {"model.init": init.lower()}
    if is_mlflow_uri(init):  # by name, since tracking lies above the settings
        model = pkgutil.resolve_name("tdleaf.tracking.download:starting_model")(init)
    else:
        model, init = (
            read_model(init),
            shipped_name(init) or str(Path(init).expanduser().absolute()),
        )
    own = model.architecture.settings | {"experience": experience(model.origin), "init": init}
    return flatten({"game": model.game, "model": own})
