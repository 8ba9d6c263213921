"""A parallel `for` with a barrier at its end, for threads that stay inside compiled code.

Every thread of a team runs the same loops, and each task goes to whichever thread claims it first:

    while claims_task(member, count):
        do(member.place.task)

A thread that starts late, or loses its core between tasks, therefore holds up nobody.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import call_llvm, monotonic_ns
from tdleaf.jit.records import Record, record

_SPACING = 16  # of the shared counters, so that no two are in one pair of cache lines
_SPIN_NS = 100_000  # a longer wait may be for a thread that needs this core
_PLACE = record(
    thread=np.int64,
    threads=np.int64,
    task=np.int64,
    loop=np.int64,  # how many loops it has left
    tried=np.int64,  # tasks of this loop
    due=np.int64,  # tasks in all the loops that it has left
    is_working=np.bool_,
    padded=True,
)


class Member(NamedTuple):
    """One thread's part in a team."""

    counters: np.ndarray  # shared: the tasks done, and then the last loop that claimed each task
    place: Record


def new_team(threads: int, most_tasks: int) -> list[Member]:
    counters = np.zeros((1 + most_tasks) * _SPACING, np.int64)
    places = np.zeros(threads, _PLACE)
    places["thread"], places["threads"] = range(threads), threads
    return [Member(counters, place) for place in places]


def give_up(member: Member) -> None:
    """For a thread whose task has raised an error. From then on, no thread waits for another."""
    member.counters[0] = 2**62


@kernel
def claims_task(member: Member, count: int) -> bool:
    """Takes a task from 0 to `count` - 1 for this thread alone. False once all are done."""
    counters, place = member
    if place.is_working:
        _add(counters, 0, 1)
    # A thread tries the same tasks first in each loop, since their data is in its core's cache.
    first = count * place.thread // place.threads
    while place.tried < count:
        task = (first + place.tried) % count
        place.tried += 1
        if _claim(counters, (1 + task) * _SPACING, place.loop + 1):
            place.task, place.is_working = task, True
            return True
    place.loop, place.tried, place.is_working = place.loop + 1, 0, False
    place.due += count
    started = monotonic_ns()
    while _read(counters, 0) < place.due:
        if monotonic_ns() - started > _SPIN_NS:
            _yield_core()
    return False


@kernel
def _claim(counters: np.ndarray, index: int, loop: int) -> bool:
    return _read(counters, index) < loop and _raise_to(counters, index, loop) < loop


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [args[1]])


def _atomic(operation: str) -> Any:
    """Make `update(counters, index, value)`, which returns what was there before."""

    @intrinsic
    def update(_: Any, counters: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = _address(context, builder, signature, args)
            return builder.atomic_rmw(operation, address, args[2], "acq_rel")

        return types.int64(counters, types.int64, types.int64), generate

    return update


_add, _raise_to = _atomic("add"), _atomic("max")


@intrinsic
def _read(_: Any, counters: Any, index: Any) -> Any:
    """After it, this thread sees all that was written before the counter was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, args), "acquire", 8)

    return types.int64(counters, types.int64), generate


@intrinsic
def _yield_core(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        call_llvm(builder, "sched_yield", ir.IntType(32), [])

    return types.none(), generate
