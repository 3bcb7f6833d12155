import os
import random
from pathlib import Path

import numpy as np
import pytest
import torch

pytest_plugins = ["tests.fixtures.graphs", "tests.fixtures.projects", "tests.fixtures.specs"]

PUBLIC_DATA = Path(os.environ.get("GEARFLOW_MIRROR") or Path(__file__).parents[2] / "shared" / "data")
os.environ["GEARFLOW_OFFLINE"] = "1"  # no test may reach a real download host


@pytest.fixture(autouse=True)
def seeded_generators():
    """So that no test's draws depend on chance, or on the tests that ran before it."""
    random.seed(0)
    np.random.seed(0)
    torch.default_generator.manual_seed(0)


@pytest.fixture
def public_data(monkeypatch):
    """The folder of public graphs, set as the mirror so that no test downloads them."""
    if not (PUBLIC_DATA / "planetoid").is_dir():
        pytest.skip("needs the public graphs: set GEARFLOW_MIRROR to their folder")
    monkeypatch.setenv("GEARFLOW_MIRROR", str(PUBLIC_DATA.resolve()))
    return PUBLIC_DATA.resolve()
