import numpy as np
import pytest
import torch

from gearflow.training.replay.op_list import OpList


def test_a_replay_reads_the_same_memory_and_keeps_python_numbers():
    x, total, factor = torch.tensor([[1.0, 2.0]]), torch.zeros(2), 10
    recorder = OpList()
    recorder.record(lambda: total.add_((x * factor).squeeze_(0).flip(0)))
    x.copy_(torch.tensor([[3.0, 4.0]]))
    total.zero_()
    factor = 1000
    recorder.replay()
    recorder.replay()
    assert total.tolist() == [80, 60]


@pytest.mark.parametrize(
    "work",
    [
        lambda x: x.sum().item(),
        lambda x: bool(x.any()),
        lambda x: x.tolist(),
        lambda x: x.cpu(),
        lambda x: np.asarray(x),
        lambda x: x.nonzero(),
        lambda x: x[x > 0],
        lambda x: x.long().bincount(),
        lambda x: x.new_tensor([1.0]),
        lambda x: torch.from_numpy(np.ones(2)),
        lambda x: torch.rand(2),
    ],
)
def test_work_that_needs_the_host_is_refused(work):
    x = torch.ones(3)
    with pytest.raises(RuntimeError, match="needs the host"):
        OpList().record(lambda: work(x))
