"""`select_by: auto` is the usual metric of whatever the labels turn out to be."""

from dataclasses import replace

import pytest

from gearflow.catalogue.options import identity
from gearflow.catalogue.parts import PARTS
from gearflow.errors import InputError
from gearflow.runs.identity import Identifier
from gearflow.spec.load import load_spec


@pytest.fixture
def options_of(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\n")
    (tmp_path / "nodes.csv").write_text("id,label\na,x\nb,y\n")

    def options_of(dataset, more=""):
        (tmp_path / "spec.yaml").write_text(f"datasets: [{dataset}]\nmodels: [gcn]\n{more}")
        return load_spec(tmp_path / "spec.yaml").runs[0].options

    return options_of


def test_it_is_settled_where_the_spec_tells_the_target(options_of):
    assert options_of("cora")["select_by"] == "accuracy"


def test_unread_labels_keep_the_id_that_accuracy_gave(options_of):
    unset, stated = (
        options_of("{name: own, edges: edges.csv, nodes: nodes.csv}", more) for more in ("", "select_by: accuracy")
    )
    assert (unset["select_by"], identity(unset)) == ("auto", identity(stated))


def test_a_metric_of_another_target_is_refused(options_of):
    with pytest.raises(InputError, match=r"is for numbers, and not for classes\. Use `loss`, `accuracy`"):
        options_of("cora", "select_by: rmse")


@pytest.mark.parametrize(
    ("keys", "more", "message"),
    [
        ("label_scale: log", "select_by: accuracy", "is for classes, and not for numbers"),
        ("label_type: number", "class_weight: balanced", "there are no classes to weigh"),
        ("label: [a, b]", "label_noise: 0.1", "the labels are several labels"),
        ("label_type: multi", "self_training: 1", "the labels are several labels"),
        ("label_type: multi, label_scale: log", "", "`label_scale` is for `label_type: number`"),
    ],
)
def test_what_needs_classes_is_refused_for_labels_that_are_stated_to_be_none(options_of, keys, more, message):
    with pytest.raises(InputError, match=message):
        options_of(f"{{name: own, edges: edges.csv, nodes: nodes.csv, {keys}}}", more)


def test_a_later_revision_of_a_target_counts_wherever_labels_may_turn_out_to_have_it(options_of, tmp_path, monkeypatch):
    options_of("cora, {name: own, edges: edges.csv, nodes: nodes.csv}", "seeds: 1")
    study = load_spec(tmp_path / "spec.yaml")
    monkeypatch.chdir(tmp_path)

    def ids():
        identifier = Identifier()
        return [identifier.planned(run, identifier.source(study.datasets[run.dataset])).id for run in study.runs]

    before = ids()
    monkeypatch.setitem(PARTS["target"], "number", replace(PARTS["target"]["number"], revision=99))
    assert [old == new for old, new in zip(before, ids(), strict=True)] == [True, False]
