import re
from pathlib import Path

import pytest

from gearflow.cli.main import main

GOOD = "datasets: [cora, citeseer]\nmodels: [gcn, dgn]\nlayers: [2, 16]\n"


@pytest.fixture
def validate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def validate(files, *arguments):
        for name, text in files.items():
            Path("specs", name).parent.mkdir(parents=True, exist_ok=True)
            Path("specs", name).write_text(text)
        with pytest.raises(SystemExit) as stop:
            main(["validate", *arguments])
        return stop.value.code, *capsys.readouterr()

    return validate


def test_runs_and_cost(validate):
    code, output, _ = validate({"a.yaml": GOOD, "paper/b.yaml": GOOD + "lr: {tune: {low: 0.1, high: 1}}"})
    assert code == 0
    assert re.fullmatch(
        r"specs/a.yaml: 40 runs, about \d+ min of one core and [\d.]+ MB of disk.\nspecs/paper/b.yaml: 800 runs, .*\n",
        output,
    )
    assert "a.yaml: 8 runs" in validate({}, "a", "--scale", "smoke", "--datasets", "cora")[1]


def test_all_specs_are_checked_and_a_shared_fault_is_shown_once(validate):
    child = GOOD + "extends: _base.yaml\n"
    files = {
        "_base.yaml": "lr: 0",
        "a.yaml": child,
        "b.yaml": child,
        "c.yaml": GOOD + "quick: {seds: 1}",
        "d.yaml": GOOD,
    }
    code, output, errors = validate(files)
    assert code == 2
    assert [line.split(": ")[0] for line in errors.splitlines()] == ["specs/_base.yaml:1", "specs/c.yaml:4"]
    assert output.startswith("specs/d.yaml: 40 runs")


def test_a_protocol_caught_by_a_wildcard_is_no_fault(validate):
    assert validate({"_base.yaml": "lr: 1"}, "specs/_base.yaml")[0] == 0


def test_explain_gives_each_value_its_source(validate):
    output = validate({"a.yaml": GOOD + "recipe: authors"}, "--explain")[1]
    rows = [re.split(r"\s{2,}", line.strip()) for line in output.partition("\ndgn\n")[2].splitlines()]
    assert ["layers", "[2, 16]", "specs/a.yaml:3"] in rows
    assert ["norm", "dgn", "defines dgn"] in rows
    assert ["groups", "10", "default"] in rows
    assert [row[1:] for row in rows if row[0] == "norm_scale"] == [
        ["0.001", "recipe authors", "where layers is 2"],
        ["0.03", "recipe authors", "where dataset is cora and layers is 16"],
        ["0.005", "recipe authors", "where dataset is citeseer and layers is 16"],
    ]


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({}, [], "new-spec"),
        ({"depth.yaml": GOOD}, ["dept"], "Did you mean `depth`?"),
        ({"depth.yaml": GOOD}, ["--scale", "smal"], "no scale"),
        ({"depth.yaml": GOOD}, ["--datasets", "coar"], "Did you mean `cora`?"),
    ],
)
def test_bad_arguments(validate, files, arguments, words):
    code, _, errors = validate(files, *arguments)
    assert code == 2
    assert words in errors
