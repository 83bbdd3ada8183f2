"""The compiled form of each function in `vectors`, and + - * on vectors, as numba extensions."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from mmmlang.runtime.execution import vectors
from mmmlang.runtime.execution.numba_internals import cgutils, value_of

# Adding this rounds to a whole number k, and leaves the exponent field of 2**k in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_AS_WRITTEN = ("contract",)  # numba lets the optimiser regroup any sum that has no flag of its own


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, size: int) -> None:
        self.size = size
        self.register = ir.VectorType(ir.DoubleType(), size)
        super().__init__(f"Vector{size}")


class _InRegister(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.register)


register_model(Vector)(_InRegister)


def _spread(builder: Any, number: Any, kind: Vector) -> Any:
    first = builder.insert_element(kind.register(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.size)(None))


def _address(context: Any, builder: Any, kind: Any, rows: Any, at: Any, register: Any) -> Any:
    array = context.make_array(kind)(context, builder, rows)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, at), register.as_pointer()
    )


def _folded(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combines halves until one number is left."""
    while (half := vector.type.count // 2) > 0:
        masks = (
            ir.VectorType(ir.IntType(32), half)(list(range(first, first + half)))
            for first in (0, half)
        )
        vector = combine(*(builder.shuffle_vector(vector, vector, mask) for mask in masks))
    return builder.extract_element(vector, ir.IntType(32)(0))


def filled(typing: Any, shape: Any, number: Any) -> Any:
    kind = Vector(vectors.size_of(shape))
    return kind(shape, types.float64), lambda context, builder, signature, given: _spread(
        builder, given[1], kind
    )


def scratch(typing: Any, shape: Any, rows: Any, columns: Any) -> Any:
    kind = types.Array(types.float64, 2, "C")

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        if len(shape) == 1:
            return context.compile_internal(builder, vectors.scratch, signature, given)
        # Nothing else can point into the stack, so the optimiser may do without the memory.
        room = cgutils.alloca_once(builder, Vector(len(shape)).register)
        array, item = context.make_array(kind)(context, builder), given[1].type(8)
        context.populate_array(
            array,
            data=builder.bitcast(room, array.data.type),
            shape=given[1:],
            strides=[builder.mul(given[2], item), item],
            itemsize=item,
            meminfo=None,
        )
        return value_of(array)

    return kind(shape, types.intp, types.intp), emit


def load(typing: Any, shape: Any, rows: Any, row: Any, column: Any) -> Any:
    kind = Vector(vectors.size_of(shape))

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(
            _address(context, builder, rows, given[1], given[2:], kind.register), align=8
        )

    return (kind(shape, rows, types.intp, types.intp), emit) if rows.layout == "C" else None


def store(typing: Any, rows: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        value = given[3]
        if isinstance(rows.dtype, types.Integer):
            value = builder.fptosi(value, ir.VectorType(ir.IntType(32), vector.size))
            value = builder.trunc(
                value, ir.VectorType(ir.IntType(rows.dtype.bitwidth), vector.size)
            )
        builder.store(
            value, _address(context, builder, rows, given[0], given[1:3], value.type), align=1
        )

    return (types.none(rows, types.intp, types.intp, vector), emit) if rows.layout == "C" else None


def where_above(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *given[:2]), *given[2:])

    return then(left, right, then, otherwise), emit


def picked(typing: Any, shape: Any, rows: Any, row: Any, columns: Any, which: Any) -> Any:
    kind = Vector(vectors.size_of(shape))

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector, index = kind.register(ir.Undefined), given[2].type
        for lane in range(kind.size):
            at = [given[4], index(lane)]
            column = builder.load(_address(context, builder, columns, given[3], at, ir.IntType(32)))
            at = [given[2], builder.zext(column, index)]
            number = builder.load(_address(context, builder, rows, given[1], at, ir.DoubleType()))
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        return vector

    is_known = columns.dtype == types.int32
    return (kind(shape, rows, types.intp, columns, types.intp), emit) if is_known else None


def _like(vector: Any, number: float) -> Any:
    """The number in each lane, as a float or, if it is an int, as 64 bits."""
    count = vector.type.count
    kind = ir.VectorType(ir.IntType(64), count) if isinstance(number, int) else vector.type
    return kind([number] * count)


def _scaled_plus(builder: Any, left: Any, right: Any, more: Any) -> Any:
    return builder.fadd(builder.fmul(left, right, flags=_AS_WRITTEN), more, flags=_AS_WRITTEN)


def _power_in(builder: Any, rounded: Any) -> Any:
    """2**k, given k + _ROUNDER."""
    places = _like(rounded, 52)
    return builder.bitcast(builder.shl(builder.bitcast(rounded, places.type), places), rounded.type)


def _zero_below(builder: Any, vector: Any, bound: float, result: Any) -> Any:
    above = builder.fcmp_ordered(">", vector, _like(vector, bound))
    return builder.select(above, result, _like(vector, 0.0))


def exp_of(typing: Any, vector: Any) -> Any:
    """2**k times a Taylor series for the rest. numpy's is slow without AVX-512."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        every, scaled_plus = partial(_like, given[0]), partial(_scaled_plus, builder)
        rounded = scaled_plus(given[0], every(1 / math.log(2)), every(_ROUNDER))
        k = builder.fsub(rounded, every(_ROUNDER), flags=_AS_WRITTEN)
        rest = scaled_plus(k, every(-math.log(2)), given[0])
        # Even and odd terms apart, so that fewer products wait for each other.
        square, terms = builder.fmul(rest, rest), [every(1 / math.factorial(n)) for n in range(13)]
        even, odd = (
            reduce(lambda high, low: scaled_plus(high, square, low), own[::-1])
            for own in (terms[::2], terms[1::2])
        )
        result = builder.fmul(scaled_plus(odd, rest, even), _power_in(builder, rounded))
        return _zero_below(builder, given[0], vectors.LEAST_EXPONENT, result)

    return vector(vector), emit


def ceiling_of(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = ir.FunctionType(vector.register, [vector.register])
        name = f"llvm.ceil.v{vector.size}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)

    return vector(vector), emit


def two_to(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        rounded = builder.fadd(given[0], _like(given[0], _ROUNDER), flags=_AS_WRITTEN)
        return _zero_below(builder, given[0], vectors.LEAST_POWER, _power_in(builder, rounded))

    return vector(vector), emit


def mantissa_and_power(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        every = partial(_like, given[0])
        bits = builder.bitcast(given[0], every(0).type)
        mantissa = builder.or_(builder.and_(bits, every(2**52 - 1)), every(1022 << 52))
        # The exponent's field becomes the lowest bits of 2**52, which is then taken off.
        field = builder.or_(builder.lshr(bits, every(52)), every(1075 << 52))
        mantissa, field = (builder.bitcast(each, vector.register) for each in (mantissa, field))
        power = builder.fsub(field, every(2.0**52 + 1022), flags=_AS_WRITTEN)
        return context.make_tuple(builder, signature.return_type, [mantissa, power])

    return types.UniTuple(vector, 2)(vector), emit


def sum_of(typing: Any, vector: Any) -> Any:
    return types.float64(vector), lambda context, builder, signature, given: _folded(
        builder, given[0], builder.fadd
    )


def largest_of(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _folded(
            builder, given[0], lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
        )

    return types.float64(vector), emit


def any_below(typing: Any, vector: Any, bound: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        below = builder.fcmp_ordered("<", given[0], _spread(builder, given[1], vector))
        bits = builder.bitcast(below, ir.IntType(vector.size))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector, types.float64), emit


def _arithmetic(symbol: Any, instruction: str) -> None:
    """Between two vectors, or with a number on the left."""

    def typed(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            first = given[0] if left == right else _spread(builder, given[0], right)
            return getattr(builder, instruction)(first, given[1])

        return right(left if left == right else types.float64, right), emit

    apply = intrinsic(typed)

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares it with the lambda
        return (lambda left, right: apply(left, right)) if isinstance(right, Vector) else None

    overload(symbol, inline="always")(choose)


for _symbol, _instruction in (
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
):
    _arithmetic(_symbol, _instruction)

REGISTER_FORMS = {
    getattr(vectors, typed.__name__): intrinsic(typed)
    for typed in (
        filled, scratch, load, picked, store, where_above, exp_of, ceiling_of, two_to,
        mantissa_and_power, sum_of, largest_of, any_below,
    )
}  # fmt: skip
