"""Single machine instructions that Numba lacks, in portable LLVM IR: any CPU runs them.

Bitboards are int64, because Numba turns a mix of uint64 and signed values into floats.
"""

import time
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tdleaf.jit.decorators import kernel

_INT = types.int64
_BYTES = ir.IntType(8).as_pointer()
_ZERO_IS_UNDEFINED = ir.Constant(ir.IntType(1), 1)


def call_llvm(builder: Any, name: str, returns: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments)


def _unary(instruction: Any) -> Any:
    @intrinsic
    def operation(_: Any, bits: Any) -> Any:
        return _INT(_INT), lambda context, builder, signature, args: instruction(builder, args[0])

    return operation


def _binary(instruction: Any) -> Any:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        return _INT(_INT, _INT), lambda context, builder, _, args: instruction(builder, *args)

    return operation


popcount = _unary(lambda builder, bits: builder.ctpop(bits))
lowest = _unary(lambda builder, bits: builder.cttz(bits, _ZERO_IS_UNDEFINED))
highest = _unary(
    lambda builder, bits: builder.xor(builder.ctlz(bits, _ZERO_IS_UNDEFINED), bits.type(63))
)
reversed_bits = _unary(lambda builder, bits: builder.bitreverse(bits))
shift_right = _binary(ir.IRBuilder.lshr)  # shifts zeros in
divide = _binary(ir.IRBuilder.sdiv)  # rounds towards zero, so it treats both colours alike
# Numba lets LLVM assume that signed arithmetic never overflows.
wrapping_add = _binary(ir.IRBuilder.add)
wrapping_subtract = _binary(ir.IRBuilder.sub)
wrapping_multiply = _binary(ir.IRBuilder.mul)


@intrinsic
def copy_record(_: Any, source: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (builder.bitcast(record, _BYTES) for record in reversed(args))
        size, is_volatile = ir.IntType(64)(source.size), ir.IntType(1)(0)
        call_llvm(
            builder, "llvm.memcpy.p0.p0.i64", ir.VoidType(), [into, out_of, size, is_volatile]
        )

    return types.none(source, source), generate


@intrinsic
def words_in(_: Any, element: Any) -> Any:
    """The size of a record, in words of eight bytes."""
    return _INT(element), lambda *_: ir.IntType(64)(element.size // 8)


@intrinsic
def word_of(_: Any, element: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = builder.bitcast(args[0], ir.IntType(64).as_pointer())
        return builder.load(builder.gep(words, [args[1]]), align=1)

    return _INT(element, _INT), generate


@intrinsic
def neighbour(_: Any, element: Any, distance: Any) -> Any:
    """The record that lies `distance` places further on in the same array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(args[0], [args[1]], inbounds=True)

    return element(element, _INT), generate


def record_reader(dtype: np.dtype) -> Any:
    """Make `read(address, index)`, for an array of records that Python keeps alive."""
    element = numba.from_dtype(dtype)

    @intrinsic
    def read(_: Any, address: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.gep(
                builder.inttoptr(args[0], context.get_value_type(element)), [args[1]]
            )

        return element(_INT, _INT), generate

    return read


@intrinsic
def prefetch(_: Any, element: Any) -> Any:
    """Start to bring a record into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _prefetch(builder, args[0])

    return types.none(element), generate


@intrinsic
def prefetch_at(_: Any, numbers: Any, index: Any) -> Any:
    """The same, for one number of an array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(numbers)(context, builder, args[0]).data
        _prefetch(builder, builder.gep(data, [args[1]]))

    return types.none(numbers, _INT), generate


def _prefetch(builder: Any, address: Any) -> None:
    flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep, as data
    call_llvm(
        builder, "llvm.prefetch.p0", ir.VoidType(), [builder.bitcast(address, _BYTES), *flags]
    )


@intrinsic
def read_shared(_: Any, cell: Any) -> Any:
    """`cell[0]`, which another thread may write. A plain read would be hoisted out of loops."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = context.make_array(cell)(context, builder, args[0]).data
        return builder.load_atomic(address, "monotonic", cell.dtype.bitwidth // 8)

    return cell.dtype(cell), generate


@intrinsic
def monotonic_ns(_: Any) -> Any:
    """`time.monotonic_ns`, straight from the C library."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        long, clock = ir.IntType(64), ir.IntType(32)(time.CLOCK_MONOTONIC)
        with builder.goto_entry_block():
            timespec = builder.alloca(long, 2)
        call_llvm(builder, "clock_gettime", clock.type, [clock, timespec])
        seconds, rest = (builder.load(builder.gep(timespec, [long(field)])) for field in (0, 1))
        return builder.add(builder.mul(seconds, long(10**9)), rest)

    return _INT(), generate


@kernel
def bit(square: int) -> int:
    return 1 << square


@kernel
def has(bits: int, square: int) -> bool:
    return (bits >> square) & 1 != 0


@kernel
def several(bits: int) -> bool:
    return bits & wrapping_subtract(bits, 1) != 0


@kernel
def pop_lowest(bits: int) -> tuple[int, int]:
    """The lowest square of a bitboard, and the bitboard without it."""
    return lowest(bits), bits & wrapping_subtract(bits, 1)


@kernel
def mix(bits: int) -> int:
    """A quick hash, whose high bits are good."""
    return wrapping_multiply(bits ^ shift_right(bits, 29), 0x2545F4914F6CDD1D)


@kernel
def splitmix64(number: int) -> int:
    """SplitMix64: a non-negative random number that depends on `number` alone."""
    number = wrapping_add(number, -0x61C8864680B583EB)
    number = wrapping_multiply(number ^ shift_right(number, 30), -0x40A7B892E31B1A47)
    number = wrapping_multiply(number ^ shift_right(number, 27), -0x6B2FB644ECCEEE15)
    return shift_right(number ^ shift_right(number, 31), 1)
