"""Stretches of a row held in vector registers, through LLVM's portable vector types.

A row of any width is cut into spans of a few vectors each. Where a span is not a whole number of vectors, its last
vector starts early and overlaps the one before. So no access leaves the row, and tensors need no padding.

    for part in range(spans(width)):
        span = span_of(width, part)
        store(out, span, load(x, span) * 2.0)
"""

import operator
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import NativeValue, intrinsic, models, overload, register_model, unbox

if TYPE_CHECKING:
    Width = Any
else:

    class Width:
        """Marks the argument that is a row's length. A kernel is compiled for each shape of tile that it meets."""


_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
# Floats in a vector, and vectors in a tile, such that a panel of tiles fits in the registers.
LANES, VECTORS = (16, 4) if "+avx512f" in _FEATURES else (8, 3) if "+avx" in _FEATURES else (4, 4)

CACHE_LINE = 16  # floats

_INDEX = ir.IntType(64)


class Shaped(types.Type):
    """A type that belongs to tiles of `vectors` vectors of `lanes` floats."""

    def __init__(self, lanes: int, vectors: int) -> None:
        self.lanes, self.vectors = lanes, vectors
        super().__init__(f"{type(self).__name__}({lanes}x{vectors})")

    @property
    def shape(self) -> tuple[int, int]:
        return self.lanes, self.vectors

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.FloatType(), self.lanes)


class WidthType(Shaped):
    """A row's length."""


class SpanType(Shaped):
    """A tile's first column and the column after its last."""


class TileType(Shaped):
    """The values."""


def represent(kind: type, layout: Callable[[Any], ir.Type]) -> None:
    """Tell numba which LLVM type holds values of `kind`."""
    register_model(kind)(lambda manager, instance: models.PrimitiveModel(manager, instance, layout(instance)))


represent(WidthType, lambda kind: _INDEX)
represent(SpanType, lambda kind: ir.ArrayType(_INDEX, 2))
represent(TileType, lambda kind: ir.ArrayType(kind.vector, kind.vectors))
unbox(WidthType)(lambda kind, value, c: NativeValue(c.pyapi.long_as_longlong(value)))


@cache
def width_type(width: int) -> WidthType:
    """The tile shape that covers `width` columns in the fewest spans, with the least overlap."""
    if 0 < width < LANES:
        lanes = 1 << (width.bit_length() - 1)
        return WidthType(lanes, -(-width // lanes))
    vectors = max(-(-width // LANES), 1)
    return WidthType(LANES, -(-vectors // -(-vectors // VECTORS)))


def _divide_up(builder: Any, value: Any, divisor: int) -> Any:
    return builder.udiv(builder.add(value, _INDEX(divisor - 1)), _INDEX(divisor))


def smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed("<", left, right), left, right)


def splat(builder: Any, scalar: Any, lanes: int) -> Any:
    blank = ir.VectorType(scalar.type, lanes)(ir.Undefined)
    first = builder.insert_element(blank, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, lanes)(None))


def pack(builder: Any, values: Iterable[Any]) -> Any:
    return cgutils.pack_array(builder, list(values))


def multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    kind = ir.FunctionType(left.type, [left.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{left.type.count}f32")
    return builder.call(function, [left, right, addend])


def _columns(builder: Any, kind: Shaped, span: Any) -> list[Any]:
    start, stop = cgutils.unpack_tuple(builder, span)
    last = builder.sub(stop, _INDEX(kind.lanes))
    return [smaller(builder, builder.add(start, _INDEX(k * kind.lanes)), last) for k in range(kind.vectors)]


def _addresses(builder: Any, kind: Shaped, row: Any, span: Any) -> list[Any]:
    return [builder.bitcast(builder.gep(row, [c]), kind.vector.as_pointer()) for c in _columns(builder, kind, span)]


def _vectors(builder: Any, shape: Shaped, kind: Any, value: Any) -> list[Any]:
    """A tile's vectors, or a number spread over as many."""
    if isinstance(kind, TileType):
        return cgutils.unpack_tuple(builder, value)
    return [splat(builder, value, shape.lanes)] * shape.vectors


def _lane_by_lane(combine: Callable[..., Any], *operands: Any) -> Any:
    tile = next(kind for kind in operands if isinstance(kind, TileType))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        columns = [_vectors(builder, tile, kind, value) for kind, value in zip(signature.args, args, strict=True)]
        return pack(builder, (combine(builder, *vectors) for vectors in zip(*columns, strict=True)))

    return tile(*(kind if kind == tile else types.float32 for kind in operands)), generate


@intrinsic
def size(_: Any, width: Any) -> Any:
    """The width as a number."""
    return types.int64(width), lambda context, builder, signature, args: args[0]


@intrinsic
def spans(_: Any, width: Any) -> Any:
    """How many spans a row has."""
    reach = width.lanes * width.vectors
    return types.int64(width), lambda context, builder, signature, args: _divide_up(builder, args[0], reach)


@intrinsic
def span_of(_: Any, width: Any, part: Any) -> Any:
    """Span number `part`. Spans share a row's vectors evenly, so each is at least a vector long and none overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = _divide_up(builder, args[0], width.lanes)
        parts = _divide_up(builder, vectors, width.vectors)
        bounds = [builder.udiv(builder.mul(k, vectors), parts) for k in (args[1], builder.add(args[1], _INDEX(1)))]
        return pack(builder, (smaller(builder, builder.mul(b, _INDEX(width.lanes)), args[0]) for b in bounds))

    return SpanType(*width.shape)(width, types.int64), generate


@intrinsic
def bounds(_: Any, span: Any) -> Any:
    """A span's first column, and the column after its last."""
    return types.UniTuple(types.int64, 2)(span), lambda context, builder, signature, args: args[0]


@intrinsic
def reach(_: Any, width: Any) -> Any:
    """The most columns that a span has."""
    return types.int64(width), lambda context, builder, signature, args: _INDEX(width.lanes * width.vectors)


@intrinsic
def in_pairs(_: Any, columns: Any) -> Any:
    """A width of at least a vector, with tiles of two vectors whatever it is, so that it needs no compiling."""
    return WidthType(LANES, 2)(types.int64), lambda context, builder, signature, args: args[0]


@intrinsic
def zeros(_: Any, span: Any) -> Any:
    tile = TileType(*span.shape)
    return tile(span), lambda context, builder, signature, args: context.get_value_type(tile)(None)


@intrinsic
def load(_: Any, row: Any, span: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return pack(builder, (builder.load(address, align=4) for address in _addresses(builder, span, *args)))

    return TileType(*span.shape)(row, span), generate


@intrinsic
def store(_: Any, row: Any, span: Any, tile: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for k, address in enumerate(_addresses(builder, span, args[0], args[1])):
            builder.store(builder.extract_value(args[2], k), address, align=4)

    return types.none(row, span, tile), generate


def _fetch(builder: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, keep_close, data = map(cgutils.int32_t, (0, 3, 1))
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), read, keep_close, data])


@intrinsic
def prefetch(_: Any, row: Any, span: Any) -> Any:
    """Start fetching a tile that will be loaded soon."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        end = builder.gep(args[0], [builder.sub(builder.extract_value(args[1], 1), _INDEX(1))])
        for address in [*_addresses(builder, span, *args), end]:
            _fetch(builder, address)

    return types.none(row, span), generate


@intrinsic
def prefetch_stretch(_: Any, first: Any, count: Any) -> Any:
    """Start fetching `count` floats. They may lie past a tensor's end, since a prefetch cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        with cgutils.for_range_slice(builder, _INDEX(0), args[1], _INDEX(CACHE_LINE)) as (offset, _):
            _fetch(builder, builder.gep(args[0], [offset]))

    return types.none(first, types.int64), generate


def _add_up(builder: Any, kind: Shaped, span: Any, first: Any, add: Callable[[int, Any], Any]) -> Any:
    """The sum of the lanes of `first`, after `add(k, sum)` for each further vector, in the lanes that are new in it."""
    lane = ir.VectorType(cgutils.int32_t, kind.lanes)(list(range(kind.lanes)))
    start, summed = builder.extract_value(span, 0), first
    for k, column in list(enumerate(_columns(builder, kind, span)))[1:]:
        repeated = builder.trunc(builder.sub(builder.add(start, _INDEX(k * kind.lanes)), column), cgutils.int32_t)
        fresh = builder.icmp_signed(">=", lane, splat(builder, repeated, kind.lanes))
        summed = builder.select(fresh, add(k, summed), summed)
    signature = ir.FunctionType(ir.FloatType(), [ir.FloatType(), kind.vector])
    reduce = cgutils.get_or_insert_function(builder.module, signature, f"llvm.vector.reduce.fadd.v{kind.lanes}f32")
    return builder.call(reduce, [ir.FloatType()(-0.0), summed], fastmath=("reassoc",))


@intrinsic
def total(_: Any, tile: Any, span: Any) -> Any:
    """The sum over a span's columns, each counted once."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = cgutils.unpack_tuple(builder, args[0])
        return _add_up(builder, span, args[1], vectors[0], lambda k, summed: builder.fadd(summed, vectors[k]))

    return types.float32(tile, span), generate


@intrinsic
def dot(_: Any, left: Any, right: Any, span: Any) -> Any:
    """The `total` of left * right."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = list(zip(cgutils.unpack_tuple(builder, args[0]), cgutils.unpack_tuple(builder, args[1]), strict=True))
        first = builder.fmul(*pairs[0])
        return _add_up(builder, span, args[2], first, lambda k, summed: multiply_add(builder, *pairs[k], summed))

    return types.float32(left, right, span), generate


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, for tiles and numbers."""
    return _lane_by_lane(multiply_add, left, right, addend)


@intrinsic
def where_positive(_: Any, test: Any, tile: Any) -> Any:
    """`tile`, with 0 where `test` is 0 or less. NaN passes, so that a run that diverges shows it."""

    def choose(builder: Any, test: Any, value: Any) -> Any:
        return builder.select(builder.fcmp_unordered(">", test, test.type(None)), value, test.type(None))

    return _lane_by_lane(choose, test, tile)


@intrinsic
def where_equal(_: Any, left: Any, right: Any, tile: Any) -> Any:
    """`tile`, with 0 where `left` and `right` differ."""

    def choose(builder: Any, left: Any, right: Any, value: Any) -> Any:
        return builder.select(builder.fcmp_ordered("==", left, right), value, value.type(None))

    return _lane_by_lane(choose, left, right, tile)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), left, right)


def _define(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _lane_by_lane(getattr(ir.IRBuilder, instruction), left, right)

    @overload(python_operator, inline="always")
    def for_tiles(left: Any, right: Any) -> Any:
        def call(left: Any, right: Any) -> Any:
            return apply(left, right)

        return call if isinstance(left, TileType) or isinstance(right, TileType) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
