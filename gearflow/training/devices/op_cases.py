"""Each op on awkward shapes, and the comparison of its Triton kernels with its plain definition."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from gearflow.ops.aggregate import aggregate, entry_dots
from gearflow.ops.attention import additive_scores, edge_softmax
from gearflow.ops.descent import descend
from gearflow.ops.dispatch.paths import using_path
from gearflow.ops.dropout import Mask, dropout
from gearflow.ops.extremes import at_least, neighbour_max
from gearflow.ops.linear import linear
from gearflow.ops.normalise import normalise_rows, scale_columns, standardise_columns
from gearflow.ops.similarity import add_by_similarity
from gearflow.ops.sparse import Sparse

KEY = 0x7234_5678_FFFF_FF00  # its low word wraps within the first rows
ROWS = 70  # a tile of a dense product, and part of another
NODES, SOURCES = 11, 19

Op = Callable[..., Tensor]
Shape = tuple[int, ...]


class Launches(TorchDispatchMode):
    """Lists the arguments of each Triton launch."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: list[Any] = []

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op.name() == "gearflow::launch":
            self.seen.append(args)
        return op(*args, **kwargs or {})


@cache
def _awkward(every_row: bool) -> scipy.sparse.csr_array:
    """Two hubs side by side and one in the last row, which all name source 0 so often that the transpose has one too.

    Some entries weigh 0, among them all of row 5. Rows 0 and 7 are empty, and so is the last column.
    """
    random = np.random.default_rng(0)
    lengths = np.array([0, 1, 300, 129, 33, 2, 128, 0, 8, 3, 140]) + every_row
    starts = np.concatenate([[0], lengths.cumsum()])
    columns = random.integers(SOURCES - 1, size=starts[-1]) * (random.random(starts[-1]) < 0.7)
    values = random.random(starts[-1]) * (random.random(starts[-1]) < 0.8)
    values[starts[5] : starts[6]] = 0
    if every_row:
        values[starts[:-1]] = 1
    return scipy.sparse.csr_array((values, columns, starts), shape=(NODES, SOURCES))


def matrix(like: Tensor, every_row: bool = False) -> Sparse:
    return Sparse.of(_awkward(every_row), like.device, like.dtype)


def mask(like: Tensor | None = None) -> Mask:
    """Its key is in a tensor beside `like`, if that is given."""
    return Mask(KEY if like is None else torch.tensor([0, KEY], device=like.device)[1], 3 * 2**30, 4.0)


def _with_zero_row(x: Tensor) -> Tensor:
    return x * (torch.arange(len(x), device=x.device) != 2).unsqueeze(1)


def _standardise(pooled: bool) -> Op:
    def results(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        out, mean, variance = standardise_columns(x + 3, gain, bias, pooled=pooled, epsilon=1e-5, relu=pooled)
        return torch.cat([out, mean[None], variance[None]])

    return results


def ops(width: int, rows: int = ROWS) -> dict[str, tuple[Any, ...]]:
    """For each name, a function and the shapes of its inputs."""
    tall, row, sources, targets = (rows, width), (width,), (SOURCES, width), (NODES, width)
    entries, heads = _awkward(False).nnz, 1 + width % 7
    return {
        "dropout": (lambda x: dropout(x, mask()), tall),
        "linear": (lambda x, w, b: linear(x, w, b, mask=mask(x), relu=True), (rows, 67), (67, width), row),
        "bare linear": (linear, tall, (width, 7)),
        "frozen linear": (lambda x: linear(x, x.detach()[:9].T), tall),
        "first linear": (lambda w, b: linear(w.new_ones(rows, 3), w, b, mask=mask()), (3, width), row),
        "sparse features": (lambda w: linear(matrix(w), w, mask=mask(w)), sources),
        "aggregate": (
            lambda x, b, p: aggregate(matrix(x), x, b, plus=p, plus_factor=0.3, relu=True),
            sources,
            row,
            targets,
        ),
        "heads": (lambda v, x: aggregate(Sparse(matrix(x).pattern, v), x), (entries, 3), (SOURCES, 3 * width)),
        "dots": (lambda x, y: entry_dots(matrix(x).pattern, x, y), targets, sources),
        "maximum": (lambda x: neighbour_max(matrix(x), x + (x.round() - x).detach()), sources),
        "scores": (lambda halves: additive_scores(matrix(halves).pattern, halves), (SOURCES, 2 * heads)),
        "softmax": (lambda s: edge_softmax(matrix(s, every_row=True), 32 * s), (entries + NODES, heads)),
        "similarity": (lambda x, y, z: add_by_similarity(_with_zero_row(x), y + x, -0.3, z), tall, tall, tall),
        "pooled columns": (_standardise(pooled=True), tall, row, row),
        "columns": (_standardise(pooled=False), tall, row, row),
        "scale": (lambda x, g, b: scale_columns(x, g, b, True), tall, row, row),
        "rows": (lambda x: normalise_rows(_with_zero_row(x), epsilon=1e-2), tall),
        "centred rows": (lambda x: normalise_rows(x, epsilon=1e-2, centre=True, share=1 / width), tall),
        "floor": (at_least, tall, row),
        **{rule: (_steps(rule), (rows * width,)) for rule in ("sgd", "rmsprop", "adam", "adamw")},
    }


def _steps(rule: str) -> Op:
    """Three steps: with numbers, with a tensor in their place, and with a rate for each value."""

    def values_and_moments(start: Tensor) -> Tensor:
        values, decays = start.detach().clone(), start.detach().abs() / 8
        moments, scalars = values.new_zeros(2, len(values)), (-0.25, -0.125, 0.01)
        forms: list[Any] = [(scalars, None), (values.new_tensor(scalars), None), (scalars, decays + 0.5)]
        for form, factors in forms:
            descend(rule, values, values.cos() + 2, moments, decays, factors, form)
        return torch.cat([values[None], moments])

    return values_and_moments


def results(function: Op, shapes: Sequence[Shape], device: str, dtype: torch.dtype = torch.float32) -> list[Tensor]:
    """The function's value on random inputs, and its gradients if it has any."""
    random = torch.Generator().manual_seed(0)
    leaves = [torch.randn(shape, generator=random).to(device, dtype).requires_grad_() for shape in shapes]
    out = function(*leaves)
    if not out.requires_grad:
        return [out]
    return [out, *torch.autograd.grad(out, leaves, torch.randn(out.shape, generator=random).to(out))]


def compare(device: str, function: Op, *shapes: Shape) -> None:
    with using_path("triton"), Launches() as launches:
        found = results(function, shapes, device)
    if not launches.seen:
        raise AssertionError("no kernel was launched")
    for fast, plain in zip(found, results(function, shapes, "cpu", torch.float64), strict=True):
        torch.testing.assert_close(fast.cpu().double(), plain, rtol=0, atol=2e-5 * max(1, plain.abs().max().item()))


def check_op(device: str, name: str, width: int, rows: int = ROWS) -> None:
    compare(device, *ops(width, rows)[name])
