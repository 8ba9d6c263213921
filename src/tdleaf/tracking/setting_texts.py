"""Settings as text: exact for searching, and short for names, columns and labels."""

import json
from collections.abc import Mapping
from typing import Any


def text_of(value: Any) -> str:
    """As a user would type it, so 0 and not 0.0."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        parts = (json.dumps(part) if isinstance(part, str) else text_of(part) for part in value)
        return f"[{', '.join(parts)}]"
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if is_whole else json.dumps(value, default=str)


def value_of(text: str) -> Any:
    """Undoes `text_of`, except for text that reads as a number or a list."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def readable(value: Any, with_times: bool = True) -> str:
    """A schedule becomes `0.4→0.7`, or `1→2@25%` if a point lies within the run."""
    if not _is_schedule(value):
        return text_of(value)
    return "→".join(
        text_of(level) + (f"@{100 * time:g}%" if with_times and 0 < time < 1 else "")
        for time, level in value
    )


def shortened(text: str) -> str:
    """The text of a schedule, made readable. Any other stays as it is."""
    return readable(value) if _is_schedule(value := value_of(text)) else text


def assignments(settings: Mapping[str, Any]) -> list[str]:
    return [f"{key}={readable(value)}" for key, value in settings.items()]


def _is_schedule(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_point, value))


def _is_point(point: Any) -> bool:
    is_pair = isinstance(point, list) and len(point) == 2
    return is_pair and all(isinstance(number, int | float) for number in point)
