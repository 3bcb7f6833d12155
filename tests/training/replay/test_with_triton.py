"""The path that a GPU takes, as nearly as a CPU can: Triton's kernels under its interpreter, recorded and replayed."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

from gearflow.training.loop import train
from tests.small_graphs import clustered_task
from tests.training.replay.test_epochs import DRAWING, TRAINED, assert_same, settings_of

pytest.importorskip("triton")


@pytest.fixture(scope="module")
def interpreter():
    """It must be chosen before Triton is imported, so it has a process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TRITON_INTERPRET", "1")
            pool.submit(int).result()
        yield pool


@pytest.mark.parametrize(
    ("model", "options", "recompute"),
    [
        ("geargnn", {"optimizer": "adam"}, False),
        pytest.param("geargnn", DRAWING | {"layers": 4}, True, marks=pytest.mark.slow),
        *(pytest.param(model, {}, False, marks=pytest.mark.slow) for model in TRAINED),
    ],
)
def test_replayed_kernels_give_the_bits_of_eager_ones(interpreter, model, options, recompute):
    run = clustered_task(nodes=12), settings_of(model, **options, epochs=3), 0
    eager, replayed = (
        interpreter.submit(train, *run, path=path, recompute=recompute).result()
        for path in ("kernels", "kernels+replay")
    )
    assert (eager.path, replayed.path) == ("kernels", "kernels+replay")
    assert_same(replayed, eager)
    assert replayed.curve["train_loss"] == pytest.approx(train(*run, path="plain").curve["train_loss"], rel=1e-3)
