"""The name of a run that the user has not named."""

from collections.abc import Iterable

from tdleaf.config.build import build_config, settings_of
from tdleaf.config.sources import BUDGET, Settings, Source
from tdleaf.tracking.setting_texts import assignments

# A legend shows only the start of a name.
_FIRST = ("game", "td", "search", "model", "optimiser")
_UNTOLD = ("tracking.", "checkpoint.")
_MOST_LENGTH = 100


def name_by_settings(settings: Settings, given: Iterable[str]) -> str:
    """What the user set to other than its default, which may follow from the budget."""
    budget = {key: settings[key] for key in BUDGET if key in settings}
    defaults = settings_of(build_config([Source("", budget | {"game": settings["game"]})]))
    usual = settings_of(build_config([]))
    defaults |= {key: usual.get(key) for key in (*BUDGET, "game")}
    keys = [key for key in given if key in settings and not key.startswith(_UNTOLD)]
    words = assignments(
        {key: settings[key] for key in sorted(keys, key=_rank) if settings[key] != defaults[key]}
    )
    shown = len(words)
    while shown > 1 and len(" ".join(words[:shown])) > _MOST_LENGTH:
        shown -= 1
    rest = f" and {len(words) - shown} more" if shown < len(words) else ""
    return " ".join(words[:shown])[:_MOST_LENGTH] + rest or "defaults"


def _rank(key: str) -> tuple[int, bool, str]:
    section = key.partition(".")[0]
    return _FIRST.index(section) if section in _FIRST else len(_FIRST), "." not in key, key
