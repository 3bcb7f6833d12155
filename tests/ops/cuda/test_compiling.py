"""Every launch that the ops make compiles for an A100 and an H100. Triton has its own assembler, and needs no GPU."""

import re
from types import SimpleNamespace

import pytest
import torch

pytest.importorskip("triton")

from triton.backends.compiler import GPUTarget
from triton.runtime import jit

from gearflow.ops.aggregate import aggregate
from gearflow.ops.cuda.launch import KERNELS, in_order
from gearflow.ops.dispatch.paths import path_on, using_path
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Sparse
from gearflow.training.devices import op_cases
from tests.models.test_every_model import STATIC, over
from tests.ops.cuda import cases
from tests.small_graphs import small_settings

MOST_SHARED_BYTES = 48 * 1024  # what every card has
SLOW = [pytest.param(*case, marks=pytest.mark.slow) for case in [(75, 50), (80, 1), (80, 64), (90, 257), (90, 4096)]]


def assert_all_compile(monkeypatch, arch, launches):
    """Triton specialises a kernel on its arguments as it would for a real launch. Only the driver is a stand-in."""
    driver = SimpleNamespace(
        get_current_device=lambda: f"sm_{arch}",
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", arch, 32),
    )
    monkeypatch.setattr(jit, "driver", SimpleNamespace(active=driver))
    variants = {
        KERNELS[name].jitted.warmup(*in_order(*arguments), grid=grid, **KERNELS[name].options): name
        for name, grid, *arguments in launches.seen
    }
    for compiled, name in variants.items():
        assert compiled.asm["cubin"] and f".target sm_{arch}" in compiled.asm["ptx"], name
        assert not re.search(r"\b(atom|red|mma|wgmma)\.", compiled.asm["ptx"]), name
        assert compiled.metadata.shared <= MOST_SHARED_BYTES, name


@pytest.mark.parametrize(("arch", "width"), [(80, 50), (90, 100), *SLOW])
def test_each_kernel_compiles_without_atomics_or_tensor_cores(monkeypatch, arch, width):
    with using_path("triton"), op_cases.Launches() as launches:
        for function, *shapes in op_cases.ops(width).values():
            op_cases.results(function, shapes, "meta")
        cases.epoch(small_settings("geargnn", width=width), "meta")
    assert {name for name, *_ in launches.seen} == set(KERNELS)
    assert_all_compile(monkeypatch, arch, launches)


@pytest.mark.slow
@over(STATIC)
def test_every_models_launches_compile(monkeypatch, settings):
    with using_path("triton"), op_cases.Launches() as launches:
        cases.epoch(settings, "meta")
    assert launches.seen
    assert_all_compile(monkeypatch, 90, launches)


def test_only_the_triton_path_launches_and_only_in_float32():
    def count(path, dtype):
        x = torch.ones(3, 3, device="meta", dtype=dtype)
        with using_path(path), op_cases.Launches() as mode:
            linear(x, x)
        return len(mode.seen)

    assert [count("triton", torch.float32), count("triton", torch.float64), count("cpu", torch.float32)] == [1, 0, 0]
    with using_path("triton"):
        assert (path_on("cuda:1"), path_on("cpu"), path_on("mps")) == ("triton", "cpu", "plain")


def test_a_graph_on_another_device_is_refused():
    edges, x = op_cases.matrix(torch.ones(1)), torch.ones(op_cases.SOURCES, 3, device="meta")
    with using_path("triton"), pytest.raises(RuntimeError, match="one device"):
        aggregate(Sparse(edges.pattern, edges.values.to("meta")), x)
