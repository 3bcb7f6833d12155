"""Whatever validation lets through must train: a senseless combination is refused there, and not midway."""

import contextlib
import random

import pytest

from gearflow.catalogue.declaration import declared
from gearflow.catalogue.kinds import Choice, Flag, Number
from gearflow.catalogue.options import GROUPS, OPTIONS
from gearflow.errors import InputError
from gearflow.spec.single_model import model_settings
from tests.small_graphs import NODE_MODELS

OF_THE_MODEL = {option.name for title in GROUPS.keys() - {"Data", "Running"} for option in declared(GROUPS[title])}
OF_THE_MODEL.remove("metrics")


def candidates(kind):
    assert isinstance(kind, Choice | Flag | Number)
    if isinstance(kind, Number):
        return [*([0, 1, 2, 3, 4] if kind.whole else [0, 0.3, 1]), *kind.also]
    return kind.words if isinstance(kind, Choice) else [True, False]


@pytest.mark.slow
@pytest.mark.parametrize("model", NODE_MODELS)
def test_random_accepted_settings_take_a_training_step(model):
    from gearflow.training.rehearsal import try_model

    draw = random.Random(model)
    for _ in range(25):
        options = {"epochs": 1} if model == "boosting" else {"layers": draw.choice([1, 2, 3, 5])}
        settings = model_settings(model, **options)
        for _ in range(15):
            name = draw.choice(sorted(settings.options.keys() & OF_THE_MODEL))
            more = options | {name: draw.choice(candidates(OPTIONS[name].kind))}
            with contextlib.suppress(InputError):
                settings, options = model_settings(model, **more), more
        assert try_model(settings) is None, options
