"""Vectors of floats for kernels, where a loop must keep its sums in registers.

numba vectorises a plain loop, but not a tile of a matrix product. These are LLVM's own vectors,
which it maps to whatever instructions the machine has. No index is checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

from tbsr.runtime.arrays import Floats, leaf

LANES = 8
#: An intrinsic is written with a first argument that its callers leave out.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)
_POINTER = ir.IntType(8).as_pointer()


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _Vector()


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, place: Any) -> Any:
    """From a flat place in a contiguous array of float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _VECTOR(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, place: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.int64, vector), generate


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to bring a flat place in any contiguous array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), _POINTER)
        kind = ir.FunctionType(ir.VoidType(), [_POINTER, *[_INT32] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [address, *map(_INT32, (0, 3, 1))])  # to read, keep, data

    return types.void(array, types.int64), generate


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        one = builder.insert_element(_FLOATS(None), values[0], _INT32(0))
        return builder.shuffle_vector(one, one, ir.VectorType(_INT32, LANES)(None))

    return _VECTOR(types.float32), generate


def _call(name: str, *vectors: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
        function = builder.module.declare_intrinsic(f"llvm.{name}.v{LANES}f32", fnty=kind)
        return builder.call(function, values, fastmath=["fast"])

    return _VECTOR(*vectors), generate


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``"""
    return _call("fmuladd", a, b, c)


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return _VECTOR(a, b), lambda _, builder, __, values: builder.fadd(*values)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _call("minnum", a, b)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _call("maxnum", a, b)


@intrinsic
def where_less(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """``yes if a < b else no``, in each lane."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _VECTOR(a, b, yes, no), generate


@leaf
def add_term(
    matrix: Floats, rows: tuple[int, int, int, int], d: int, vector: Any, sums: Any
) -> Any:
    """``sums[k] + matrix[rows[k], d] * vector``. Unsigned indices need no wrap-around."""
    term = np.uint64(d)
    return (
        multiply_add(splat(matrix[np.uint64(rows[0]), term]), vector, sums[0]),
        multiply_add(splat(matrix[np.uint64(rows[1]), term]), vector, sums[1]),
        multiply_add(splat(matrix[np.uint64(rows[2]), term]), vector, sums[2]),
        multiply_add(splat(matrix[np.uint64(rows[3]), term]), vector, sums[3]),
    )
