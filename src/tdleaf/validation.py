"""Pydantic's complaints, as one line each that names the file and the key."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tdleaf.errors import InputError

_UNION_TAGS = {"constant", "schedule"}
_MOST_SHOWN = 5


@contextmanager
def explained(source: str | Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        lines = [f"{source}: {describe(detail)}" for detail in error.errors()[:_MOST_SHOWN]]
        raise InputError("\n".join(lines)) from None


def key_of(detail: ErrorDetails) -> str:
    parts = [part for part in detail["loc"] if part not in _UNION_TAGS]
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)[1:]


def describe(detail: ErrorDetails) -> str:
    cause = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if not detail["loc"]:
        return cause
    if detail["type"] == "missing":
        return f"{key_of(detail)} is missing"
    return f"{key_of(detail)} = {detail['input']!r:.60}: {cause}"
