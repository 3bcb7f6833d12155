"""Choosing between the plain definitions and the kernels, and dropout keys that live in a tensor."""

import inspect

import numpy as np
import pytest
import scipy.sparse
import torch

from gearflow.ops.aggregate import _RowSums
from gearflow.ops.dispatch import on_cpu
from gearflow.ops.dispatch.paths import path_on, using_path
from gearflow.ops.dropout import Mask, draw_key, draw_mask, dropout, keys_from
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Pattern, Sparse


def takes_a_kernel(device="cpu"):
    out = linear(torch.ones(3, 3, device=device), torch.ones(3, 3, device=device, requires_grad=True))
    return out.grad_fn.name() == "_LinearBackward"


def test_the_switch_nests_and_a_gpu_is_plain_by_default():
    assert (path_on("cpu"), path_on("cuda:1"), takes_a_kernel()) == ("cpu", "plain", True)
    with using_path("plain"):
        with using_path("cpu"):
            assert takes_a_kernel()
        assert (path_on("cpu"), takes_a_kernel()) == ("plain", False)
    assert takes_a_kernel()


@pytest.mark.parametrize("path", ["plain", "cpu"])
@pytest.mark.parametrize("key", [0, 2**32 - 100, 2**63 - 1, 0x1234_5678_9ABC_DEF0])
@pytest.mark.parametrize("threshold", [1, 2**30, 2**31, 3 * 2**30])
def test_a_mask_is_its_hash_in_unsigned_words(path, key, threshold):
    bits = np.arange(1000, dtype=np.uint32) + np.uint32(key % 2**32)
    bits = (bits ^ bits >> 16) * np.uint32(0x21F0AAAD) ^ np.uint32(key >> 32)
    bits = (bits ^ bits >> 15) * np.uint32(0x735A2D97)
    with using_path(path):
        for form in (key, torch.tensor(key)):
            assert np.array_equal(dropout(torch.ones(1000), Mask(form, threshold, 2.0)), 2 * (bits >= threshold))


@pytest.mark.parametrize("path", ["plain", "cpu"])
def test_a_mask_follows_the_tensor_that_holds_its_key(path):
    keys, x = torch.zeros(2, dtype=torch.int64), torch.ones(100)
    with keys_from(lambda: keys[1]):
        mask = draw_mask(0.5)
    for seed in (1, 2):
        torch.manual_seed(seed)
        expected = dropout(x, draw_mask(0.5))
        torch.manual_seed(seed)
        keys[1] = draw_key()
        with using_path(path):
            assert torch.equal(dropout(x, mask), expected)


def test_a_gpu_has_every_call_that_a_cpu_has():
    pytest.importorskip("triton")
    from gearflow.ops.dispatch import on_gpu

    for name, function in inspect.getmembers(on_cpu, inspect.isfunction):
        if function.__module__ == on_cpu.__name__ and not name.startswith("_"):
            assert [*inspect.signature(getattr(on_gpu, name)).parameters] == [*inspect.signature(function).parameters]


def test_what_only_a_gpu_does_in_plain_pytorch_agrees_with_scipy():
    """Laying out a transpose by sorting, and summing rows as bags. The first and last rows and columns are empty."""
    dense = np.pad(scipy.sparse.random_array((30, 20), density=0.2, rng=np.random.default_rng(0)).toarray(), 1)
    matrix, theirs = (Sparse.of(scipy.sparse.csr_array(each), dtype=torch.float64) for each in (dense, dense.T))
    ours, places = Pattern._sorted((22, 32), matrix.pattern.columns, matrix.pattern.rows)
    for name in ("starts", "rows", "columns"):
        torch.testing.assert_close(getattr(ours, name), getattr(theirs.pattern, name))
    assert places.dtype == torch.int32 and torch.equal(matrix.values[places], theirs.values)

    x = torch.randn(22, 3, dtype=torch.float64, requires_grad=True)
    torch.testing.assert_close(_RowSums.apply(matrix, x), torch.tensor(dense) @ x)
    assert torch.autograd.gradcheck(lambda x: _RowSums.apply(matrix, x), x)
