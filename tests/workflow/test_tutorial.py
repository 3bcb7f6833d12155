import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pandas as pd

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorials_commands_end_in_good_predictions(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL))
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

    three_seeds, fourth_seed = map(int, re.findall(r"Runs trained: (\d+)", done.stdout))
    assert three_seeds == 3 * fourth_seed
    table = pd.read_csv(tmp_path / "shop" / "predictions.csv", dtype={"id": str})
    assert list(table.id) == [f"{number:04}" for number in range(600)]
    truth = pd.Series(["books", "garden", "toys"]).repeat(200).to_numpy()
    assert (table.predicted == truth)[table.label.isna()].mean() > 0.6  # guessing gives a third
