"""Each op on awkward shapes, and its comparison with the plain definition. The interpreter's process imports this."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse
import torch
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
from gearflow.training.learner import Learner
from tests.small_graphs import clustered_task

KEY = 0x7234_5678_FFFF_FF00  # its low word wraps within the first rows
ROWS = 70  # a tile of a dense product, and part of another
NODES, SOURCES = 11, 19


class Launches(TorchDispatchMode):
    """Lists the arguments of each Triton launch."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op.name() == "gearflow::launch":
            self.seen.append(args)
        return op(*args, **kwargs or {})


@cache
def _awkward(every_row):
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


def matrix(like, every_row=False):
    return Sparse.of(_awkward(every_row), like.device, like.dtype)


def mask(like=None):
    """Its key is in a tensor beside `like`, if that is given."""
    return Mask(KEY if like is None else torch.tensor([0, KEY], device=like.device)[1], 3 * 2**30, 4.0)


def _with_zero_row(x):
    return x * (torch.arange(len(x), device=x.device) != 2).unsqueeze(1)


def _standardise(pooled):
    def results(x, gain, bias):
        out, mean, variance = standardise_columns(x + 3, gain, bias, pooled=pooled, epsilon=1e-5, relu=pooled)
        return torch.cat([out, mean[None], variance[None]])

    return results


def ops(width, rows=ROWS):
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


def _steps(rule):
    """Three steps: with numbers, with a tensor in their place, and with a rate for each value."""

    def values_and_moments(start):
        values, decays = start.detach().clone(), start.detach().abs() / 8
        moments, scalars = values.new_zeros(2, len(values)), (-0.25, -0.125, 0.01)
        for form, factors in [(scalars, None), (values.new_tensor(scalars), None), (scalars, decays + 0.5)]:
            descend(rule, values, values.cos() + 2, moments, decays, factors, form)
        return torch.cat([values[None], moments])

    return values_and_moments


def results(function, shapes, device, dtype=torch.float32):
    """The function's value on random inputs, and its gradients if it has any."""
    random = torch.Generator().manual_seed(0)
    leaves = [torch.randn(shape, generator=random).to(device, dtype).requires_grad_() for shape in shapes]
    out = function(*leaves)
    if not out.requires_grad:
        return [out]
    return [out, *torch.autograd.grad(out, leaves, torch.randn(out.shape, generator=random).to(out))]


def compare(device, function, *shapes):
    with using_path("triton"), Launches() as launches:
        found = results(function, shapes, device)
    assert launches.seen
    for fast, plain in zip(found, results(function, shapes, "cpu", torch.float64), strict=True):
        torch.testing.assert_close(fast.cpu().double(), plain, rtol=0, atol=2e-5 * max(1, plain.abs().max().item()))


def check_op(device, name, width, rows=ROWS):
    compare(device, *ops(width, rows)[name])


def check_many_tiles(device):
    """More parts than `add_up` takes at once, and more tiles than programs, as a large graph has."""
    compare(device, lambda x, w: linear(x, w, mask=mask()), (32 * 65, 3), (3, 2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gearflow.ops.dispatch.on_gpu._programs", lambda x: 2)
        for name in ("similarity", "pooled columns", "scale", "centred rows", "floor", "first linear"):
            check_op(device, name, 50, 90)


def check_mask_bits(device):
    x = torch.randn(45, 50)
    for key in (0, 1, 3 * 2**31 + 5, KEY, 2**63 - 1):
        for threshold in (1, 2**30, 2**31, 2**32 - 2**26):
            with using_path("plain"):
                expected = dropout(x, Mask(key, threshold, 1 / 0.7))
            for form in (key, torch.tensor(key, device=device)):
                with using_path("triton"):
                    assert torch.equal(dropout(x.to(device), Mask(form, threshold, 1 / 0.7)).cpu(), expected)


def check_huge_numbers(device):
    """The even columns have squares that only float64 holds."""
    tall, row = (30, 10), (10,)
    for size in (1e20, 1e30):

        def huge(x, size=size):
            return x * x.new_tensor([size, 1] * 5)

        for pooled in (False, True):
            options = {"pooled": pooled, "epsilon": 1e-5, "relu": False}
            compare(device, lambda x, g, b, o=options: standardise_columns(huge(x), g, b, **o)[0], tall, row, row)
        compare(device, lambda x: normalise_rows(huge(x), epsilon=1e-5, centre=True), tall)
        compare(device, lambda x, y: add_by_similarity(x, huge(y), 0, x), tall, tall)
        compare(device, lambda x, y, size=size: add_by_similarity(huge(x), huge(y), 0, y) / size, tall, tall)


def check_nearly_equal_rows(device):
    x, ones = 100 + 0.01 * torch.randn(300, 10, device=device), torch.ones(10, device=device)
    with using_path("triton"):
        variance = standardise_columns(x, ones, ones, pooled=True, epsilon=0, relu=False)[2]
    torch.testing.assert_close(variance.double(), x.double().var(0, correction=0), rtol=1e-6, atol=0)


def check_nan_passes(device):
    """So that a run that diverges shows it."""
    for name, (function, *shapes) in ops(3, 9).items():
        inputs = [torch.randn(shape) for shape in shapes]
        inputs[0][0] = torch.nan
        with using_path("plain"):
            expected = function(*inputs).isnan()
        with using_path("triton"):
            assert torch.equal(function(*(x.to(device) for x in inputs)).isnan().cpu(), expected), name


def check_no_entries(device):
    empty = Sparse.of(scipy.sparse.csr_array((3, 4)), device)
    x, bias = torch.ones(4, 5, device=device, requires_grad=True), torch.ones(5, device=device)
    with using_path("triton"):
        out = aggregate(empty, x, bias) + neighbour_max(empty, x)
        assert entry_dots(empty.pattern, out, x).shape == (0, 1)
    assert out.eq(1).all() and not torch.autograd.grad(out.sum(), x)[0].any()


def check_distant_rows(device):
    """The last rows lie past entry 2³¹. On a CPU, memory that is never touched is never taken."""
    count, width = 2**24 + 3, 128
    x = torch.empty(count, width, device=device)
    x[-2:] = torch.randn(2, width)
    last = Sparse.of(scipy.sparse.csr_array(([2.0, 3.0], [count - 2, count - 1], [0, 2]), shape=(1, count)), device)
    with using_path("triton"):
        torch.testing.assert_close(aggregate(last, x)[0], 2 * x[-2] + 3 * x[-1])
        torch.testing.assert_close(neighbour_max(last, x)[0], x[-2:].amax(0))
        torch.testing.assert_close(entry_dots(last.pattern, x[-1:], x)[:, 0], x[-2:] @ x[-1], atol=1e-4, rtol=1e-5)


def epoch(settings, device, recompute=False):
    """The loss of a training step, the gradients that it left in the optimiser's moments, and the scores after it."""
    learner = Learner(clustered_task(12), settings, 0, device)
    learner.network.recompute = recompute
    trained = [learner.step(1), learner.optimiser.moments[0]] if learner.optimiser else []
    return [*trained, learner.evaluate().scores]


def check_model(device, settings):
    """Adam moves a weight by lr however small its gradient, so the rate is too low for rounding to show."""
    if settings.is_trained:
        settings = settings.changed(optimizer="adam", lr=1e-7)
    with using_path("triton"), Launches() as launches:
        found = epoch(settings, device, recompute=True)
    assert launches.seen
    for fast, expected in zip(found, epoch(settings, "cpu"), strict=True):
        torch.testing.assert_close(fast.cpu(), expected, rtol=0, atol=3e-4 * expected.abs().max().item())
