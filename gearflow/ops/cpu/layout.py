"""Kernels that lay out a sparse matrix: from a dense one, and from a list of entries."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gearflow.ops.cpu.arguments import Block, Floats, Ints, at
from gearflow.ops.cpu.launch import Kernel

MARKS = 32
"""How many entries of a row one int32 marks."""

_WORD = 2**MARKS - 1


@intrinsic
def _marks_of(_: Any, row: Any) -> Any:
    """Bit k says that row[k] is not zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), MARKS)
        values = builder.load(builder.bitcast(args[0], vector.as_pointer()), align=4)
        marks = builder.bitcast(builder.fcmp_unordered("!=", values, vector(None)), ir.IntType(MARKS))
        return builder.zext(marks, ir.IntType(64))

    return types.int64(row), generate


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)


@Kernel
def mark_nonzeros(block: Block, width: int, words: int, x: Floats, marks: Ints, counts: Ints) -> None:
    """marks[i] has a bit for each entry of row i that is not zero, in `words` words, and counts[i] their number."""
    for i in range(block.start, block.stop):
        row, count = at(x, i * width), 0
        for word in range(words):
            first, found = word * MARKS, 0
            if first + MARKS <= width:
                found = _marks_of(at(row, first))
            else:
                for k in range(first, width):
                    found |= int(row[k] != 0) << (k - first)
            marks[i * words + word] = found
            count += _count_bits(found)
        counts[i] = count


@Kernel
def gather_marked(
    block: Block, width: int, words: int, x: Floats, marks: Ints, starts: Ints, rows: Ints, columns: Ints, out: Floats
) -> None:
    """The row, column and value of each marked entry."""
    for i in range(block.start, block.stop):
        entry, stop, word = starts[i], starts[i + 1], 0
        while entry < stop:
            left = marks[i * words + word] & _WORD
            # An empty word writes too, and is written over: whether it is empty would be a mispredicted branch.
            while True:
                rows[entry], columns[entry] = i, word * MARKS + _lowest_bit(left)
                entry += int(left != 0)
                left &= left - 1
                if not left:
                    break
            word += 1
    for entry in range(starts[block.start], starts[block.stop]):
        out[entry] = x[rows[entry] * width + columns[entry]]


@Kernel
def sort_by_row(
    block: Block,
    width: int,
    entries: int,
    height: int,
    listed_rows: Ints,
    listed_columns: Ints,
    starts: Ints,
    rows: Ints,
    columns: Ints,
    places: Ints,
) -> None:
    """A stable counting sort, launched as a single block. places[k] is where entry k stood in the list."""
    for i in range(height + 1):
        starts[i] = 0
    for place in range(entries):
        starts[listed_rows[place]] += 1
    for i in range(height):
        starts[i + 1] += starts[i]
    for place in range(entries - 1, -1, -1):
        row = listed_rows[place]
        starts[row] -= 1
        entry = starts[row]
        rows[entry], columns[entry], places[entry] = row, listed_columns[place], place
