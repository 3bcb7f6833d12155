"""`schedule`, `warmup` and `clip`, against PyTorch's own."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.optim import lr_scheduler

from gearflow.training import loop
from gearflow.training.learner import Learner
from gearflow.training.loop import train
from gearflow.training.schedule import Schedule
from tests.small_graphs import clustered_task, small_settings

TASK = clustered_task(nodes=90)
KINDS = [
    {"schedule": "cosine"},
    {"schedule": "step", "schedule_epochs": 4},
    {"schedule": "plateau", "schedule_epochs": 2},
]


def settings_of(**options):
    return small_settings("gcn", **{"layers": 2, "lr": 0.05, "epochs": 30, "patience": None} | options)


@pytest.mark.parametrize("warmup", [0, 4])
@pytest.mark.parametrize("options", KINDS, ids=str)
def test_the_rates_are_pytorchs(options, warmup):
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1)
    theirs = {
        "cosine": lambda: lr_scheduler.CosineAnnealingLR(optimiser, 30 - warmup),
        "step": lambda: lr_scheduler.StepLR(optimiser, 4, 0.5),
        "plateau": lambda: lr_scheduler.ReduceLROnPlateau(optimiser, "max", 0.5, patience=1, threshold=0),
    }[options["schedule"]]()
    scores = (np.random.default_rng(0).random(30) + np.arange(30) / 20).round(1).tolist()
    expected = [0.25, 0.5, 0.75, 1][:warmup]
    for score in scores[warmup:]:
        expected.append(optimiser.param_groups[0]["lr"])
        optimiser.step()
        theirs.step(*[score] if options["schedule"] == "plateau" else [])
    ours = Schedule(settings_of(**options, warmup=warmup).training)
    assert [ours.factor(epoch, scores[: epoch - 1]) for epoch in range(1, 31)] == pytest.approx(expected)
    assert expected[-1] < 0.2


def test_the_loop_warms_up_and_clips_as_pytorch_does():
    settings = settings_of(optimizer="sgd", lr=2.0, dropout=0, weight_decay=0.01, warmup=3, clip=0.05, epochs=6)
    learner = Learner(TASK, settings, seed=0)
    twin, losses = copy.deepcopy(learner.network), []
    optimiser = torch.optim.SGD(
        [{"params": [p], "weight_decay": twin.weight_decays().get(p, 0)} for p in twin.parameters()]
    )
    for rate in (2 / 3, 4 / 3, 2, 2, 2, 2):
        loss = F.cross_entropy(twin(learner.inputs).scores[TASK.train], torch.tensor(TASK.labels[TASK.train]))
        optimiser.zero_grad()
        loss.backward()
        assert torch.nn.utils.clip_grad_norm_(twin.parameters(), 0.05) > 0.05
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.step()
        losses.append(loss.item())
    assert train(TASK, settings, seed=0).curve["train_loss"] == pytest.approx(losses, rel=1e-4)


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_a_scheduled_run_resumes_exactly_and_a_refit_repeats_its_rates(options, tmp_path, monkeypatch):
    settings = settings_of(**options, warmup=2, clip=0.5)
    whole = train(TASK, settings, seed=0)
    assert whole.curve != train(TASK, settings.changed(schedule="none"), seed=0).curve

    def interrupt(epoch, loss, score):
        if epoch == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(TASK, settings, seed=0, checkpoint=tmp_path / "checkpoint", on_epoch=interrupt)
    resumed = train(TASK, settings, seed=0, checkpoint=tmp_path / "checkpoint")
    assert resumed.resumed and (resumed.curve, resumed.metrics) == (whole.curve, whole.metrics)

    unsplit = replace(TASK, validation=TASK.test[:0], test=TASK.test[:0])
    refitted = train(unsplit, settings, seed=0, refit=True, earlier_scores=whole.curve["val_score"][:25])
    assert refitted.curve["train_loss"] == whole.curve["train_loss"][:25]
    assert train(unsplit, settings, seed=0, refit=True).epochs == 30
