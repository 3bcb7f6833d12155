"""The benchmark times the same models on both sides."""

import os
from pathlib import Path

import pytest
import torch

from benchmarks import graphs, timing
from benchmarks.cases import Case, twins
from tests.small_graphs import CLASSES, FEATURES, clustered_task, inputs_of, network_for

BASELINE = Path(os.environ.get("GEARFLOW_BASELINE") or Path(__file__).parents[2] / "shared" / "yardstick.py")


def copy_conv(ours, theirs):
    if hasattr(ours, "own_weight"):
        theirs.lin_r.weight.data, theirs.lin_l.weight.data = ours.own_weight.T, ours.weight.T
        theirs.lin_l.bias.data = ours.bias
        return
    theirs.lin.weight.data, theirs.bias.data = ours.weight.T, ours.bias
    if hasattr(ours, "score"):
        theirs.att_dst.data, theirs.att_src.data = (
            h.weights.view(1, 1, -1) for h in (ours.score.own, ours.score.other)
        )


@pytest.mark.skipif(not BASELINE.is_file(), reason="needs the PyG baseline script: set GEARFLOW_BASELINE to its path")
@pytest.mark.parametrize("layers", [2, 7])
@pytest.mark.parametrize("model", sorted({model for model, _ in twins()}))
def test_a_twin_gives_the_logits_of_the_baseline(model, layers):
    baseline, task = timing.import_baseline(BASELINE), clustered_task()
    assert {model for model, _ in twins()} == set(baseline.MODELS)
    ours = network_for(Case("cora", model, layers).settings())
    if model == "gcnii":
        theirs = baseline.GCNII(layers, FEATURES, 50, CLASSES)
        for mine, other in ((ours.first, theirs.first), (ours.last, theirs.last)):
            other.weight.data, other.bias.data = mine.weight.T, mine.bias
        for weights, conv in zip(ours.weights, theirs.convs, strict=True):
            conv.weight1.data = weights[0]
    else:
        theirs = baseline.Stack(model, layers, FEATURES, 50, CLASSES)
        for mine, other in zip(
            [*(layer.backbone for layer in ours.layers), ours.classifier], theirs.convs, strict=True
        ):
            copy_conv(mine, other)
    data = graphs.as_pyg(task)
    expected = theirs.eval()(data.x, data.edge_index)[0]
    torch.testing.assert_close(ours(inputs_of(task)).scores, expected, rtol=1e-3, atol=2e-4)
