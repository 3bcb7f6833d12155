"""What must hold of both ways to train on pieces of a graph."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gearflow.catalogue.settings import Settings
from gearflow.spec.parsing.problems import SpecError
from gearflow.spec.single_model import model_settings
from gearflow.tasks.nodes import NodeTask
from gearflow.training import loop
from gearflow.training.devices.footprint import tensor_bytes
from gearflow.training.learner import Learner
from gearflow.training.loop import train
from gearflow.training.rehearsal import try_model
from tests.small_graphs import clustered_task, small_settings
from tools import probes

TASK = clustered_task(nodes=240)
BOTH = pytest.mark.parametrize(
    "batches",
    [{"batching": "clusters", "batch_size": 80}, {"batching": "neighbours", "batch_size": 30, "fan_out": 3}],
    ids=["clusters", "neighbours"],
)


@BOTH
def test_it_learns_and_resumes_bit_for_bit(batches, tmp_path, monkeypatch):
    settings, checkpoint = small_settings("gcn", layers=2, norm="batch", **batches), tmp_path / "checkpoint"
    whole = train(TASK, settings, seed=0)
    assert whole.metrics["val_accuracy"] > 0.8

    def interrupt(epoch, loss, score):
        if epoch == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(TASK, settings, seed=0, checkpoint=checkpoint, on_epoch=interrupt)
    resumed = train(TASK, settings, seed=0, checkpoint=checkpoint, recompute=True)
    assert resumed.resumed
    assert (resumed.curve, resumed.metrics) == (whole.curve, whole.metrics)


@BOTH
def test_inductive_steps_see_nothing_of_the_hidden_nodes(batches):
    settings = small_settings("gcn", layers=2, inductive=True, **batches)
    task = NodeTask.split(probes.graph(), settings, 0, 5)
    poisoned = replace(task, features=task.features * np.nan, adjacency=task.adjacency * np.nan)
    losses = [Learner(each, settings, seed=0).epoch(1) for each in (task, poisoned)]
    assert losses[0] == losses[1]


@BOTH
def test_balanced_classes_weigh_in_an_epoch_as_they_do_in_one_step(batches):
    task = replace(TASK, train=np.flatnonzero((TASK.labels > 0) | (np.arange(240) < 20)))
    still = small_settings("mlp", layers=2, dropout=0, class_weight="balanced", optimizer="sgd", lr=1e-9)
    losses = [Learner(task, settings, seed=0).epoch(1) for settings in (still, still.changed(**batches))]
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)


@BOTH
def test_a_plug_in_gets_the_labels_of_its_piece(batches):
    settings = small_settings("gcn", layers=2).changed(
        architecture="plugin", use=f"{probes.PLUG_INS}:Method", **batches
    )
    assert try_model(settings) is None
    numbered = replace(TASK, features=np.arange(240, dtype=np.float32)[:, None])
    inputs = Learner(numbered, settings, seed=0).batching.training(1)[0].inputs
    nodes = inputs.features[:, 0].to(torch.int64).numpy()
    assert sorted(nodes[inputs.train]) == sorted(np.intersect1d(nodes, TASK.train))
    assert np.array_equal(inputs.train_labels, TASK.labels[nodes[inputs.train]])


@BOTH
@pytest.mark.parametrize("sparse", [False, True])
def test_the_memory_on_a_gpu_can_be_counted(batches, sparse):
    settings = small_settings("sage", layers=2, **batches)
    task = NodeTask.split(probes.graph(sparse=sparse), settings, 0, 5)
    assert tensor_bytes(task, settings, "plain", recompute=False) > 0


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        ("sage", {"layers": 2, "fan_out": [15, 10, 5]}, "Give `fan_out` a list of 2"),
        ("sage", {"fan_out": []}, "must be a whole number"),
        ("sage", {"fan_out": [5, 0]}, "from 1 to"),
        ("sage", {"batching": "clusters", "fan_out": 5}, "only where `batching` is neighbours"),
        ("sage", {"batching": "full", "batch_size": 5}, "only where `batching` is not full"),
        ("sage", {"batching": "clusters", "self_training": 1}, "over all nodes"),
        ("geargnn", {}, "Set `contrast_weight: 0"),
        ("dropedge", {}, "already samples"),
        ("revgcn", {}, "a hop for each"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(model, options, reason):
    with pytest.raises(SpecError, match=reason):
        model_settings(model, **{"batching": "neighbours"} | options)


def test_a_plug_in_of_unknown_depth_must_list_its_hops(tmp_path):
    (tmp_path / "flat.py").write_text(
        "import torch\n"
        "class Flat(torch.nn.Linear):\n"
        "    def __init__(self, in_channels, out_channels): super().__init__(in_channels, out_channels)\n"
        "    def forward(self, x, edge_index): return super().forward(x)\n"
    )
    options = {"architecture": "plugin", "use": f"{tmp_path}/flat.py:Flat", "epochs": 1, "batching": "neighbours"}
    assert "a number for each hop" in try_model(Settings.of(options))
    assert try_model(Settings.of(options | {"fan_out": [2]})) is None
