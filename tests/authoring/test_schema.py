import json
import re
from pathlib import Path

import jsonschema
import pytest

from gearflow.authoring import manual
from gearflow.authoring.schema import SCHEMA_FILE, schema_text
from gearflow.spec.load import SCALES, load_spec
from gearflow.spec.parsing.document import read_document
from gearflow.spec.parsing.problems import Problems

ROOT = Path(__file__).parents[2]
EDITOR = jsonschema.Draft7Validator(json.loads(schema_text()))


def test_the_generated_files_are_current():
    fix = "run `python -m gearflow.authoring.manual`"
    assert SCHEMA_FILE.read_text(encoding="utf-8") == schema_text(), fix
    assert (ROOT / manual.PAGE).read_text(encoding="utf-8") == manual.page_text(), fix


def test_the_schema_is_a_schema():
    jsonschema.Draft7Validator.check_schema(EDITOR.schema)


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/**/*.yaml")), ids=lambda path: path.stem)
def test_shipped_specs_satisfy_the_editor_and_load_at_every_scale(path, monkeypatch):
    monkeypatch.setattr("gearflow.spec.sections.datasets.data_fault", lambda role, file: None)  # users fetch the data
    EDITOR.validate(read_document(path, Problems()).plain())
    if not path.name.startswith("_"):
        assert all(load_spec(path, scale=scale).runs for scale in SCALES)


def test_the_manuals_examples_are_valid(write):
    for file in ("data/edges.csv", "data/nodes.csv"):
        write("", file)
    write((ROOT / "specs/examples/my_models.py").read_bytes(), "specs/my_models.py")
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/specs.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) > 3
    for text in examples:
        name = re.match(r"# (specs/\S+)", text)
        path = write(text, name[1] if name else "specs/example.yaml")
        EDITOR.validate(read_document(path, Problems()).plain())
        assert path.name.startswith("_") or load_spec(path).runs


@pytest.mark.parametrize(
    "wrong",
    [
        {"layerz": 2},
        {"layers": [2, 0]},
        {"models": ["gcnn"]},
        {"models": [{"use": "gcn", "hops": 2}]},
        {"datasets": [{"name": "g", "lable": "y"}]},
        {"missing": {"tune": [0, 0.5]}},
        {"lr": {"by_dataset": {"cora": {"tune": {"low": 1}}}}},
        {"quick": {"epochs": "few"}},
    ],
    ids=str,
)
def test_the_editor_and_validate_refuse_the_same_things(faults, wrong):
    spec = {"datasets": ["cora"], "models": ["gcn"]} | wrong
    assert not EDITOR.is_valid(spec)
    assert faults(json.dumps(spec), scale="quick")
