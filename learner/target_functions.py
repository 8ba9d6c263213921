"""The function that turns rewards and values into targets. Ours and a user's are called alike."""

import functools
import logging
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types

from tdleaf.config.code import TARGET_ARGUMENTS, target_arguments
from tdleaf.jit.cache import folder_for
from tdleaf.jit.decorators import compiled, with_callees
from tdleaf.jit.pointers import (
    Pointer,
    caller,
    checked,
    interpret,
    is_finite,
    machine_code_of,
    new_pointer,
    why_not_compiled,
)
from tdleaf.learner.returns import Floats, lambda_returns, n_step_returns
from tdleaf.plugins.allowed import Reference, find
from tdleaf.plugins.plugin import Plugin

_BUILT_IN: dict[str, Any] = {"lambda": lambda_returns, "n-step": n_step_returns}
_FLOATS = types.float64[::1]
_TYPES = _FLOATS, _FLOATS, _FLOATS, _FLOATS, types.float64, types.float64, types.int64
_call = caller(*_TYPES)

log = logging.getLogger("tdleaf")

chosen: Callable[..., Floats]  # `_fill` is compiled with a function in place of this


@compiled
def apply(
    function: Pointer,
    rewards: Floats,
    values: Floats,
    next_values: Floats,
    lam: float,
    gamma: float,
    n: int,
) -> Floats:
    returns = np.empty(len(rewards))
    arguments = returns, rewards, values, next_values, lam, gamma, n
    if not (function.address and is_finite(_call(function.address, arguments))):
        interpret(function.number, arguments)
    return returns


def target_function(target: str) -> Pointer:
    """For the setting `td.target`."""
    reference = Reference.parse(target)
    return _users(find(reference), reference) if reference else _built_in(target)


@functools.cache
def _built_in(target: str) -> Pointer:
    function, folder = _BUILT_IN[target], folder_for(_fill, _BUILT_IN[target])
    filling = _filling(function, target_arguments(target), folder.name)
    return new_pointer(_diverged, machine_code_of(filling, _TYPES, folder))


@functools.cache
def _users(plugin: Plugin, reference: Reference) -> Pointer:
    name, names = reference.function, target_arguments(str(reference))
    function, code = plugin.function(name), None
    try:
        code = machine_code_of(_filling(checked(function), names, plugin.digest), _TYPES)
    except Exception as error:  # Numba has many ways to refuse
        cause = plugin.fault(*why_not_compiled(error, plugin.path))
        log.warning("The rule runs more slowly, since Numba cannot compile it. %s", cause)
    plain = _by_name(getattr(function, "py_func", function), names)
    return new_pointer(functools.partial(_fill_or_explain, plugin, name, plain), code)


def _by_name(function: Callable[..., Any], names: tuple[str, ...]) -> Callable[..., Any]:
    """It takes all of `TARGET_ARGUMENTS`, and passes on these. Numba has no `**` to do that."""
    passed = ", ".join(f"{name}={name}" for name in names)
    text = f"lambda {', '.join(TARGET_ARGUMENTS)}: function({passed})"
    return eval(text, {"function": function, "__name__": __name__})


def _filling(
    function: Callable[..., Any], names: tuple[str, ...], tag: str
) -> Callable[..., float]:
    adapter = with_callees(_by_name(function, names), {}, tag)
    return with_callees(_fill, {"chosen": numba.njit(adapter)}, tag)


def _fill(
    returns: Floats,
    rewards: Floats,
    values: Floats,
    next_values: Floats,
    lam: float,
    gamma: float,
    n: int,
) -> float:
    try:
        answer = chosen(rewards, values, next_values, lam, gamma, n)  # noqa: F821
    except Exception:
        return math.nan
    if answer.shape != returns.shape:
        return math.nan
    total = 0.0
    for t in range(len(returns)):
        returns[t] = answer[t]
        total += returns[t]
    return total


def _fill_or_explain(
    plugin: Plugin, name: str, function: Callable[..., Any], returns: Floats, *arguments: Any
) -> float:
    if not np.isfinite(arguments[1]).all():
        return _diverged(returns)
    with plugin.blamed(), np.errstate(all="ignore"):
        answer = function(*arguments)
        targets = np.asarray(answer, np.float64)
    if targets.shape != returns.shape:
        found = "None" if answer is None else f"the shape {targets.shape}"
        raise plugin.fault(
            f"{name} returned {found}, but {len(returns)} rewards need as many targets"
        )
    if not np.isfinite(targets).all():
        step = int(np.isfinite(targets).argmin())
        raise plugin.fault(f"{name} returned {targets[step]} as the target of step {step}")
    returns[:] = targets
    return 0.0


def _diverged(returns: Floats, *_: Any) -> float:
    """Values that are not numbers are no fault of the function. The learner will report them."""
    returns[:] = math.nan
    return math.nan
