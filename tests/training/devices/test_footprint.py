import pytest
import torch

from benchmarks.cases import Case
from benchmarks.gpu_counts import gearflow_counts
from gearflow.training.devices.footprint import Peak, tensor_bytes
from gearflow.training.devices.samples import MODELS, random_task, sample_settings

pytest.importorskip("triton")

TASK = random_task(nodes=5000, edges=20_000, features=32, classes=7)


def test_the_peak_counts_each_living_storage_once():
    with Peak() as peak:
        first = torch.empty(1000, device="meta")
        view, second = first[:10], first + 1
        del first, second  # the view keeps the first
        torch.empty(1500, device="meta"), torch.empty(10**6)
    assert peak.peak_bytes == 4 * (1000 + 1500) and len(view) == 10


def test_a_gcn_keeps_one_matrix_a_layer_and_far_fewer_when_it_recomputes():
    def matrices(layers, recompute=False):
        return tensor_bytes(TASK, sample_settings("gcn", layers=layers), "kernels", recompute) / (4 * 5000 * 24)

    deep = matrices(17)
    assert (deep - matrices(5)) / 12 == pytest.approx(1.1, abs=0.1) and matrices(17, recompute=True) < 0.8 * deep


QUICK = [("geargnn", "kernels"), ("gat", "plain")]
ALL = [
    (model, path) for model in MODELS if model not in ("label-propagation", "janossy") for path in ("kernels", "plain")
]


@pytest.mark.parametrize(
    ("model", "path"), [c if c in QUICK else pytest.param(*c, marks=pytest.mark.slow) for c in ALL]
)
def test_the_booking_is_within_three_tenths_above_the_benchmarks_peak(monkeypatch, model, path):
    settings = sample_settings(model)
    monkeypatch.setattr(Case, "settings", lambda case: settings)
    peak = gearflow_counts(Case("", model, 4), TASK, path.replace("kernels", "triton")).peak_bytes
    assert peak <= tensor_bytes(TASK, settings, path, recompute=False) <= 1.3 * peak
