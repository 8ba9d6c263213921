"""Compiled code that is written once, and compiled for each game with that game's functions in it.

Such code calls hooks. A `Binding` copies it, with a game's answers in the hooks' places, so a hook
costs no more than a direct call.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, TypeVar, cast

from tdleaf.jit.cache import digest_of_reach, folder_for
from tdleaf.jit.decorators import kernel, with_callees
from tdleaf.jit.internals import Dispatcher, compiled_alike

F = TypeVar("F", bound=Callable[..., Any])

_HOOKS: set[Any] = set()


def hook(function: F) -> F:
    """A kernel that a game may replace with a function of the same name."""
    _HOOKS.add(made := kernel(function))
    return made


class Binding:
    def __init__(self, *modules: ModuleType, answers: Any = None, salt: str = "") -> None:
        """The first module that has a hook's name answers it, unless `answers` has that name.

        Those may be a user's functions, so `salt` must stand for their source.
        """
        self._providers = answers, *modules
        sources = digest_of_reach(frozenset(module.__name__ for module in modules))
        self._tag = hashlib.sha256((sources + salt).encode()).hexdigest()[:12]
        self._copies: dict[Any, Any] = {}
        self._copying = threading.RLock()

    def __call__(self, function: F) -> F:
        with self._copying:
            if function not in self._copies:
                if answer := self._answer_to(function):
                    self._copies[function] = self(answer) if _needs_hooks(answer) else answer
                else:
                    self._copy(function)
            return cast(F, self._copies[function])

    def _answer_to(self, function: Any) -> Any:
        offers = (getattr(each, function.__name__, function) for each in self._providers)
        return function in _HOOKS and next((each for each in offers if each is not function), None)

    def _copy(self, function: Any) -> None:
        copy = with_callees(function.py_func, {}, self._tag)
        self._copies[function] = compiled_alike(function, copy, folder_for(function) / self._tag)
        # Only now, since a callee may call it back.
        copy.__globals__.update({name: self(callee) for name, callee in _callees(function)})


def _callees(function: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(function, Dispatcher):
        names = function.py_func.__globals__
        for name in function.py_func.__code__.co_names:
            if isinstance(names.get(name), Dispatcher):
                yield name, names[name]


def _needs_hooks(function: Any) -> bool:
    seen, waiting = set(), [function]
    while waiting:
        seen.add(caller := waiting.pop())
        waiting += (callee for _, callee in _callees(caller) if callee not in seen)
    return not seen.isdisjoint(_HOOKS)
