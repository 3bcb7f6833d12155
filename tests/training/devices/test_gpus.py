import pytest
import torch

from gearflow.training.devices.gpus import Gpu, Unusable, probe, visible_gpus


def test_a_slurm_job_takes_no_gpu_that_it_was_not_given(monkeypatch):
    card = type("Card", (), {"uuid": "aaaa", "name": "Made-up 10", "total_memory": 10})
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: card)
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert visible_gpus() == []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    assert visible_gpus() == [Gpu("cuda:0", "aaaa", "Made-up 10", 10)]


def test_the_probe_runs_a_kernel_and_looks_at_its_result(monkeypatch):
    probe("cpu")
    with pytest.raises(Unusable):
        probe("cuda:99")
    monkeypatch.setattr(torch.Tensor, "__matmul__", lambda left, right: left)
    with pytest.raises(Unusable, match="sums 512 ones to 64"):
        probe("cpu")
