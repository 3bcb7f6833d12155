"""The innermost loop of a dense product: several rows' tiles, all held in registers."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gearflow.ops.cpu.tiles import LANES, Shaped, TileType, multiply_add, pack, represent, smaller, splat

PANEL_ROWS = 4
MOST_TAIL = 4
"""A tail is the few columns that follow a row's whole vectors. A vector has GROUP terms of each one's sum."""
GROUP = LANES // MOST_TAIL


class PanelType(Shaped):
    """One tile for each of PANEL_ROWS rows."""


represent(PanelType, lambda kind: ir.ArrayType(ir.ArrayType(kind.vector, kind.vectors), PANEL_ROWS))


@intrinsic
def panel_of(_: Any, tile: Any) -> Any:
    """A panel whose rows all start as `tile`."""
    return PanelType(*tile.shape)(tile), lambda context, builder, signature, args: pack(builder, args * PANEL_ROWS)


def _starts(builder: Any, first: Any, step: Any, height: Any) -> list[Any]:
    """Where each row's factors are. Rows past `height` repeat the last, to stay in bounds."""
    last = builder.sub(height, height.type(1))
    return [builder.gep(first, [builder.mul(smaller(builder, height.type(r), last), step)]) for r in range(PANEL_ROWS)]


@intrinsic
def add_outer(_: Any, panel: Any, column: Any, stride: Any, rows: Any, tile: Any) -> Any:
    """Row r of the panel plus column[r * stride] * tile, for the first `rows` rows."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, first, step, height, vectors = args
        result = []
        for row, start in zip(cgutils.unpack_tuple(builder, sums), _starts(builder, first, step, height), strict=True):
            factor = splat(builder, builder.load(start), tile.lanes)
            pairs = zip(cgutils.unpack_tuple(builder, vectors), cgutils.unpack_tuple(builder, row), strict=True)
            result.append(pack(builder, (multiply_add(builder, factor, vector, old) for vector, old in pairs)))
        return pack(builder, result)

    return panel(panel, column, types.int64, types.int64, tile), generate


@intrinsic
def pop_row(_: Any, panel: Any) -> Any:
    """The first row, and the panel with the other rows moved up."""
    result = types.Tuple((TileType(*panel.shape), panel))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, *others = cgutils.unpack_tuple(builder, args[0])
        return context.make_tuple(builder, result, (first, pack(builder, [*others, first])))

    return result(panel), generate


@intrinsic
def tail_panel(_: Any, start: Any) -> Any:
    """A panel for the rows' tails, which all begin as the vector at `start`."""
    kind = PanelType(LANES, 1)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = builder.load(builder.bitcast(args[0], kind.vector.as_pointer()), align=4)
        return pack(builder, [pack(builder, [vector])] * PANEL_ROWS)

    return kind(start), generate


@intrinsic(prefer_literal=True)
def add_terms(_: Any, panel: Any, column: Any, stride: Any, rows: Any, weights: Any, terms: Any) -> Any:
    """As `add_outer` with the vector at `weights`, but each row has `terms` factors, which repeat along the lanes."""
    count = terms.literal_value
    lanes = ir.VectorType(cgutils.int32_t, LANES)([lane % count for lane in range(LANES)])

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, first, step, height, address, _ = args
        vector = builder.load(builder.bitcast(address, panel.vector.as_pointer()), align=4)
        result = []
        for row, start in zip(cgutils.unpack_tuple(builder, sums), _starts(builder, first, step, height), strict=True):
            factors = builder.load(builder.bitcast(start, ir.VectorType(ir.FloatType(), count).as_pointer()), align=4)
            repeated = builder.shuffle_vector(factors, factors, lanes)
            result.append(pack(builder, [multiply_add(builder, repeated, vector, builder.extract_value(row, 0))]))
        return pack(builder, result)

    return panel(panel, column, types.int64, types.int64, weights, terms), generate


@intrinsic
def store_tail(_: Any, first: Any, count: Any, tile: Any, relu: Any) -> Any:
    """Add up each column's terms, and store the first `count` columns."""
    places = ir.VectorType(cgutils.int32_t, MOST_TAIL)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = builder.extract_value(args[2], 0)
        terms = [builder.shuffle_vector(vector, vector, places(list(range(k, LANES, GROUP)))) for k in range(GROUP)]
        sums = reduce(builder.fadd, terms)
        cut = builder.and_(builder.fcmp_ordered("<=", sums, sums.type(None)), splat(builder, args[3], MOST_TAIL))
        limit = splat(builder, builder.trunc(args[1], cgutils.int32_t), MOST_TAIL)
        wanted = builder.icmp_signed("<", places(list(range(MOST_TAIL))), limit)
        arguments = [builder.select(cut, sums.type(None), sums), args[0], cgutils.int32_t(4), wanted]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        name = f"llvm.masked.store.v{MOST_TAIL}f32.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return types.none(first, types.int64, tile, types.boolean), generate
