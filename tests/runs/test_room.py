import re
from pathlib import Path

import pytest
import yaml

from gearflow.runs import cost
from gearflow.runs.room import lack_of_room, notes_on_room
from gearflow.spec.load import load_spec
from gearflow.spec.single_model import model_settings
from gearflow.workflow.planning.check import check_study

GIB = 2**30
LARGE = cost.Size(nodes=1_700_000, edges=11_600_000, features=128, nonzeros=128 * 1_700_000, classes=40)
DEEP = {"layers": 32, "width": 64}


@pytest.mark.parametrize(
    ("model", "options", "gibibytes", "changed"),
    [
        ("geargnn", DEEP | {"layers": 128}, 10, {"batching"}),
        ("geargnn", DEEP | {"layers": 1024}, 12, {"batching", "batch_size"}),
        ("geargnn", DEEP | {"layers": 256, "self_training": 1.0}, 12, set()),
        ("gcn", {"width": 1024, "layers": 3, "batching": "neighbours"}, 12, {"width", "batch_size"}),
    ],
)
def test_a_refusal_names_settings_that_are_valid_and_fit(model, options, gibibytes, changed):
    reason = lack_of_room(model_settings(model, **options), LARGE, gibibytes * GIB)
    fix = yaml.safe_load("\n".join(re.findall("`(.*?)`", reason))) or {}
    assert fix.keys() == changed
    if fix:
        assert cost.memory(model_settings(model, **options | fix), LARGE) <= gibibytes * GIB
    else:
        assert reason.endswith("a larger machine.")


def test_a_gpu_keeps_the_activations_of_its_runs():
    settings = model_settings("geargnn", layers=256, width=64)
    assert lack_of_room(settings, LARGE, 8 * GIB) and not lack_of_room(settings, LARGE, 8 * GIB, on_cpu=False)


def test_batches_bound_the_memory_of_depth_and_small_ones_cost_time():
    full, clusters = (model_settings("geargnn", **DEEP, batching=kind) for kind in ("full", "clusters"))
    assert cost.memory(clusters, LARGE) < cost.memory(full, LARGE) / 5
    assert cost.epoch_seconds(clusters.changed(batch_size=100), LARGE) > 1.2 * cost.epoch_seconds(clusters, LARGE)


def test_a_plugin_whose_weights_cannot_fit_is_never_built(project):
    Path("specs/net.py").write_text(
        "import torch\nclass Net(torch.nn.Module):\n"
        "    def __init__(self, in_channels, out_channels, hidden_channels, num_layers): raise SystemExit\n"
        "    def forward(self, x, edge_index): ...\n"
    )
    study = load_spec(project.spec("models: [{use: 'net.py:Net', layers: 10000, width: 65536}]"))
    check_study(study)
    (note,) = notes_on_room(study)
    assert "its weights alone need more memory" in note
