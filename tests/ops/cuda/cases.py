"""The kernels' extremes, beyond the cases of the self-check. The interpreter's process imports this."""

import pytest
import scipy.sparse
import torch

from gearflow.ops.aggregate import aggregate, entry_dots
from gearflow.ops.dispatch.paths import using_path
from gearflow.ops.dropout import Mask, dropout
from gearflow.ops.extremes import neighbour_max
from gearflow.ops.linear import linear
from gearflow.ops.normalise import normalise_rows, standardise_columns
from gearflow.ops.similarity import add_by_similarity
from gearflow.ops.sparse import Sparse
from gearflow.training.devices.op_cases import KEY, Launches, check_op, compare, mask, ops
from gearflow.training.learner import Learner
from tests.small_graphs import clustered_task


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
