"""The ways in which a function is compiled."""

import functools
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from tdleaf.jit.cache import folder_for
from tdleaf.jit.internals import KERNEL_OPTIONS, NO_C_WRAPPER, Dispatcher, KernelCompiler, cache_in

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    **NO_C_WRAPPER,
    # Sums may be reordered, so that they vectorise. NaN stays NaN, so that divergence shows.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}
_PARTS: dict[Callable[..., Any], list[Callable[..., Any]]] = {}  # of each specialised function


def kernel(function: F) -> F:
    """Compile a function that only compiled code calls.

    It may not allocate, return an array or use a negative index.
    """
    options = {**_OPTIONS, **KERNEL_OPTIONS, "forceinline": True}
    return cast(F, Dispatcher(function, targetoptions=options, pipeline_class=KernelCompiler))


def subroutine(function: F) -> F:
    """A kernel that is not forced into its callers, since it is seldom run, or has many."""
    options = {**_OPTIONS, **KERNEL_OPTIONS}
    return cast(F, Dispatcher(function, targetoptions=options, pipeline_class=KernelCompiler))


def inlined(function: F) -> F:
    """A kernel that is pasted into its caller, so that it may call its caller back.

    Two kernels that call each other crash when they are loaded from the cache.
    """
    return cast(F, Dispatcher(function, targetoptions={**_OPTIONS, "inline": "always"}))


def compiled(function: F) -> F:
    """Compile a function that Python calls too, and keep its machine code on disk."""
    return _cached(function, folder_for(function))


@functools.cache
def specialised(template: F, **callees: Callable[..., Any]) -> F:
    """`template`, compiled with these functions in place of its module's names for them.

    So one loop can serve any model, and costs no more than a copy written for each would.
    """
    chosen = [callees[name] for name in sorted(callees)]
    parts: list[Callable[..., Any]] = [template]
    parts += (part for callee in chosen for part in _PARTS.get(callee, [callee]))
    folder = folder_for(*parts)
    made = _cached(with_callees(template, callees, folder.name), folder)
    _PARTS[made] = parts
    return made


def with_callees(template: F, callees: dict[str, Any], tag: str) -> F:
    function = types.FunctionType(template.__code__, template.__globals__ | callees)
    function.__qualname__ += f"_{tag}"  # or the linker could take one copy for another
    return cast(F, function)


def _cached(function: F, folder: Path) -> F:
    dispatcher = Dispatcher(function, targetoptions=dict(_OPTIONS))
    cache_in(dispatcher, folder)
    return cast(F, dispatcher)
