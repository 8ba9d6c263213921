"""How functions are compiled and cached, and the records that they work on."""

import contextlib
import functools
import hashlib
import inspect
import mmap
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock

from engine.compiler import Dispatcher, KernelCompiler
from engine.user_folders import cache_folder

F = TypeVar("F", bound=Callable[..., Any])
Record: TypeAlias = Any  # one element of a structured array, whose fields are attributes

CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder()).absolute()
_CACHE_LINE = 64
_PACKAGES = Path(__file__).parent.parent
_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Sums may be reordered, so that they vectorise. NaN stays NaN, so that divergence shows.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: F) -> F:
    """Compile a function that only compiled code calls.

    It may not allocate, return an array or use a negative index.
    """
    options = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(F, Dispatcher(function, targetoptions=options, pipeline_class=KernelCompiler))


def inlined(function: F) -> F:
    """A kernel that is pasted into its caller, so that it may call its caller back.

    Two kernels that call each other crash when they are loaded from the cache.
    """
    return cast(F, Dispatcher(function, targetoptions={**_OPTIONS, "inline": "always"}))


def compiled(function: F) -> F:
    """Compile a function that Python calls too, and keep its machine code on disk."""
    dispatcher = Dispatcher(function, targetoptions=dict(_OPTIONS))
    # Numba would miss an edit to a callee in another file, so the folder is named by them all.
    folder = CACHE / "compiled" / _digest(Path(inspect.getfile(function)))
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    dispatcher.enable_caching()
    numba.config.CACHE_DIR = previous
    return cast(F, dispatcher)


def compile_lock() -> FileLock:
    """Held around a first call, so that one process compiles and the others load its work."""
    return FileLock(CACHE / "compile.lock")


def record(*, padded: bool = False, **fields: Any) -> np.dtype:
    """A structured dtype. `padded` makes it a whole number of cache lines, for vector fields."""
    dtype = np.dtype(list(fields.items()), align=True)
    if padded and dtype.itemsize % _CACHE_LINE:
        return record(**fields, padding=(np.uint8, -dtype.itemsize % _CACHE_LINE))
    return dtype


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    """Pages that cost no memory until they are written, and go back to the system when dropped."""
    pages = mmap.mmap(-1, max(count * np.dtype(dtype).itemsize, 1), access=mmap.ACCESS_COPY)
    with contextlib.suppress(AttributeError, OSError):  # only Linux has huge pages to ask for
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype, count)


def new(dtype: np.dtype) -> Record:
    """One zeroed record."""
    return aligned_zeros(1, dtype).view(np.recarray)[0]


@functools.cache
def _imports(source: Path) -> list[Path]:
    modules = re.findall(r"^from ([\w.]+) import", source.read_text(encoding="utf-8"), re.MULTILINE)
    paths = [_PACKAGES / f"{module.replace('.', '/')}.py" for module in modules]
    return [path for path in paths if path.is_file()]


@functools.cache
def _digest(source: Path) -> str:
    """A hash of a module, and of all that it imports from this project."""
    imported = "".join(_digest(path) for path in _imports(source))
    return hashlib.sha256(source.read_bytes() + imported.encode()).hexdigest()[:16]
