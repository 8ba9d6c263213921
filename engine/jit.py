"""How functions are compiled and cached, and the records that they work on."""

import functools
import hashlib
import inspect
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
import platformdirs
from filelock import FileLock
from numba.core import event, ir, types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import NopythonRewrites

F = TypeVar("F", bound=Callable[..., Any])
Record: TypeAlias = Any  # one element of a structured array, whose fields are attributes

CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tdleaf")).absolute()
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

log = logging.getLogger("tdleaf")


def kernel(function: F) -> F:
    """Compile a function that only compiled code calls.

    It may not allocate, return an array or use a negative index.
    """
    options = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(F, _Dispatcher(function, targetoptions=options, pipeline_class=_KernelCompiler))


def inlined(function: F) -> F:
    """A kernel that is pasted into its caller, so that it may call its caller back.

    Two kernels that call each other crash when they are loaded from the cache.
    """
    return cast(F, _Dispatcher(function, targetoptions={**_OPTIONS, "inline": "always"}))


def compiled(function: F) -> F:
    """Compile a function that Python calls too, and keep its machine code on disk."""
    dispatcher = _Dispatcher(function, targetoptions=dict(_OPTIONS))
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
    """Zeros that start on a cache line. Pages cost no memory until they are written."""
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype)


def new(dtype: np.dtype) -> Record:
    """One zeroed record."""
    return aligned_zeros(1, dtype).view(np.recarray)[0]


class _Dispatcher(CPUDispatcher):
    """Widens every integer argument to int64.

    Numba would compile a function again for each literal and each integer width it is called with.
    """

    def get_call_template(self, args: Any, kws: Any) -> Any:
        widened = [
            types.int64 if isinstance(a, types.Integer) else types.unliteral(a) for a in args
        ]
        return super().get_call_template(widened, kws)


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):
    """Spares every array access Numba's test for a negative index."""

    _name = "unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for access, signature in list(state.calltypes.items()):
            is_access = isinstance(access, ir.SetItem) or getattr(access, "op", "") == "getitem"
            if is_access and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                if isinstance(index, types.Integer):
                    index = types.uintp
                elif isinstance(index, types.BaseTuple) and all(
                    isinstance(i, types.Integer) for i in index
                ):
                    index = types.UniTuple(types.uintp, len(index))
                del state.calltypes[access]
                state.calltypes[access] = signature.replace(args=(array, index, *value))
        return True


class _KernelCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, NopythonRewrites)
        passes.finalize()
        return [passes]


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


class _CompileNotice(event.Listener):
    """Says once why nothing seems to happen."""

    told = False

    def on_start(self, compile_event: Any) -> None:
        if not self.told and isinstance(compile_event.data["dispatcher"], _Dispatcher):
            self.told = True
            log.info("Compiling for this CPU. It takes up to a minute, and the result is kept.")

    def on_end(self, compile_event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
