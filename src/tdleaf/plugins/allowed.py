"""The code that the user has named to this process. No other is ever run.

A config, a model or a checkpoint can only refer to code, as `FILE.py:FUNCTION#DIGEST`.
"""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

from tdleaf.errors import InputError
from tdleaf.plugins.plugin import DIGEST_LENGTH, GIVEN_IN_PYTHON, Plugin

_REFERENCE = re.compile(
    rf"(.*\.(?i:py)|{GIVEN_IN_PYTHON})(?::(\w+))?(?:#([0-9a-f]{{{DIGEST_LENGTH}}}))?"
)
# Any other program could be made to run a stranger's code, as `make` or `python FILE` would.
_KNOWN_ENGINE = re.compile(r"(?i:uci:)(stockfish|glaurung|ethereal-chess|toga2|/usr/games/[\w-]+)")

_plugins: dict[str, Plugin] = {}  # by digest, the latest last
_programs: set[str] = set()


class Reference(NamedTuple):
    file: str
    function: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: object) -> Self | None:
        parts = _REFERENCE.fullmatch(text) if isinstance(text, str) else None
        return cls(*parts.groups("")) if parts else None

    def __str__(self) -> str:
        function, digest = self.function and f":{self.function}", self.digest and f"#{self.digest}"
        return f"{self.file}{function}{digest}"


def allow(code: str | os.PathLike[str]) -> None:
    """Let this Python file, or this `uci:COMMAND`, run when a config, a run or a model needs it."""
    name = os.fspath(code)
    if name.lower().startswith("uci:"):
        _programs.add(name)
    elif name.lower().endswith(".py"):
        admit(Plugin.from_file(Path(name).expanduser()))
    else:
        raise InputError(f"{name}: only FILE.py or uci:COMMAND can be allowed")


def allow_function(function: Callable[..., Any]) -> Reference:
    plugin = admit(Plugin.from_function(function))
    name = re.sub(r"\W", "", getattr(function, "__name__", "function"))
    return Reference(plugin.name, name, plugin.digest)


def admit(plugin: Plugin) -> Plugin:
    _plugins.pop(plugin.digest, None)
    _plugins[plugin.digest] = plugin
    return plugin


def is_allowed(reference: Reference) -> bool:
    return reference.digest in _plugins


def find(reference: Reference) -> Plugin:
    """With no digest, it is the latest that was named from that path, or else under that name."""
    if is_allowed(reference):
        return _plugins[reference.digest]
    if reference.file == GIVEN_IN_PYTHON:
        raise InputError(f"the function {reference.function} was given in Python. Give it again.")
    path = Path(os.path.expanduser(reference.file))  # noqa: PTH111
    namesakes = [plugin for plugin in _plugins.values() if plugin.name == path.name]
    if not namesakes:
        raise _refusal(reference.file)
    if reference.digest:
        raise InputError(
            f"{namesakes[-1].path} is not the {path.name} that was used before, or it has been "
            f"edited. The run's folder has a copy of that one, in plugins/{reference.digest}."
        )
    same_path = [each for each in namesakes if Path(each.path).absolute() == path.absolute()]
    return (same_path or namesakes)[-1]


def pinned(reference: Reference) -> Reference:
    """Without its path and with its digest, so that it means one version on any machine."""
    if reference.digest:
        return reference
    plugin = find(reference)
    return Reference(plugin.name, reference.function, plugin.digest)


def is_known_engine(player: str) -> bool:
    return bool(_KNOWN_ENGINE.fullmatch(player))


def check_program(player: str) -> None:
    if player not in _programs and not is_known_engine(player):
        raise _refusal(player)


def _refusal(code: str) -> InputError:
    shown = shlex.quote(code) if code.isprintable() else repr(code)
    return InputError(
        f"{shown} is code, which runs only if you name it. If you trust it, add --allow {shown}, "
        "or call tdleaf.allow in Python."
    )
