"""Calling a function that is chosen at run time, such as a user's, from code that is compiled.

The call goes through an address, so the search and the learner are never compiled again for it. The
function returns a float. If that is not finite, or there is no machine code, Python is asked in its
place, and can raise an error that says what went wrong.
"""

import inspect
import itertools
import math
import re
from collections.abc import Callable
from pathlib import Path
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba import objmode, types
from numba.extending import intrinsic, is_jitted, overload

from tdleaf.jit.decorators import kernel
from tdleaf.jit.internals import COUNTS_REFERENCES, c_function

_functions: list[tuple[Callable[..., float], Any]] = []  # with the machine code, to keep it alive


class Pointer(NamedTuple):
    address: int  # of the machine code, or 0
    number: int  # of the Python function


def new_pointer(plain: Callable[..., float], machine_code: Any = None) -> Pointer:
    _functions.append(entry := (plain, machine_code))
    number = next(index for index, each in enumerate(_functions) if each is entry)
    return Pointer(machine_code.address if machine_code else 0, number)


def machine_code_of(function: Any, arguments: Any, folder: Path | None = None) -> Any:
    """`arguments` are Numba's types. It must catch its own exceptions."""
    return c_function(function, types.float64(*arguments), folder)


def checked(function: Any, made: dict[Any, Any] | None = None) -> Any:
    """A copy of a user's function that compiles with bounds checks, and with their helpers."""
    plain, made = getattr(function, "py_func", function), {} if made is None else made
    if not inspect.isfunction(plain):
        raise TypeError("it is not a plain function")

    def own(value: Any) -> Any:
        is_function = inspect.isfunction(value) or is_jitted(value)
        return (
            checked(value, made) if is_function and value.__module__ == plain.__module__ else value
        )

    if plain not in made:
        names, closure = dict(plain.__globals__), plain.__closure__ or ()
        cells = tuple(CellType() for _ in closure)
        code, defaults = _without_keyword_only(plain)
        copy = FunctionType(code, names, plain.__name__, defaults, cells)
        made[plain] = numba.njit(copy, boundscheck=True, error_model="numpy")
        names |= {name: own(value) for name, value in names.items()}
        for cell, original in zip(cells, closure, strict=True):
            cell.cell_contents = own(original.cell_contents)
    return made[plain]


def _without_keyword_only(function: FunctionType) -> tuple[CodeType, tuple[Any, ...]]:
    """Numba fails on a keyword-only parameter that has no default."""
    code, parameters = function.__code__, inspect.signature(function).parameters.values()
    defaults = (parameter.default for parameter in [*parameters][::-1])
    last = tuple(itertools.takewhile(lambda value: value is not inspect.Parameter.empty, defaults))
    count = code.co_argcount + code.co_kwonlyargcount
    return code.replace(co_argcount=count, co_kwonlyargcount=0), last[::-1]


def why_not_compiled(error: Exception, path: str) -> tuple[str, int | None]:
    """Numba's complaint in a line, and the innermost line of that file that it points to."""
    lines = [line.strip() for line in str(error).splitlines()]
    causes = [line for line in lines if line and not line.startswith("Failed in ")]
    place = re.search(rf'{re.escape(Path(path).name)}(?:", line | \()(\d+)', str(error))
    return (causes[0][:300] if causes else repr(error)), int(place[1]) if place else None


def caller(*arguments: Any) -> Any:
    """Make `call(address, arguments)`, for a tuple of arguments with these Numba types."""

    @intrinsic
    def call(_: Any, address: Any, values: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            parts = [
                context.cast(builder, builder.extract_value(args[1], index), given, wanted)
                for index, (given, wanted) in enumerate(zip(values, arguments, strict=True))
            ]
            kind = ir.FunctionType(ir.DoubleType(), [part.type for part in parts])
            return builder.call(builder.inttoptr(args[0], kind.as_pointer()), parts)

        return types.float64(types.int64, values), generate

    return call


@kernel
def is_finite(number: Any) -> bool:
    """Numba's `math.isfinite` subtracts the number from itself, which reordering may cancel."""
    return abs(number) < math.inf


def interpret(number: int, arguments: tuple[Any, ...]) -> float:
    return _functions[number][0](*arguments)


@overload(interpret, jit_options=COUNTS_REFERENCES, strict=False)
def _interpret_from_compiled_code(number: Any, arguments: Any) -> Any:
    def with_pythons_lock(number: int, arguments: tuple[Any, ...]) -> float:
        with objmode(answer="float64"):
            answer = interpret(number, arguments)
        return answer  # noqa: RET504

    return with_pythons_lock
