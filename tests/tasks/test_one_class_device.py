import numpy as np
import pytest
import torch

from gearflow.tasks.one_class import OneClass
from gearflow.tasks.one_class_device import formulas


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("classes", [2, 6])
def test_each_metric_is_the_one_on_the_host(classes, ties):
    """Of six classes, one is only predicted and one is never met."""
    random = np.random.default_rng(0)
    labels = random.integers(min(classes, 4), size=199)
    noise = random.integers(4, size=(199, classes)) if ties else random.standard_normal((199, classes))
    scores = (noise + np.eye(classes)[labels] - 99 * (np.arange(classes) == 5)).astype(np.float32)
    expected = {name: metric(scores, labels) for name, metric in OneClass(classes).metrics(labels).items()}
    on_device = formulas(labels, classes, torch.device("cpu"))
    found = {name: metric(torch.from_numpy(scores)).item() for name, metric in on_device.items()}
    assert found == pytest.approx(expected, rel=1e-14, abs=0)
    assert found["accuracy"] == expected["accuracy"]
