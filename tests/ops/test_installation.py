"""Kernels on other processors, and their cache."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

MULTIPLY = """
import torch
from gearflow.ops.linear import linear
assert linear(torch.ones(3, 20), torch.ones(20, 20)).eq(20).all()
"""


def start(code, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | environment, stdout=subprocess.PIPE, text=True
    )


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
def test_jobs_that_start_together_compile_once(tmp_path):
    jobs = [start(MULTIPLY, XDG_CACHE_HOME=str(tmp_path), NUMBA_DEBUG_CACHE="1") for _ in range(3)]
    logs = "".join(job.communicate()[0] for job in jobs)
    assert [job.returncode for job in jobs] == [0, 0, 0]
    assert (logs.count(f"data saved to '{tmp_path}"), logs.count("data loaded from")) == (2, 4)  # of two kernels


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
def test_a_damaged_cache_is_compiled_again(tmp_path):
    """In a process of its own, which damaged machine code could end."""
    code = f"""
from pathlib import Path
import torch
from gearflow.ops.cpu import entrywise
from gearflow.ops.cpu.arguments import Mask
from gearflow.ops.cpu.launch import Kernel

for pattern, damage in [
    ("*.nbc", lambda data: data),
    ("*.nb[ic]", lambda data: data[:100]),
    ("*.nbc", lambda data: data[:200] + bytes(2000) + data[2200:]),
    ("*.nbi", lambda data: bytes(len(data))),
    ("*.sha256", lambda data: b""),
    ("*.nbc", lambda data: data),
]:
    for file in Path({str(tmp_path)!r}).rglob(pattern):
        file.write_bytes(damage(file.read_bytes()))
    x = torch.ones(3)
    Kernel(entrywise.drop._function)(1, 3, x, Mask(0, 0, 3.0), x)
    assert x.tolist() == [3, 3, 3]
"""
    job = start(code, XDG_CACHE_HOME=str(tmp_path), NUMBA_DEBUG_CACHE="1")
    log = job.communicate()[0]
    assert (job.returncode, log.count("data saved to"), log.count("data loaded from")) == (0, 5, 1)


def test_kernels_work_without_a_place_for_the_cache(tmp_path):
    (tmp_path / "file").touch()
    assert start(MULTIPLY, XDG_CACHE_HOME=str(tmp_path / "file")).wait() == 0


def test_the_ops_need_only_the_numerical_libraries():
    """As on a bare machine that is borrowed to check a GPU."""
    code = """
import importlib.util, pkgutil, sys
sys.modules.update(dict.fromkeys(["platformdirs", "yaml", "safetensors", "pandas", "pyarrow", "sklearn", "rich"]))
import gearflow.ops
if importlib.util.find_spec("triton"):
    for module in pkgutil.walk_packages(gearflow.ops.__path__, "gearflow.ops."):
        importlib.import_module(module.name)
"""
    assert start(code + MULTIPLY).wait() == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="narrows an x86 processor's features")
@pytest.mark.parametrize("features", ["+sse2", pytest.param("+avx", marks=pytest.mark.slow)])
def test_narrower_vectors_give_the_same_results(features):
    """Vectors of four floats are also the shape that ARM processors get."""
    code = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import test_kernels as t"
    code += "; t.check_every_op(50); t.check_every_op(17)"
    assert start(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES=features).wait() == 0
