"""One piece of a user's code, as it was when the user named it."""

import functools
import hashlib
import inspect
import sys
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tdleaf.errors import InputError, PluginError
from tdleaf.storage.files import read_text

DIGEST_LENGTH = 12
GIVEN_IN_PYTHON = "python"  # in place of a file's name


@dataclass(frozen=True, eq=False)
class _Given:
    """Equal to no other, since what a function reads may change between two runs."""

    function: Callable[..., Any]


@dataclass(frozen=True)
class Plugin:
    """It holds the source itself, so that it can be sent to a node that lacks the file."""

    name: str
    source: str
    path: str  # for messages
    given: _Given | None = None  # in place of a file

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Nothing is run yet."""
        return cls(path.name, read_text(path, limit_mb=1), str(path))

    @classmethod
    def from_function(cls, function: Callable[..., Any]) -> Self:
        """It may have no source, so its byte code and the numbers that it is bound to stand in."""
        inner = inspect.unwrap(getattr(function, "func", function))
        inner = inner if inspect.isroutine(inner) else type(inner).__call__
        if not hasattr(inner, "__code__"):  # it is not written in Python
            return cls(GIVEN_IN_PYTHON, repr(function), repr(function)[:60], _Given(function))
        outer = inspect.getclosurevars(inner)
        bound = {**outer.globals, **outer.nonlocals, **getattr(function, "keywords", {})}
        numbers = sorted(item for item in bound.items() if isinstance(item[1], int | float))
        stand_in = repr((_contents(inner.__code__), inner.__defaults__, numbers))
        return cls(GIVEN_IN_PYTHON, stand_in, inner.__code__.co_filename, _Given(function))

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()[:DIGEST_LENGTH]

    @property
    def module(self) -> types.ModuleType:
        """This runs the file, once."""
        return _module_of(self)

    def has(self, name: str) -> bool:
        return hasattr(self.module, name)

    def function(self, name: str) -> Callable[..., Any]:
        found = self.given.function if self.given else getattr(_module_of(self), name, None)
        if not callable(found):
            raise PluginError(f"{self.path}: it defines no function {name}")
        return found

    def fault(self, cause: str, line: int | None = None) -> PluginError:
        return PluginError(f"{self.path}{f', line {line}' if line else ''}: {cause}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Around a call of its code, so that an error names its file and line."""
        try:
            yield
        except PluginError:
            raise
        except SyntaxError as error:
            raise self.fault(error.msg, error.lineno) from error
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == self.path]
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            cause = f"{kind}{error}".removesuffix(": ")
            raise self.fault(cause[:500], lines[-1] if lines else None) from error


@functools.cache
def _module_of(plugin: Plugin) -> types.ModuleType:
    module = types.ModuleType(f"tdleaf_plugin_{plugin.digest}")
    module.__file__, sys.modules[module.__name__] = plugin.path, module
    with plugin.blamed():
        exec(compile(plugin.source, plugin.path, "exec"), module.__dict__)
    return module


def _contents(code: Any) -> Any:
    if not isinstance(code, types.CodeType):
        return code
    return code.co_code, code.co_names, [_contents(constant) for constant in code.co_consts]
