"""Labels without ids belong to the nodes that the edges count."""

import numpy as np
import pandas as pd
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


CLASSES = np.array([1, 2, 0, 0, 2, 1, 1, 0])
PATH = np.column_stack([np.arange(7), np.arange(7) + 1])[::-1]
AS_PANDAS = pd.Series(CLASSES).to_csv(index=False)


def numbers(graph):
    return [int(graph.class_names[label]) for label in graph.labels]


@pytest.mark.parametrize("start", [0, 1])
def test_a_first_zero_is_in_doubt_if_the_last_node_has_no_edge(read, start):
    files = {"edges": as_text(PATH + start), "nodes": AS_PANDAS}
    with pytest.raises(InputError, match="header that pandas writes") as refusal:
        read(**files)
    assert numbers(read(**files, **advice(refusal))) == [*CLASSES]
    assert numbers(read(**files, header={"nodes": False}, numbering="from-0")) == [0, *CLASSES]


def test_a_first_zero_is_a_label_if_the_last_node_has_an_edge(read):
    assert numbers(read(edges=as_text([*PATH, (7, 8)]), nodes=AS_PANDAS)) == [0, *CLASSES]


@pytest.mark.parametrize("width", [1, 2, 3])
def test_other_files_tell_default_names_from_a_row(read, width):
    features = np.random.default_rng(0).integers(20, 50, (8, width))
    for nodes, values in ((AS_PANDAS, features + 0.5), (as_text(CLASSES[:, None]), features)):
        graph = read(edges=as_text(PATH[1:]), nodes=nodes, features=pd.DataFrame(values).to_csv(index=False))
        assert (numbers(graph), graph.features.tolist()) == ([*CLASSES], values.tolist())
    assert numbers(read(edges=as_text(np.eye(8, k=1, dtype=int)), nodes=AS_PANDAS)) == [*CLASSES]


def test_default_names_over_a_table_of_ids_are_no_node(read):
    nodes = pd.DataFrame(np.column_stack([np.arange(8), CLASSES])).to_csv(index=False)
    assert numbers(read(edges=as_text(PATH), nodes=nodes)) == [*CLASSES]


ONE_HOT = pd.DataFrame(np.eye(3, dtype=int)[CLASSES])


@pytest.mark.parametrize(
    "nodes",
    [
        as_text(ONE_HOT.to_numpy()),
        ONE_HOT.astype(float).to_csv(index=False, header=False, float_format="%.18e"),
        ONE_HOT.to_csv(index=False),
        ONE_HOT.to_csv(header=False),
        pd.get_dummies(CLASSES).to_csv(),
    ],
)
def test_one_hot_columns_are_labels(read, nodes):
    graph = read(edges=as_text(PATH), nodes=nodes)
    assert numbers(graph) == [*CLASSES]
