"""Vectors for numba, in generic LLVM so that one source serves SSE, AVX2, AVX-512 and NEON.

numba specialises on types, not values, so a register width travels as a tuple with one item per
byte. A vector's lane type is that of the array it is loaded from.

Each `@intrinsic` function is given numba types, and returns a signature and a function that emits the code. Its
docstring describes the call as a kernel sees it, which is without the first parameter.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

Width = tuple[int, ...]
WIDTHS = (16, 32, 64)
TABLE_SIZE = 32  # bytes in a table for `look_up`

_INDEX = ir.IntType(32)


def width_of(register_bytes: int) -> Width:
    """Return the Width of a register of this many bytes."""
    return (0,) * register_bytes


@cache
def native_width() -> Width:
    """Return the width of the widest registers in which this CPU does byte arithmetic."""
    features = binding.get_host_cpu_features()
    return width_of(64 if features.get("avx512bw") else 32 if features.get("avx2") else 16)


class Vector(types.Type):
    """numba's type for a vector of `count` lanes of type `item`."""

    def __init__(self, item: Any, count: int) -> None:
        self.item = item
        self.count = count
        self.llvm = ir.VectorType(ir.FloatType() if item == types.float32 else ir.IntType(item.bitwidth), count)
        super().__init__(f"Vector{count}x{item}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _vector_for(array: Any, width: Any) -> Vector:
    """Return the type of a vector of this width that holds the array's items."""
    return Vector(array.dtype, 8 * width.count // array.dtype.bitwidth)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, of: Any) -> Any:
    """Emit a pointer of LLVM type `of` to the item at this flat offset in an array."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), of.as_pointer())


@intrinsic
def lane_count(_: Any, array: Any, width: Any) -> Any:
    """Return how many of `array`'s items fit in a register."""
    count = _vector_for(array, width).count
    return types.intp(array, width), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def lowest(_: Any, array: Any) -> Any:
    """Return the least value of `array`'s integer type."""
    least = array.dtype.minval
    return types.int64(array), lambda context, *_: context.get_constant(types.int64, least)


@intrinsic
def splat(_: Any, array: Any, width: Any, value: Any) -> Any:
    """Return a vector of `array`'s type with `value` in every lane."""
    vector = _vector_for(array, width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.cast(builder, args[2], signature.args[2], vector.item)
        first = builder.insert_element(vector.llvm(None), item, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, vector.count)(None))

    return vector(array, width, types.unliteral(value)), emit


@intrinsic
def load(_: Any, array: Any, width: Any, offset: Any) -> Any:
    """Return the vector that starts at a flat offset in a contiguous array. Bounds are not checked."""
    vector = _vector_for(array, width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[2], vector.llvm), align=1)

    return vector(array, width, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector at a flat offset in a contiguous array. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], vector.llvm), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def look_up(_: Any, like: Any, table: Any, table_offset: Any, keys: Any, key_offset: Any) -> Any:
    """Return a vector shaped as `like`, whose lane i is table[table_offset + keys[key_offset + i]]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        byte = ir.IntType(8)
        entries, wanted = (
            builder.load(_address(context, builder, kind, at[0], at[1], ir.VectorType(byte, size)), align=1)
            for kind, at, size in ((table, args[1:3], TABLE_SIZE), (keys, args[3:5], like.count))
        )
        # LLVM turns this pattern into the CPU's byte shuffle.
        found = ir.VectorType(byte, like.count)(None)
        for lane in map(_INDEX, range(like.count)):
            entry = builder.extract_element(entries, builder.extract_element(wanted, lane))
            found = builder.insert_element(found, entry, lane)
        return builder.sext(found, like.llvm)

    return like(like, table, types.intp, keys, types.intp), emit


@intrinsic
def load_bytes(_: Any, like: Any, array: Any, offset: Any) -> Any:
    """Return the signed bytes at a flat offset in an array, widened to a vector shaped as `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow = ir.VectorType(ir.IntType(8), like.count)
        loaded = builder.load(_address(context, builder, array, args[1], args[2], narrow), align=1)
        return builder.sext(loaded, like.llvm)

    return like(like, array, types.intp), emit


@intrinsic
def store_bytes(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write the low byte of each lane at a flat offset in an array of bytes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        narrow = ir.VectorType(ir.IntType(8), vector.count)
        builder.store(builder.trunc(args[2], narrow), _address(context, builder, array, args[0], args[1], narrow), 1)

    return types.void(array, types.intp, vector), emit


def _call(builder: Any, operation: str, vector: Vector, args: Any) -> Any:
    """Emit a call of an LLVM intrinsic on vectors."""
    kind = ir.FunctionType(vector.llvm, [vector.llvm] * len(args))
    name = f"llvm.{operation}.v{vector.count}{vector.llvm.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _shuffled(builder: Any, one: Any, other: Any, lanes: list[int]) -> Any:
    """Emit a vector of the chosen lanes, which are numbered through `one` and then `other`."""
    return builder.shuffle_vector(one, other, ir.VectorType(_INDEX, len(lanes))(list(map(_INDEX, lanes))))


@intrinsic(prefer_literal=True)
def shifted(_: Any, before: Any, vector: Any, by: Any) -> Any:
    """Return `vector` moved up by a constant number of lanes, with the last lanes of `before` coming in."""
    lanes = [vector.count - by.literal_value + lane for lane in range(vector.count)]
    return vector(vector, vector, by), lambda context, builder, signature, args: _shuffled(
        builder, args[0], args[1], lanes
    )


@intrinsic(prefer_literal=True)
def interleaved(_: Any, one: Any, other: Any, half: Any) -> Any:
    """Return the lanes of the first (0) or second (1) halves of two vectors, alternately."""
    lanes = [half.literal_value * one.count // 2 + lane // 2 + lane % 2 * one.count for lane in range(one.count)]
    return one(one, one, half), lambda context, builder, signature, args: _shuffled(builder, args[0], args[1], lanes)


@intrinsic
def spread_last(_: Any, vector: Any) -> Any:
    """Return a vector with this one's last lane in every lane."""
    lanes = [vector.count - 1] * vector.count
    return vector(vector), lambda context, builder, signature, args: _shuffled(builder, args[0], args[0], lanes)


@intrinsic
def last_lane(_: Any, vector: Any) -> Any:
    """Return the value in the last lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _INDEX(vector.count - 1))

    return vector.item(vector), emit


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """Return the sum of a vector of floats, added pairwise in a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = args[0]
        lanes = range(vector.count)
        for power in range(vector.count.bit_length() - 1):
            total = builder.fadd(total, _shuffled(builder, total, total, [lane ^ 2**power for lane in lanes]))
        return builder.extract_element(total, _INDEX(0))

    return vector.item(vector), emit


@intrinsic
def running_maximum(_: Any, vector: Any) -> Any:
    """Return a vector whose lane i is the greatest of lanes 0 to i."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        found = args[0]
        for power in range(vector.count.bit_length() - 1):
            earlier = _shuffled(builder, found, found, [max(lane - 2**power, 0) for lane in range(vector.count)])
            found = _call(builder, "smax", vector, [found, earlier])
        return found

    return vector(vector), emit


@intrinsic
def lanes_above(_: Any, vector: Any, threshold: Any) -> Any:
    """Return a bit mask in which bit i is set where lane i is above that of `threshold`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed(">", *args), ir.IntType(vector.count))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(vector, vector), emit


def _lanewise(operation: str) -> Callable[..., Any]:
    """Return a function for kernels that applies an LLVM operation to two vectors, lane by lane."""

    def typer(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            plain = getattr(builder, operation, None)
            return plain(*args) if plain else _call(builder, operation, left, args)

        return left(left, left), emit

    return intrinsic(typer)


add = _lanewise("add")
subtract = _lanewise("sub")
saturating_add = _lanewise("sadd.sat")
saturating_subtract = _lanewise("ssub.sat")
maximum = _lanewise("smax")
float_add = _lanewise("fadd")
float_multiply = _lanewise("fmul")
float_minimum = _lanewise("minnum")


@intrinsic
def float_distance(_: Any, left: Any, right: Any) -> Any:
    """Return the absolute difference of two vectors of floats, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "fabs", left, [builder.fsub(*args)])

    return left(left, left), emit
