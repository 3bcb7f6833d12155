"""The counts that stand in for a GPU: that they count rightly, and that a layer stays within its share."""

import pytest
import torch

from benchmarks.cases import Case
from benchmarks.gpu_counts import Counter, counted, gearflow_counts, pyg_counts
from tests.small_graphs import clustered_task

pytestmark = pytest.mark.filterwarnings("ignore:.*[Ss]parse")
NODES, WIDTH = 2100, 20


def test_a_case_worked_by_hand():
    def prepare():
        x = torch.ones(100, device="meta")
        return lambda: ((x + 1).view(10, 10).T * 2, torch.ones(9999) + 1, x.new_empty(50))

    # The sum and the product launch. They and x are alive together, and the sum has gone before the last is made.
    assert counted(Counter(), prepare) == (2, 3 * 400)


@pytest.mark.parametrize(("model", "launches", "activations"), [("gcn", 8, 1), ("geargnn", 16, 2)])
def test_what_a_hidden_layer_adds(model, launches, activations):
    pytest.importorskip("triton")
    task = clustered_task(NODES)

    def added(count):
        shallow, deep = (count(Case("cora", model, layers, WIDTH), task) for layers in (6, 7))
        return deep.launches - shallow.launches, deep.peak_bytes - shallow.peak_bytes

    ours, theirs = added(gearflow_counts), added(pyg_counts)
    assert ours == (launches, pytest.approx(activations * 4 * NODES * WIDTH, rel=0.1))
    assert ours[1] < theirs[1] / 2
