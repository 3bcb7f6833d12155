import numpy as np

from gearflow.tasks.batches.order import Shuffled


def test_each_epoch_deals_everything_once_and_a_step_needs_no_earlier_one():
    order = Shuffled(10, 4, seed=0)
    steps = [order.at(step).tolist() for step in range(1, 7)]
    assert list(map(len, steps)) == [4, 3, 3] * 2
    assert sorted(np.concatenate(steps[:3])) == sorted(np.concatenate(steps[3:])) == list(range(10))
    assert steps[:3] != steps[3:]
    assert Shuffled(10, 4, seed=0).at(5).tolist() == steps[4] != Shuffled(10, 4, seed=1).at(5).tolist()
