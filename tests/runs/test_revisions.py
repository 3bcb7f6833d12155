"""A run's id changes when its numbers would, and only then."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from gearflow.catalogue.parts import PARTS
from gearflow.common.folders import PACKAGE
from gearflow.runs.revisions import RELEASED, is_numerical
from tools import release
from tools.probes import probes

PROBES = probes()
RECORDED = json.loads(release.RECORDED.read_bytes())
AGAIN = "run `python -m tools.release`"
MODELS = {"gcn", "pairnorm", "gear", "fixed", "filled"}
SPEC = """
datasets: [circles]
models: [gcn, pairnorm, {name: gear, use: geargnn, decay: auto}, {name: fixed, use: geargnn, decay: 4},
         {name: filled, use: sgc, missing: 0.5, fill: mean}]
"""
IDS = """
import json, pathlib
from gearflow.runs.identity import Identifier
from gearflow.spec.load import load_spec
study, identifier = load_spec(pathlib.Path("spec.yaml")), Identifier()
print(json.dumps({r.model: identifier.planned(r, identifier.source(study.datasets[r.dataset])).id for r in study.runs}))
"""


@pytest.mark.parametrize("name", PROBES)
def test_no_formula_changes_unannounced(name):
    now = release.measured(PROBES[name])
    assert now["revisions"] == RECORDED.get(name, {}).get("revisions"), AGAIN
    assert release.agrees(now, RECORDED[name]), "the numbers moved: raise the part's revision, and " + AGAIN


def test_every_part_is_probed_and_watched_for_edits():
    probed = {used for probe in PROBES.values() for used in probe.parts}
    assert probed == {(slot, name) for slot in PARTS for name in PARTS[slot]}
    assert all(is_numerical(PARTS[slot][name].module) for slot, name in probed)


def test_the_shipped_digests_are_those_of_this_code():
    assert json.loads(RELEASED.read_bytes()) == release.module_digests(), AGAIN


class Copy:
    """A checkout to edit."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("gearflow", "tools"):
            shutil.copytree(PACKAGE.parent / name, folder / name)
        (folder / "spec.yaml").write_text(SPEC)
        self.before = self.ids()

    def python(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(self.folder)}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)

    def ids(self):
        done = self.python("-c", IDS)
        assert not done.returncode, done.stderr
        return json.loads(done.stdout)

    def edit(self, file, pattern, replacement):
        path = self.folder / "gearflow" / file
        text, count = re.subn(pattern, replacement, path.read_text(encoding="utf-8"))
        assert count
        path.write_text(text, encoding="utf-8")

    def retrained(self):
        return {model for model, run_id in self.ids().items() if run_id != self.before[model]}


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "retrained"),
    [
        ("tasks/splits.py", "Use fewer folds", "Try fewer folds", set()),
        ("ops/cpu/sparse.py", r"\brow\b", "line", set()),
        ("report/build.py", r"\Z", "SCALE = 2\n", set()),
        ("catalogue/options.py", "The learning rate", "The size of a step", set()),
        ("models/norms/pairnorm.py", "EPSILON = 1e-6", "EPSILON = 1e-2", {"pairnorm"}),
        ("data/statistics.py", '"diameter": lower', '"diameter": 10 * lower', {"gear"}),
        ("data/features/fills.py", r"absent, column_means", "absent, 2 * column_means", {"filled"}),
        ("ops/aggregate.py", r"\Z", "SCALE = 2\n", MODELS),
    ],
)
def test_an_edit_in_a_checkout_retrains_the_runs_that_use_it(copy, file, pattern, replacement, retrained):
    copy.edit(file, pattern, replacement)
    assert copy.retrained() == retrained


def test_a_release_retrains_only_the_runs_whose_formula_changed(copy):
    few = ("defaults", "norm=pairnorm", "norm=pairnorm-si", "skip=gear")  # a copy compiles its kernels anew
    copy.edit("../tools/release.py", r"in probes\(\).items\(\)", f"in ((name, probes()[name]) for name in {few})")
    (copy.folder / "gearflow/models/skips/gear.py").rename(copy.folder / "gearflow/models/skips/decaying.py")
    copy.edit("catalogue/parts.py", r"skips\.gear:", "skips.decaying:")
    copy.edit("training/optimiser.py", "_EPSILON", "_TINY")
    copy.edit("models/norms/pairnorm.py", "pooled=True", "pooled=False")
    assert copy.retrained() == MODELS
    refusal = copy.python("-m", "tools.release")
    assert refusal.returncode and refusal.stderr.count("=") == refusal.stderr.count("norm=pairnorm\n") == 1

    copy.edit("catalogue/parts.py", 'pairnorm:PairNorm"', 'pairnorm:PairNorm", revision=1000')
    copy.edit("common/version.py", "VERSION = .*", 'VERSION = "99.0.0"')
    assert not copy.python("-m", "tools.release").returncode
    assert copy.retrained() == {"pairnorm"}
