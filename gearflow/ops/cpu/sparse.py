"""Kernels over the entries of a CSR matrix. With several heads, each entry has a value for each head."""

from gearflow.ops.cpu.arguments import Block, Floats, Ints, at, given
from gearflow.ops.cpu.launch import Kernel, helper
from gearflow.ops.cpu.tiles import (
    Width,
    dot,
    fma,
    load,
    maximum,
    prefetch,
    size,
    span_of,
    spans,
    store,
    where_equal,
    where_positive,
    zeros,
)

_AHEAD = 64  # entries between asking for a distant row and using it, to cover the latency of main memory
_ROWS_AHEAD = 12  # of the result


@helper
def _needed(columns: Ints, values: Floats, entry: int, thinned: bool) -> int:
    return columns[entry] * int(values[entry] != 0) if thinned else columns[entry]


@Kernel
def multiply(
    block: Block,
    width: Width,
    heads: int,
    starts: Ints,
    columns: Ints,
    values: Floats,
    x: Floats,
    distant: bool,
    thinned: bool,
    bias: Floats,
    plus: Floats,
    plus_factor: float,
    relu: bool,
    out: Floats,
) -> None:
    """out = relu(A x + plus_factor plus + bias). `distant` says that x is too large for the caches.

    If A is `thinned`, its zeros multiply x's first row, which stays in the cache. A branch would be mispredicted.
    """
    stride = heads * size(width)
    last = starts[block.stop] - 1
    for head in range(heads):
        offset = head * size(width)
        for part in range(spans(width)):
            span = span_of(width, part)
            start = load(at(bias, offset), span) if given(bias) else zeros(span)
            for i in range(block.start, block.stop):
                prefetch(at(out, (i + _ROWS_AHEAD) * stride + offset), span)
                tile = fma(plus_factor, load(at(plus, i * stride + offset), span), start) if given(plus) else start
                for entry in range(starts[i], starts[i + 1]):
                    if distant:
                        coming = _needed(columns, values, min(entry + _AHEAD, last), thinned)
                        prefetch(at(x, coming * stride + offset), span)
                    row = load(at(x, _needed(columns, values, entry, thinned) * stride + offset), span)
                    tile = fma(values[entry * heads + head], row, tile)
                store(at(out, i * stride + offset), span, where_positive(tile, tile) if relu else tile)


@Kernel
def entry_dots(
    block: Block, width: Width, heads: int, starts: Ints, rows: Ints, columns: Ints, x: Floats, y: Floats, out: Floats
) -> None:
    """out[entry (i, j), head] = x_i · y_j over the head's columns."""
    stride, last = heads * size(width), starts[block.stop] - 1
    for head in range(heads):
        offset = head * size(width)
        for part in range(spans(width)):
            span = span_of(width, part)
            for entry in range(starts[block.start], starts[block.stop]):
                prefetch(at(y, columns[min(entry + _AHEAD, last)] * stride + offset), span)
                left = load(at(x, rows[entry] * stride + offset), span)
                product = dot(left, load(at(y, columns[entry] * stride + offset), span), span)
                out[entry * heads + head] = product + out[entry * heads + head] if part else product


@Kernel
def largest(block: Block, width: Width, starts: Ints, columns: Ints, values: Floats, x: Floats, out: Floats) -> None:
    """out_i = the entrywise maximum of x_j over row i's non-zero entries, or 0 if it has none."""
    stride = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        for i in range(block.start, block.stop):
            tile, seen = zeros(span), False
            for entry in range(starts[i], starts[i + 1]):
                if values[entry]:
                    row = load(at(x, columns[entry] * stride), span)
                    tile, seen = maximum(tile, row) if seen else row, True
            store(at(out, i * stride), span, tile)


@Kernel
def sum_where_equal(
    block: Block,
    width: Width,
    starts: Ints,
    columns: Ints,
    values: Floats,
    x: Floats,
    y: Floats,
    z: Floats,
    out: Floats,
) -> None:
    """out_i = Σ z_j, or Σ 1 without z, over row i's non-zero entries, in the columns where x_i = y_j."""
    stride = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        for i in range(block.start, block.stop):
            tile, own = zeros(span), load(at(x, i * stride), span)
            for entry in range(starts[i], starts[i + 1]):
                if values[entry]:
                    place = columns[entry] * stride
                    amount = load(at(z, place), span) if given(z) else zeros(span) + 1
                    tile = tile + where_equal(own, load(at(y, place), span), amount)
            store(at(out, i * stride), span, tile)


@Kernel
def compare_rows(block: Block, width: int, starts: Ints, columns: Ints, left: Ints, right: Ints, out: Ints) -> None:
    """out[k] = (how many columns rows left[k] and right[k] share, whether row left[k] has column right[k])."""
    for k in range(block.start, block.stop):
        theirs, stop = starts[right[k]], starts[right[k] + 1]
        shared = joined = 0
        for mine in range(starts[left[k]], starts[left[k] + 1]):
            while theirs < stop and columns[theirs] < columns[mine]:
                theirs += 1
            shared += theirs < stop and columns[theirs] == columns[mine]
            joined += columns[mine] == right[k]
        out[2 * k], out[2 * k + 1] = shared, joined
