"""Every private name of Numba's that tdleaf uses. Check each when Numba's version cap is raised.

They change how our functions are compiled, and no one else's.
"""

import functools
import logging
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import event, ir
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import NopythonRewrites

from tdleaf.jit.cache import compile_lock

NO_C_WRAPPER = {"no_cfunc_wrapper": True}
KERNEL_OPTIONS = {"_nrt": False, "no_cpython_wrapper": True}  # no reference counts, and no wrapper
COUNTS_REFERENCES = {"_nrt": True}  # even if a kernel is its first caller

log = logging.getLogger("tdleaf")


class Dispatcher(CPUDispatcher):
    """Widens every integer argument to int64.

    Numba would compile a function again for each literal and each integer width it is called with.
    """

    def get_call_template(self, args: Any, kws: Any) -> Any:
        widened = [
            types.int64 if isinstance(a, types.Integer) else types.unliteral(a) for a in args
        ]
        return super().get_call_template(widened, kws)


class _SharedCache(FunctionCache):
    """Numba compiles whatever this does not find."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        load = functools.partial(super().load_overload, sig, target_context)
        return compile_lock().load_or_claim(load)


def cache_in(dispatcher: Dispatcher | CFunc, folder: Path) -> None:
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher._cache = _SharedCache(dispatcher.__wrapped__)
    finally:
        numba.config.CACHE_DIR = previous


def compiled_alike(model: Dispatcher, function: Any, folder: Path) -> Dispatcher:
    """With the options of `model`, and kept in `folder` if that is kept on disk too."""
    options, pipeline = dict(model.targetoptions), model._compiler.pipeline_class
    made = Dispatcher(function, targetoptions=options, pipeline_class=pipeline)
    if isinstance(model._cache, _SharedCache):
        cache_in(made, folder)
    return made


def c_function(function: Any, signature: Any, folder: Path | None) -> CFunc:
    """As `numba.cfunc` makes it, but kept in `folder`."""
    made = CFunc(function, (signature.args, signature.return_type), locals={}, options={})
    if folder:
        cache_in(made, folder)
    made.compile()
    return made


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


class KernelCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, NopythonRewrites)
        passes.finalize()
        return [passes]


class _CompileNotice(event.Listener):
    """Says once why nothing seems to happen."""

    told = False

    def on_start(self, compile_event: Any) -> None:
        if not self.told and isinstance(compile_event.data["dispatcher"], Dispatcher):
            self.told = True
            log.info("Compiling for this CPU. It takes up to a minute, and the result is kept.")

    def on_end(self, compile_event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
