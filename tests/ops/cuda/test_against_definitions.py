"""Each op's Triton kernels against its plain definition: under Triton's interpreter, and on a GPU if there is one."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
import torch

from gearflow.training.devices import op_cases
from tests.models.test_every_model import STATIC, over
from tests.ops.cuda import cases
from tests.small_graphs import small_settings

pytest.importorskip("triton")

# Over a tile of a dense product; then one column, under a sector, whole tiles, and several with one column over.
WIDTHS = [67, *(pytest.param(width, marks=pytest.mark.slow) for width in (1, 2, 7, 16, 50, 64, 100, 128, 257))]


@pytest.fixture(scope="module", params=["interpreter", "gpu"])
def run(request):
    """Calls a check with its device. The interpreter must be chosen before Triton is imported, so it has a process."""
    if request.param == "gpu":
        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")
        yield lambda check, *arguments: check("cuda", *arguments)
        return
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TRITON_INTERPRET", "1")
            pool.submit(int).result()
        yield lambda check, *arguments: pool.submit(check, "cpu", *arguments).result()


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", op_cases.ops(1))
def test_values_and_gradients(run, name, width):
    run(op_cases.check_op, name, width)


@pytest.mark.parametrize(
    "check",
    [
        cases.check_many_tiles,
        cases.check_mask_bits,
        cases.check_huge_numbers,
        cases.check_nearly_equal_rows,
        cases.check_nan_passes,
        cases.check_no_entries,
        pytest.param(cases.check_distant_rows, marks=pytest.mark.slow),
    ],
)
def test_extremes(run, check):
    run(check)


def test_an_epoch_of_geargnn_is_the_cpus(run):
    run(cases.check_model, small_settings("geargnn", layers=4, width=7))


@pytest.mark.slow
@over(STATIC)
def test_an_epoch_of_every_model_is_the_cpus(run, settings):
    run(cases.check_model, settings.changed(layers=4) if "layers" in settings.options else settings)
