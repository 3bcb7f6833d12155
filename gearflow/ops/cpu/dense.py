"""Kernels for products of a tall matrix with a small one.

They work on strips of rows, so that a strip's masked copy is used while it is still in the nearest cache. They ask for
the next strip a little at a time, so that it arrives while they multiply.

`width` counts the body's columns. A `tail` of a few more would waste most of a vector, and has loops of its own.
"""

from gearflow.ops.cpu.arguments import Block, Floats, Mask, at, given
from gearflow.ops.cpu.entrywise import drop_stretch
from gearflow.ops.cpu.launch import Kernel, helper
from gearflow.ops.cpu.panels import (
    GROUP,
    MOST_TAIL,
    PANEL_ROWS,
    add_outer,
    add_terms,
    panel_of,
    pop_row,
    store_tail,
    tail_panel,
)
from gearflow.ops.cpu.tiles import (
    LANES,
    VECTORS,
    Width,
    bounds,
    in_pairs,
    load,
    prefetch_stretch,
    reach,
    size,
    span_of,
    spans,
    store,
    where_positive,
    zeros,
)

STRIP = 64
WIDEST_SPAN = LANES * VECTORS


def split(columns: int, depth: int) -> tuple[int, int]:
    """The widths of the body and of the tail. Narrower vectors waste too little for a tail to pay."""
    tail = columns % LANES if LANES == 16 and depth >= LANES and columns % LANES <= MOST_TAIL else 0
    return columns - tail, tail


def packed_size(body: int, depth: int) -> int:
    """At least as many floats as `pack_weights` writes."""
    return (-(-body // WIDEST_SPAN) * WIDEST_SPAN + LANES) * depth


@Kernel
def pack_weights(
    block: Block, width: Width, tail: int, depth: int, weight: Floats, down: int, across: int, bias: Floats, out: Floats
) -> None:
    """Lay out the matrix of weight[k down + column across] in the order in which `multiply` reads it, aligned.

    That is each span's rows, and then the tail's vectors: one for each group of rows, and one for each row left over.
    The last of them has the tail's bias.
    """
    for part in range(spans(width)):
        start, stop = bounds(span_of(width, part))
        for k in range(depth):
            row = at(out, (part * depth + k) * reach(width) - start)
            for column in range(start, stop):
                row[column] = weight[k * down + column * across]
    vectors, groups = at(out, spans(width) * depth * reach(width)), depth // GROUP
    last = groups + depth % GROUP
    for lane in range((last + 1) * LANES if tail else 0):
        vectors[lane] = 0
    for column in range(tail):
        own = at(weight, (size(width) + column) * across)
        for k in range(groups * GROUP):
            vectors[k // GROUP * LANES + column * GROUP + k % GROUP] = own[k * down]
        for k in range(groups * GROUP, depth):
            vectors[(groups + k % GROUP) * LANES + column * GROUP] = own[k * down]
        if given(bias):
            vectors[last * LANES + column * GROUP] = bias[size(width) + column]


@helper
def _multiply_tail(
    height: int, tail: int, depth: int, x: Floats, packed: Floats, relu: bool, out: Floats, step: int
) -> None:
    groups, left = depth // GROUP, depth % GROUP
    for first in range(0, height, PANEL_ROWS):
        rows, source = min(PANEL_ROWS, height - first), at(x, first * depth)
        panel = tail_panel(at(packed, (groups + left) * LANES))
        for k in range(groups):
            panel = add_terms(panel, at(source, k * GROUP), depth, rows, at(packed, k * LANES), GROUP)
        for k in range(left):
            panel = add_terms(panel, at(source, groups * GROUP + k), depth, rows, at(packed, (groups + k) * LANES), 1)
        for r in range(PANEL_ROWS):
            tile, panel = pop_row(panel)
            store_tail(at(out, (first + r) * step), tail if r < rows else 0, tile, relu)


@Kernel
def multiply(
    block: Block,
    width: Width,
    tail: int,
    depth: int,
    x: Floats,
    before: Mask,
    packed: Floats,
    bias: Floats,
    relu: bool,
    after: Mask,
    plus: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """out = after(relu(before(x) weight + bias)) + plus. `scratch` has a strip of x, or of out, for each block."""
    columns = size(width) + tail
    spare = at(scratch, block.number * STRIP * max(depth, columns))
    for top in range(block.start, block.stop, STRIP):
        height = min(STRIP, block.stop - top)
        source, result = at(x, top * depth), at(out, top * columns)
        if before.threshold:
            drop_stretch(source, top * depth, height * depth, before, spare)
            source = spare
        target = spare if after.threshold else result
        for part in range(spans(width)):
            span = span_of(width, part)
            start = load(bias, span) if given(bias) else zeros(span)
            weights = at(packed, part * depth * reach(width) - bounds(span)[0])
            for first in range(0, height, PANEL_ROWS):
                rows = min(PANEL_ROWS, height - first)
                if part == 0:
                    prefetch_stretch(at(x, (top + STRIP + first) * depth), PANEL_ROWS * depth)
                    prefetch_stretch(at(result, (first + 2 * PANEL_ROWS) * columns), PANEL_ROWS * columns)
                    if given(plus):
                        prefetch_stretch(at(plus, (top + first) * columns), PANEL_ROWS * columns)
                panel = panel_of(start)
                for k in range(depth):
                    row = load(at(weights, k * reach(width)), span)
                    panel = add_outer(panel, at(source, first * depth + k), depth, rows, row)
                for r in range(PANEL_ROWS):
                    tile, panel = pop_row(panel)
                    if r < rows:
                        store(at(target, (first + r) * columns), span, where_positive(tile, tile) if relu else tile)
        if tail:
            weights = at(packed, spans(width) * depth * reach(width))
            _multiply_tail(height, tail, depth, source, weights, relu, at(target, size(width)), columns)
        if after.threshold:
            drop_stretch(spare, top * columns, height * columns, after, result)
        if given(plus):
            for k in range(height * columns):
                result[k] += plus[top * columns + k]


@helper
def _add_transposed_tail(height: int, tail: int, depth: int, x: Floats, y: Floats, step: int, sums: Floats) -> None:
    """sums += yᵀ x, whose rows are as long as those of x, and so fill their vectors."""
    width = in_pairs(depth)
    for part in range(spans(width)):
        span = span_of(width, part)
        panel = panel_of(zeros(span))
        for i in range(height):
            panel = add_outer(panel, at(y, i * step), 1, tail, load(at(x, i * depth), span))
        for r in range(PANEL_ROWS):
            tile, panel = pop_row(panel)
            store(at(sums, r * depth), span, tile + load(at(sums, r * depth), span))


@Kernel
def multiply_transposed(
    block: Block, width: Width, tail: int, depth: int, x: Floats, mask: Mask, y: Floats, scratch: Floats, sums: Floats
) -> None:
    """sums[block] = mask(x)ᵀ y. `scratch` has for each block a span of a strip of y, a strip of x, and a strip more."""
    columns = size(width) + tail
    aligned = at(scratch, block.number * STRIP * (WIDEST_SPAN + 2 * depth))
    spare = at(aligned, STRIP * WIDEST_SPAN)
    tail_sums, own = at(spare, STRIP * depth), at(sums, block.number * depth * columns)
    for k in range(MOST_TAIL * depth):
        tail_sums[k] = 0
    share = -(-STRIP // -(-depth // PANEL_ROWS))  # the next strip's rows that each panel asks for
    for top in range(block.start, block.stop, STRIP):
        height = min(STRIP, block.stop - top)
        source, ahead = at(x, top * depth), top + STRIP
        if mask.threshold:
            drop_stretch(source, top * depth, height * depth, mask, spare)
            source = spare
        for part in range(spans(width)):
            span = span_of(width, part)
            factors = at(aligned, -bounds(span)[0])
            for i in range(height):
                store(at(factors, i * reach(width)), span, load(at(y, (top + i) * columns), span))
            for first in range(0, depth, PANEL_ROWS):
                rows = min(PANEL_ROWS, depth - first)
                if ahead < top + 2 * STRIP:
                    prefetch_stretch(at(x, ahead * depth), share * depth)
                    prefetch_stretch(at(y, ahead * columns), share * columns)
                    ahead += share
                panel = panel_of(zeros(span))
                for i in range(height):
                    row = load(at(factors, i * reach(width)), span)
                    panel = add_outer(panel, at(source, i * depth + first), 1, rows, row)
                for r in range(PANEL_ROWS):
                    tile, panel = pop_row(panel)
                    if r < rows:
                        place = at(own, (first + r) * columns)
                        store(place, span, tile if top == block.start else tile + load(place, span))
        if tail:
            _add_transposed_tail(height, tail, depth, source, at(y, top * columns + size(width)), columns, tail_sums)
    for column in range(tail):
        for k in range(depth):
            own[k * columns + size(width) + column] = tail_sums[column * depth + k]
