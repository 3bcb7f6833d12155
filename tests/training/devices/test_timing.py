from types import SimpleNamespace

import pytest

from gearflow.training.devices import timing
from gearflow.training.devices.samples import sample_settings


@pytest.mark.parametrize("recording", [0, 0.4, 3])
def test_the_time_of_recording_is_not_spread_over_the_epochs(monkeypatch, recording):
    def train(task, settings, seed):
        return SimpleNamespace(status="ok", path="plain", train_seconds=recording + 0.004 * settings.training.epochs)

    monkeypatch.setattr(timing, "train", train)
    assert timing.epoch_ms(None, sample_settings("gcn"), 1.5) == (pytest.approx(4), "plain")
