"""Where machine code is kept.

Numba checks only the file of the function that it caches, so it would miss an edit to a callee in
another file. Each function's folder is therefore named by all the source that it can reach.
"""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from tdleaf.system.user_folders import cache_folder

T = TypeVar("T")

CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder()).absolute()
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class _CompileLock:
    """One for all threads, since a thread that waited for another would hold Numba's own lock."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, FileLock(path, thread_local=False)
        self._blocks, self._changing = 0, threading.Lock()

    def __enter__(self) -> None:
        with self._changing:
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._changing:
            self._blocks -= 1
            if not self._blocks:
                self._file.release(force=True)

    def load_or_claim(self, load: Callable[[], T | None]) -> T | None:
        """What `load` finds, once any other process has compiled it. None leaves that to us."""
        while (found := load()) is None:
            if self._claim():
                return load()  # it may have been saved just before
            with FileLock(self._path):
                pass  # only to wait, so that all who waited can load side by side
        return found

    def _claim(self) -> bool:
        with self._changing:
            try:
                if self._blocks:
                    self._file.acquire(blocking=False)
            except Timeout:
                return False
        return True


_COMPILE_LOCK = _CompileLock(CACHE / "compile.lock")


def compile_lock() -> _CompileLock:
    """Around a first call, so that one process compiles and the others load its work.

    Loading takes no lock. The first function that is missing takes it, until the block ends.
    """
    return _COMPILE_LOCK


def folder_for(*functions: Callable[..., Any]) -> Path:
    modules = frozenset(function.__module__ for function in functions)
    callees = [f"{function.__module__}.{function.__qualname__}" for function in functions[1:]]
    digest = hashlib.sha256("".join([*callees, digest_of_reach(modules)]).encode())
    return CACHE / "compiled" / digest.hexdigest()[:16]


@functools.cache
def digest_of_reach(modules: frozenset[str]) -> str:
    reached, waiting = set[str](), [*modules]
    while waiting:
        if (module := waiting.pop()) not in reached:
            reached.add(module)
            waiting += (name for name in _imports(module) if _is_followed(name, module))
    return hashlib.sha256("".join(map(_source, sorted(reached))).encode()).hexdigest()


@functools.cache
def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")


def _is_followed(name: str, importer: str) -> bool:
    """All but other libraries. By now the module is loaded, so no path need be guessed."""
    file, package = getattr(sys.modules.get(name), "__file__", None) or "", _package(name)
    if not file.endswith(".py"):
        return False
    if package in (_package(importer), _package(__name__)):
        return True
    return package not in sys.stdlib_module_names and _LIBRARY_FOLDERS.isdisjoint(Path(file).parts)


def _package(module: str) -> str:
    return module.partition(".")[0]


@functools.cache
def _imports(module: str) -> list[str]:
    """Every name that it imports and that may be a module."""
    names: list[str] = []
    for node in _global_statements(ast.parse(_source(module))):
        if isinstance(node, ast.Import):
            for alias in node.names:  # `import a.b` gives access to `a` too
                parts = [alias.name] if alias.asname else alias.name.split(".")
                names += itertools.accumulate(parts, "{}.{}".format)
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            with contextlib.suppress(ImportError):  # a script may try one that only a package can
                base = importlib.util.resolve_name(relative, sys.modules[module].__package__)
                names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names


def _global_statements(block: ast.AST) -> Iterator[ast.AST]:
    """Also those under `if` and `try`. Compiled code can use no import of a function or class."""
    for node in ast.iter_child_nodes(block):
        # What only a type checker imports may or may not be loaded, and would change the digest.
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            continue
        if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.expr):
            yield node
            yield from _global_statements(node)
