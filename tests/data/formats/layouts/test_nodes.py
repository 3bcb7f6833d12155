"""Labels without ids belong to the nodes that the edges count."""

import numpy as np
import pytest

from gearflow.data.matrices import dense
from gearflow.errors import InputError
from tests.fixtures.edges import advice, as_text


def labelled(graph):
    return {
        id: graph.class_names[label] if label >= 0 else None for id, label in zip(graph.ids, graph.labels, strict=True)
    }


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    "nodes",
    [
        "7\n\n8\n7\n8\n",
        "label\n7\n\n8\n7\n8\n\n",
        "# by hand\n7\n\n# checked\n8\n7\n8",
        'kind\n7.0\n""\n8.0\n7.0\n8.0\n',
    ],
)
def test_an_empty_line_is_a_node_without_a_label(read, nodes, start):
    graph = read(edges=as_text(np.array([[0, 1], [2, 4]]) + start), nodes=nodes)
    assert labelled(graph) == {str(at): label for at, label in enumerate(["7", None, "8", "7", "8"], start)}


def test_edges_that_fit_either_numbering_must_be_explained(read):
    files = {"edges": "1 2\n2 3\n", "nodes": "p\nq\np\nq\n"}
    with pytest.raises(InputError, match="no edge names node 0 or node 4") as refusal:
        read(**files)
    assert labelled(read(**files, **advice(refusal)))["1"] == "q"
    assert labelled(read(**files, numbering="from-1"))["1"] == "p"


def test_a_first_line_that_occurs_once_must_be_explained(read):
    files = {"edges": "0 1\n2 4\n", "nodes": "sort\np\nq\np\nq\np\n"}
    with pytest.raises(InputError, match="may be a header") as refusal:
        read(**files)
    assert read(**files, **advice(refusal)).class_names == ["p", "q"]


@pytest.mark.parametrize(("edges", "message"), [("0 1\n2 4\n", "from 0 to 4"), ("a b\nb c\n", "rows by number")])
def test_edges_that_count_other_nodes_are_refused(read, edges, message):
    with pytest.raises(InputError, match=message):
        read(edges=edges, nodes="p\nq\np\nq\n")


def test_a_table_of_features_and_labels_may_lack_ids(read):
    files = {"edges": "0 1\n2 3\n", "nodes": "size,label\n0.5,p\n1.5,q\n2.5,q\n3.5,p\n"}
    with pytest.raises(InputError, match="no column looks like the nodes' ids") as refusal:
        read(**files)
    graph = read(**files, **advice(refusal))
    assert (graph.ids, graph.features.ravel().tolist()) == (list("0123"), [0.5, 1.5, 2.5, 3.5])


def test_a_libsvm_file_has_both_labels_and_features(read):
    graph = read(edges="0 1\n1 2\n", nodes="4 1:0.5 3:2\n5\n4 2:1\n")
    assert labelled(graph) == {"0": "4", "1": "5", "2": "4"}
    assert dense(graph.features).tolist() == [[0.5, 0, 2], [0, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize("array", [["p", "q", "p"], [[1, 0], [0, 1], [1, 0]]])
def test_an_array_of_labels(read, tmp_path, array):
    np.save(path := tmp_path / "y.npy", array)
    assert read(edges="0 1\n1 2\n", nodes=path).labels.tolist() == [0, 1, 0]
