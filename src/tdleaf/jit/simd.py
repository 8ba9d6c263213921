"""SIMD: vectors of 64 bytes as values in compiled code. LLVM splits them to fit the CPU."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from tdleaf.jit.decorators import kernel
from tdleaf.jit.intrinsics import call_llvm

BYTES = 64
SHORTS = BYTES // 2  # int16 lanes in a vector
INTS = BYTES // 4


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        lane = ir.FloatType() if element == types.float32 else ir.IntType(element.bitwidth)
        self.llvm = ir.VectorType(lane, 8 * BYTES // element.bitwidth)
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [start])
    return builder.bitcast(first, Vector(array_type.dtype).llvm.as_pointer())


def _splat(vector: Any, value: int) -> Any:
    return ir.Constant(vector, [value] * vector.count)


def _add(builder: Any, left: Any, right: Any) -> Any:
    return (builder.fadd if left.type.element == ir.FloatType() else builder.add)(left, right)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed(">", left, right), left, right)


def _widen(builder: Any, vector: Any) -> Any:
    return builder.sext(
        vector, ir.VectorType(ir.IntType(2 * vector.type.element.width), vector.type.count)
    )


def _reduce(builder: Any, operation: str, vector: Any) -> Any:
    name = f"llvm.vector.reduce.{operation}.v{vector.type.count}{vector.type.element}"
    return call_llvm(builder, name, vector.type.element, [vector])


@intrinsic
def lanes(_: Any, array: Any) -> Any:
    """How many of its numbers make a vector."""
    return types.int64(array), lambda *_: ir.IntType(64)(Vector(array.dtype).llvm.count)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Vector(array.dtype)(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.none(array, types.int64, vector), generate


@intrinsic
def zero_ints(_: Any) -> Any:
    ints = Vector(types.int32)
    return ints(), lambda context, builder, signature, args: _splat(ints.llvm, 0)


def _lanewise(instruction: Any) -> Any:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, _, args: instruction(builder, *args)

    return operation


def _define(symbols: list[Any], operation: Any) -> None:
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: operation(left, right)) if isinstance(left, Vector) else None

    for symbol in symbols:
        overload(symbol, strict=False)(choose)


_define([operator.add, operator.iadd], _lanewise(_add))
_define([operator.sub, operator.isub], _lanewise(ir.IRBuilder.sub))
larger = _lanewise(_larger)


@intrinsic
def half_clipped_square(_: Any, shorts: Any) -> Any:
    """clip(x, 0, 255)² / 2, which just fits an int16."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        top = _splat(shorts.llvm, 255)
        positive = _larger(builder, args[0], _splat(shorts.llvm, 0))
        clipped = builder.select(builder.icmp_signed("<", positive, top), positive, top)
        return builder.lshr(builder.mul(clipped, clipped), _splat(shorts.llvm, 1))

    return shorts(shorts), generate


@intrinsic
def multiply_pairs(_: Any, left: Any, right: Any) -> Any:
    """Multiply int16 lanes and add neighbouring products, as int32: `pmaddwd` on x86."""
    ints = Vector(types.int32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        products = builder.mul(_widen(builder, args[0]), _widen(builder, args[1]))
        halves = [ir.Constant(ints.llvm, list(range(first, SHORTS, 2))) for first in (0, 1)]
        return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))

    return ints(left, right), generate


@intrinsic
def total(_: Any, ints: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _reduce(builder, "add", _widen(builder, args[0]))

    return types.int64(ints), generate


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sext(_reduce(builder, "smax", args[0]), ir.IntType(64))

    return types.int64(vector), generate


@kernel
def add_scaled(target: np.ndarray, source: np.ndarray, scale: float | np.float32) -> None:
    factor = np.float32(scale)
    for index in range(len(target)):
        target[index] += factor * source[index]
