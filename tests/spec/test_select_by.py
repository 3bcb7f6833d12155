"""`select_by: auto` is the usual metric of whatever the labels turn out to be."""

import pytest

from gearflow.catalogue.options import identity
from gearflow.errors import InputError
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
