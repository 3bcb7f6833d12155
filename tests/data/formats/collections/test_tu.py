import gzip
import shutil

import numpy as np
import pytest
from torch_geometric.io import read_tu_data

from gearflow.catalogue.datasets import Dataset
from gearflow.data import file_size
from gearflow.data.matrices import dense
from gearflow.errors import InputError
from gearflow.runs.identity import Identifier
from tests.fixtures.collections import TU, read, write_tu


def test_equals_pygs_reader(tmp_path):
    graph = read(tmp_path, tu=write_tu(tmp_path / "set"))
    data, slices, _ = read_tu_data(str(tmp_path / "set"), "T")
    np.testing.assert_array_equal(dense(graph.features)[:, [3, 4, 0, 1, 2]], data.x)
    np.testing.assert_array_equal(graph.edge_features[:, [2, 0, 1]], data.edge_attr)
    np.testing.assert_array_equal(graph.labels, data.y)
    np.testing.assert_array_equal(np.bincount(graph.membership), slices["x"].diff())
    assert graph.membership.tolist() == [0, 0, 0, 0, 1, 1, 2]  # with the nodes that no edge names
    assert np.transpose(graph.adjacency.nonzero()).tolist() == [[0, 1], [1, 0], [1, 2], [2, 1], [4, 5], [5, 4]]
    assert (graph.class_names, graph.ids) == (["-1", "1"], ["1", "2", "3"])


def test_zipped_gzipped_and_nested_sets_are_the_same(tmp_path):
    plain = read(tmp_path, tu=write_tu(tmp_path / "outer" / "set"))
    archive = tmp_path / shutil.make_archive(tmp_path / "set", "zip", tmp_path / "outer")
    packed = write_tu(tmp_path / "packed", A=None)
    (packed / "T_A.txt.gz").write_bytes(gzip.compress(TU["A"].replace("\n", "\r\n").encode()))
    for path in (archive, packed, tmp_path / "outer"):
        graph = read(tmp_path, tu=path)
        assert (graph.adjacency != plain.adjacency).nnz == 0
        np.testing.assert_array_equal(graph.edge_features, plain.edge_features)


def test_repeated_lines_double_no_degree_and_structural_features_ignore_the_other_graphs(tmp_path):
    bare = dict.fromkeys(("node_labels", "node_attributes", "edge_labels", "edge_attributes"))
    graph = read(tmp_path, tu=write_tu(tmp_path / "set", **bare, A=TU["A"] * 2))
    two, three = np.log([2, 3])
    expected = [[1, two, three], [1, three, two], [1, two, three], [1, 0, 0], [1, two, two], [1, two, two], [1, 0, 0]]
    np.testing.assert_allclose(dense(graph.features), expected, rtol=1e-6)
    assert graph.structural
    alone = write_tu(tmp_path / "new", **bare, A="1, 2\n", graph_indicator="1\n1\n", graph_labels=None)
    newer = read(tmp_path, graph, tu=alone)
    np.testing.assert_array_equal(dense(newer.features), dense(graph.features)[4:6])
    assert not newer.labelled.any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "0, 1\n"}, r"T_A.txt, line 1.*'0' is not a node's number. The TU format counts from 1"),
        ({"A": "1, 2\n1, 5\n"}, r"T_A.txt, line 2.*'5' is in another graph"),
        ({"A": "1\n1, 2\n2, 1\n"}, r"T_A.txt, line 1 has 1 values"),
        ({"node_labels": "0\n1\n"}, r"T_node_labels.txt has 2 lines, and T_graph_indicator.txt has 7 nodes"),
        ({"edge_labels": "0\n"}, r"T_edge_labels.txt has 1 lines, and T_A.txt has 6 edges"),
        ({"edge_attributes": "1\n1\nx\n2\n3\n3\n"}, r"line 3.*'x' is not a number"),
        ({"graph_indicator": "1\n1\n1\n1\n3\n3\n3\n"}, r"'2' is a graph without a node"),
        ({"graph_indicator": None}, r"holds no NAME_graph_indicator.txt"),
        ({"graph_labels": None}, r"holds no NAME_graph_labels.txt"),
    ],
)
def test_faults_name_their_place(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, tu=write_tu(tmp_path / "set", **changes))


def test_attributes_of_graphs_are_numbers_although_they_are_whole(tmp_path):
    folder = write_tu(tmp_path / "set", graph_attributes="2\n-1\n2\n")
    assert read(tmp_path, tu=folder).label_type == "class"
    assert read(tmp_path, tu=folder, label="graph attribute").label_type == "number"
    (folder / "T_graph_labels.txt").unlink()
    graph = read(tmp_path, tu=folder)
    assert (graph.label_type, graph.labels.tolist()) == ("number", [2, -1, 2])


def test_an_archive_that_is_cut_short_is_named(tmp_path):
    archive = tmp_path / shutil.make_archive(tmp_path / "set", "zip", write_tu(tmp_path / "set"))
    archive.write_bytes(archive.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"set\.zip cannot be read.*cut short"):
        read(tmp_path, tu=archive)


def test_two_sets_in_one_folder_are_refused(tmp_path):
    (write_tu(tmp_path / "set") / "U_A.txt").write_text("1, 2\n")
    with pytest.raises(InputError, match="several collections"):
        read(tmp_path, tu=tmp_path / "set")


def test_the_id_follows_the_content_of_the_files_that_are_read(tmp_path):
    def graph_id(folder):
        return Identifier().graph_id(Dataset("own", files={"tu": folder}))

    (write_tu(tmp_path / "copy") / "README.txt").write_text("about")
    assert graph_id(write_tu(tmp_path / "set")) == graph_id(tmp_path / "copy")
    assert graph_id(write_tu(tmp_path / "copy", graph_labels="1\n1\n-1\n")) != graph_id(tmp_path / "set")


def test_the_limit_on_size_holds_inside_an_archive(tmp_path, monkeypatch):
    archive = tmp_path / shutil.make_archive(tmp_path / "set", "zip", write_tu(tmp_path / "set", A="1, 2\n" * 9999))
    monkeypatch.setattr(file_size, "MAX_DATA_BYTES", 10_000)
    for path in (archive, tmp_path / "set"):
        with pytest.raises(InputError, match="is too large"):
            read(tmp_path, tu=path)
