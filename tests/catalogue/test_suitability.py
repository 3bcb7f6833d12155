from dataclasses import replace

import pytest

from gearflow.catalogue.declaration import ARCHITECTURES
from gearflow.catalogue.options import OPTIONS
from gearflow.catalogue.suitability import LABEL_TYPE, MODEL, RULES, only
from gearflow.errors import InputError
from gearflow.runs.prepared import require_suited


@pytest.fixture
def declare(monkeypatch):
    """Puts one declaration in place of the real ones."""
    return lambda *values, **needed: monkeypatch.setattr(
        "gearflow.catalogue.suitability.RULES", only(*values, why="so it is", **needed)
    )


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.subject}-{rule.key}")
def test_a_rule_names_what_exists(rule):
    assert rule.key == LABEL_TYPE or rule.key in OPTIONS
    assert any(map(rule.covers, ARCHITECTURES)) if rule.subject == MODEL else rule.subject in OPTIONS


def test_a_model_for_another_task_is_refused_with_the_reason_and_the_fix(declare, faults):
    declare(MODEL, "sgc", task="links")
    assert faults("datasets: [cora, digits]\nmodels:\n- gcn\n- sgc") == [
        "spec.yaml:4: `sgc` cannot work with `task: nodes`: so it is. Remove it from `models`, or use `task: links`."
    ]


@pytest.mark.parametrize("value", ["0.1", "[0, 0.1]", "{tune: [0, 0.1]}", "{tune: {low: 0, high: 0.1}}"])
def test_an_option_is_refused_once_wherever_it_could_take_such_a_value(declare, faults, value):
    declare("drop_edge", label_type="number")
    (fault,) = faults(f"datasets: [cora]\nmodels: [gcn, gat]\ndrop_edge: {value}")
    assert (
        fault == "spec.yaml:3: `drop_edge: 0.1` cannot work where the labels are classes: so it is. Set `drop_edge: 0`."
    )


def test_a_recipe_gives_way_and_a_definition_does_not(declare, load, faults):
    declare("contrast_weight", task="links")
    assert load("datasets: [cora]\nmodels: [geargnn]").runs[0].options["contrast_weight"] == 0
    declare("skip", "gear", task="links")
    assert "`skip: gear` (defines geargnn, in `geargnn`) cannot" in faults("datasets: [cora]\nmodels: [geargnn]")[0]


def test_a_guessed_label_type_meets_the_same_rule_after_reading(load, read):
    graph = read(nodes="id,x,label\n1,1,a\n2,2,b\n3,4,a\n4,3,b\n", edges="source,target\n1,2\n2,3\n3,4\n")
    runs = load("datasets: [digits]\nmodels: [gcn, {use: mlp, label_noise: 0.1}]").runs
    require_suited(runs, graph)
    with pytest.raises(InputError, match=r"^[^\n]*`label_noise: 0\.1` cannot work where the labels are numbers[^\n]*$"):
        require_suited(runs, replace(graph, label_type="number"))
