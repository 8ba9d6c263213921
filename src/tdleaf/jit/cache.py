"""Where machine code is kept.

Numba checks only the file of the function that it caches, so it would miss an edit to a callee in
another file. Each function's folder is therefore named by all the source that it can reach.
"""

import ast
import functools
import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from tdleaf.system.user_folders import cache_folder

CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder()).absolute()


def compile_lock() -> FileLock:
    """Held around a first call, so that one process compiles and the others load its work."""
    return FileLock(CACHE / "compile.lock")


def folder_for(*functions: Callable[..., Any]) -> Path:
    reached: set[str] = set()
    waiting = [function.__module__ for function in functions]
    while waiting:
        if (module := waiting.pop()) not in reached:
            reached.add(module)
            waiting += _own_imports(module)
    callees = [function.__qualname__ for function in functions[1:]]
    sources = [_source(module) for module in sorted(reached)]
    return CACHE / "compiled" / hashlib.sha256("".join(callees + sources).encode()).hexdigest()[:16]


@functools.cache
def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")


@functools.cache
def _own_imports(module: str) -> list[str]:
    """Those of its own package, or of ours. By now they are loaded, so no path need be guessed."""
    packages = {module.partition(".")[0], __name__.partition(".")[0]}
    return [
        name
        for name in _imported_names(module)
        if name.partition(".")[0] in packages and getattr(sys.modules.get(name), "__file__", None)
    ]


def _imported_names(module: str) -> Iterator[str]:
    """At its top level, since compiled code can use no others."""
    for node in ast.parse(_source(module)).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(relative, sys.modules[module].__package__)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
