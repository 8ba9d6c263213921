"""The options that the engine offers."""

from dataclasses import dataclass, field, fields
from typing import Any

from tdleaf.errors import InputError
from tdleaf.search.searcher import DEFAULT_HASH_MB
from tdleaf.search.time_management import DEFAULT_OVERHEAD

EMPTY = "<empty>"


def _option(name: str, default: Any, least: int = 0, most: int = 0) -> Any:
    return field(default=default, metadata={"name": name, "least": least, "most": most})


@dataclass
class Options:
    model: str = _option("Model", "")
    hash_mb: int = _option("Hash", DEFAULT_HASH_MB, 1, 4096)
    threads: int = _option("Threads", 1, 1, 256)
    lines: int = _option("MultiPV", 1, 1, 256)
    overhead_ms: int = _option("Move Overhead", round(1000 * DEFAULT_OVERHEAD), 0, 5000)
    ponder: bool = _option("Ponder", False)
    shows_wdl: bool = _option("UCI_ShowWDL", False)
    syzygy_path: str = _option("SyzygyPath", "")


def declarations() -> list[str]:
    lines = []
    for option in fields(Options):
        default = option.default
        kind = {
            bool: f"check default {str(default).lower()}",
            str: f"string default {EMPTY}",
            int: "spin default {0} min {least} max {most}".format(default, **option.metadata),
        }[type(default)]
        lines.append(f"{option.metadata['name']} type {kind}")
    return [*lines, "Clear Hash type button"]


def parsed_option(name: str, text: str) -> dict[str, Any]:
    """As a change to `Options`. `name` is in lower case."""
    option = next((each for each in fields(Options) if each.metadata["name"].lower() == name), None)
    if option is None:
        raise InputError(f"there is no option {name[:40]!r}")
    if isinstance(option.default, str):
        return {option.name: "" if text == EMPTY else text.strip('"')}
    if isinstance(option.default, bool):
        if text.lower() not in ("true", "false"):
            raise InputError(f"{name} takes true or false, not {text[:40]!r}")
        return {option.name: text.lower() == "true"}
    try:
        return {option.name: max(option.metadata["least"], min(int(text), option.metadata["most"]))}
    except ValueError:
        raise InputError(f"{name} takes a whole number, not {text[:40]!r}") from None
