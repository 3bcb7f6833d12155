"""Text cut into cells."""

import networkx as nx
import numpy as np
import pytest

from gearflow.data.formats.grid import Ragged
from gearflow.data.formats.opening import open_rows, open_table
from gearflow.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "# friends\na b  c\n\nb\tc # since May\n d\n",
        "% friends\r\na,b,c\r\n\r\nb, c,\r\nd,,",
        '# "friends\n"a" "b" c\n\nb "c"\nd\n',
    ],
)
def test_lines_of_any_length(tmp_path, text):
    (path := tmp_path / "lists.txt").write_bytes(text.encode())
    cells, rows, _ = open_rows(path, {})
    assert (cells.to_pylist(), rows.tolist()) == ([["a", "b", "c"], [], ["b", "c"], ["d"]], [2, 3, 4, 5])


def test_rows_of_differing_widths_are_told_from_other_faults(tmp_path):
    (path := tmp_path / "lists.txt").write_text("a b\nb c d\nc d\n")
    with pytest.raises(Ragged, match="row 2"):
        open_table(path, "edges", {})


NODES = "id,label\n1,x\n2,y\n3,x\n4,y\n"
PATH = np.eye(4, k=1) + np.eye(4, k=-1)


@pytest.mark.parametrize("names", ["1234", "abcd"])
@pytest.mark.parametrize(
    "edges",
    [
        "1\t2\n2 3\n3\t4\n",
        "1 2\n2\t3\n3\t4\n",
        "1\t2\n2\t\t3\n 3\t4 \n",
        "1\t2\n" * 300 + "2  3\n3 \t 4\n",
        "1 2 # one\n2 3\n3 4 #two, or so\n",
        "1 2 # one\n2 3 # more words\n3 4 # yet more words\n",
        '1 2 #one\n2 3 % a 5" pipe\n3 4\n',
        "1\t2\n2\t3\t# one\n3\t4\n",
        "% sym positive\n% 3 4 4\n1 2 \n% note\n2\t3\n%note\n3 4\n",
        "# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\n1\t2\n  # note\n2\t3\n3\t4\n",
        "1,2\n% note\n2,3\n3,4\n",
        "1 2 {}\n2 3 {'kind': 'x, y', 'year': 1} # note\n\n3 4 {}\n",
    ],
)
def test_untidy_edge_lists(read, edges, names):
    renamed = str.maketrans("1234", names)
    graph = read(edges=edges.translate(renamed), nodes=NODES.translate(renamed))
    assert graph.adjacency.toarray().tolist() == PATH.tolist()


def test_a_hash_begins_a_comment_after_numbers_and_not_inside_an_id(read):
    assert read(edges="1,2 # one, two\n2,3\n3,4  # three\n", nodes=NODES).edges == 3
    assert read(edges="Hall,Flat # 4\n", nodes="id,label\nHall,x\nFlat # 4,y\n").edges == 1
    assert read(edges="py #go #f00\n#go c #0f0\n", nodes="id,label\npy,x\n#go,y\nc,x\n").edges == 2


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_weights_as_networkx_writes_them(read, tmp_path, delimiter):
    written = nx.Graph([(1, 2, {"kind": "a b", "weight": np.float64(0.5)}), (2, 3), (3, 4, {"weight": 1.5})])
    nx.write_edgelist(written, path := tmp_path / "graph.edgelist", delimiter=delimiter)
    np.testing.assert_allclose(read(edges=path, nodes=NODES).adjacency.toarray(), nx.to_numpy_array(written))
    path.write_text(path.read_text() * 100 + "4\n")
    with pytest.raises(InputError, match="row 301: '4' is not two ids"):
        read(edges=path, nodes=NODES)


@pytest.mark.parametrize("delimiter", [",", ", ", "\t", " "])
def test_a_quoted_cell_may_hold_what_looks_like_a_comment(tmp_path, delimiter):
    notes = ["one\n# two", 'a ""b"" c\n% d e f #g\n# h', "plain"]
    rows = [delimiter.join([f"n{at}", f'"{note}"', "x"]) for at, note in enumerate(notes)]
    (path := tmp_path / "nodes.csv").write_text("\n".join([*rows[:2], f'# a{delimiter}"b', rows[2]]))
    assert open_table(path, "nodes", {}).columns[1].to_pylist() == [note.replace('""', '"') for note in notes]


def test_a_space_in_a_node_table_does_not_fill_a_missing_cell(read):
    with pytest.raises(Ragged, match="row 4"):
        read(edges="1 2\n", nodes="id\tcity\tlabel\n1\tRome\tx\n2\tOslo\ty\n3\tNew York\n")
