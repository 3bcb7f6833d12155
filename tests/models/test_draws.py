import torch

from gearflow.models import network
from gearflow.models.draws import bookmark
from tests.small_graphs import clustered_task, inputs_of, network_for, small_settings


def test_recomputation_rewinds_the_devices_generator_in_every_segment(monkeypatch):
    """A second CPU generator stands in for a GPU's. The first segment is given no tensor to tell the device by."""
    generator, devices = torch.Generator(), set()
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: generator.get_state())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: generator.set_state(state))
    monkeypatch.setattr(network, "bookmark", lambda device: devices.add(device) or bookmark(torch.device("cuda")))
    model, inputs = network_for(small_settings("gcn")).train(), inputs_of(clustered_task())
    for layer in model.layers:
        layer.backbone.register_forward_hook(lambda *call: call[2] * torch.rand(call[2].shape, generator=generator))

    found = []
    for model.recompute in (False, True):
        torch.manual_seed(0)
        generator.manual_seed(0)
        gradients = torch.autograd.grad(model(inputs).scores.sin().sum(), list(model.parameters()))
        found.append((gradients, generator.get_state(), torch.get_rng_state()))
    torch.testing.assert_close(*found, rtol=0, atol=0)
    assert devices == {next(model.parameters()).device}
