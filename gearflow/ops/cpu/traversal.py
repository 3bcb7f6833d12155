"""Kernels that cross a graph many times while its data are prepared. They take NumPy arrays, and need no torch."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from scipy.sparse import csr_array

from gearflow.ops.cpu.compilation import compile_kernel
from gearflow.ops.cpu.tiles import Width, load, prefetch, size, span_of, spans, store, where_positive, width_type, zeros

_INTS, _FLOATS = types.int32[::1], types.float32[::1]
_AHEAD = 24  # entries between asking for a row and using it

_compiled: Callable[..., Callable[..., None]] = cache(compile_kernel)


def diffused(operator: csr_array, values: np.ndarray, free: np.ndarray, steps: int) -> np.ndarray:
    """X ← values + free ⊙ (operator X), `steps` times from X = values, which are 0 where `free` is true.

    Products are rounded before they are added, so every processor gives the same bits.
    """
    width = values.shape[1]
    kernel = _compiled(_diffuse, (width_type(width), _INTS, _INTS, *[_FLOATS] * 5))
    matrix = *_pattern(operator), operator.data.astype(np.float32, copy=False)
    fixed = [np.require(each, np.float32, ["C", "W"]).ravel() for each in (values, free)]
    x, spare = fixed[0].copy(), np.empty_like(fixed[0])
    for _ in range(steps):
        kernel(width, *matrix, *fixed, x, spare)
        x, spare = spare, x
    return x.reshape(values.shape)


def hops_from(adjacency: csr_array, start: int) -> np.ndarray:
    """Every node's distance from `start`, in a connected, symmetric graph."""
    hops = np.full(adjacency.shape[0], -1, np.int32)
    _compiled(_search, (_INTS, _INTS, types.int64, _INTS))(*_pattern(adjacency), start, hops)
    return hops


def _pattern(matrix: csr_array) -> list[np.ndarray]:
    return [np.require(each, np.int32, ["C", "W"]) for each in (matrix.indptr, matrix.indices)]


@intrinsic
def _at(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])

    return types.CPointer(array.dtype)(array, index), generate


def _diffuse(
    width: Width,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    free: np.ndarray,
    x: np.ndarray,
    out: np.ndarray,
) -> None:
    stride, last = size(width), len(columns) - 1
    for part in range(spans(width)):
        span = span_of(width, part)
        for i in range(len(starts) - 1):
            tile = zeros(span)
            for entry in range(starts[i], starts[i + 1]):
                prefetch(_at(x, columns[min(entry + _AHEAD, last)] * stride), span)
                tile = tile + weights[entry] * load(_at(x, columns[entry] * stride), span)
            tile = where_positive(load(_at(free, i * stride), span), tile)
            store(_at(out, i * stride), span, tile + load(_at(values, i * stride), span))


def _search(starts: np.ndarray, columns: np.ndarray, start: int, hops: np.ndarray) -> None:
    """Breadth first. Once a level has many edges, it is quicker for each node that is left to look for a neighbour in
    that level, and stop at the first (Beamer et al., 2012).
    """
    nodes = len(hops)
    queue = np.empty(nodes, np.int32)
    queue[0], hops[start] = start, 0
    first, end, depth = 0, 1, 0
    edges, edges_left = starts[start + 1] - starts[start], len(columns)
    while first < end < nodes:
        level, first = queue[first:end], end
        edges_left -= edges
        if 4 * edges < edges_left + nodes:
            for node in level:
                for other in columns[starts[node] : starts[node + 1]]:
                    if hops[other] < 0:
                        hops[other], queue[end] = depth + 1, other
                        end += 1
        else:
            for node in range(nodes):
                if hops[node] < 0:
                    for other in columns[starts[node] : starts[node + 1]]:
                        if hops[other] == depth:
                            hops[node], queue[end] = depth + 1, node
                            end += 1
                            break
        depth, edges = depth + 1, 0
        for node in queue[first:end]:
            edges += starts[node + 1] - starts[node]
