import torch

from gearflow.training.process import exact_sums


def settings():
    filled = torch.utils.deterministic.fill_uninitialized_memory
    return torch.are_deterministic_algorithms_enabled(), filled, torch.backends.cudnn.enabled


def test_exact_sums_turn_off_cudnn_and_leave_the_callers_settings():
    with exact_sums():
        assert settings() == (True, False, False)
    assert settings() == (False, True, True)
