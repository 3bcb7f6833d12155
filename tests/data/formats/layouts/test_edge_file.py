"""Layouts of edges that no other library writes for us, and files that only look like one."""

import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from gearflow.authoring.guess import describe
from gearflow.catalogue.datasets import Dataset
from gearflow.errors import InputError
from tests.fixtures.edges import IDS, MATRIX, NAMES, PAIRS, advice, as_text, edge_frame, edges_of, node_text, pairs_of

LISTS = {name: [NAMES[other] for other in np.flatnonzero(MATRIX[at])] for at, name in enumerate(NAMES)}
FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)


def each_list(form, separator):
    return "".join(form.format(node, separator.join(others)) + "\n" for node, others in LISTS.items())


WRITTEN = {
    "R's matrix": as_text([[f'"{name}"' for name in NAMES]]) + FRAME.to_csv(sep=" ", header=False),
    "R's column names": FRAME.set_axis([f"V{at}" for at in range(1, 41)], axis=1).to_csv(),
    "pandas' numbers": pd.DataFrame(MATRIX).to_csv(),
    "pandas' header": pd.DataFrame(MATRIX).to_csv(index=False),
    "empty for zero": FRAME.replace(0, "").to_csv(index_label="id"),
    "a title": "Contacts" + "," * 40 + "\n" + FRAME.to_csv(),
    "truth values": (FRAME > 0).to_csv(),
    "colons": each_list("{}: {}", " "),
    "tight colons": each_list("{}:{}", ","),
    "spaced colons": each_list("{} : [{}]", ", "),
    "a tab and commas": each_list("{}\t{}", ","),
    "a space and commas": each_list("{} {}", ","),
    "lists below a header": "node neighbours\n" + each_list("{} {}", " "),
    "a cell of semicolons": "id,friends\n" + each_list("{},{}", ";"),
    "named rows": as_text([["source", *np.array(NAMES)[PAIRS[:, 0]]], ["target", *np.array(NAMES)[PAIRS[:, 1]]]]),
}


@pytest.mark.parametrize("way", WRITTEN)
def test_layouts_are_known_and_a_new_spec_reads_them_alike(read, tmp_path, way):
    files = {"edges": WRITTEN[way], "nodes": node_text(NAMES)}
    assert edges_of(read(**files)) == pairs_of(NAMES)
    hints = describe(Dataset("own", files={role: tmp_path / f"{role}.csv" for role in files}), "nodes").hints
    assert edges_of(read(**files, **hints)) == pairs_of(NAMES)


def test_a_matrix_is_not_read_by_the_ends_that_an_older_spec_states(read):
    graph = read(edges=as_text(MATRIX), nodes=node_text(), source="column 1", target="column 2")
    assert edges_of(graph) == pairs_of(IDS)


@pytest.mark.parametrize("start", [0, 1])
def test_a_matrix_beside_shuffled_numbers_must_be_explained(read, tmp_path, start):
    scipy.io.mmwrite(path := tmp_path / "a.mtx", sparse.coo_array(MATRIX))
    ids = np.random.default_rng(0).permutation(40) + start
    with pytest.raises(InputError, match="out of order") as refusal:
        read(edges=path, nodes=node_text(ids))
    assert edges_of(read(edges=path, nodes=node_text(ids), **advice(refusal))) == pairs_of(sorted(ids))
    assert edges_of(read(edges=path, nodes=node_text(ids), matrix_rows="table")) == pairs_of(ids)


@pytest.mark.parametrize("unknown_ids", ["refuse", "add", "drop"])
@pytest.mark.parametrize(("ids", "start"), [(IDS, 0), (list(range(40)), 1), (NAMES, 0)])
def test_edges_that_count_from_elsewhere_are_not_unknown_ids(read, ids, start, unknown_ids):
    files = {"edges": as_text(PAIRS + start), "nodes": node_text(ids)}
    with pytest.raises(InputError, match="could be its rows") as refusal:
        read(**files, unknown_ids=unknown_ids)
    assert edges_of(read(**files, **refusal.value.likeliest)) == pairs_of(ids)
    if ids is not NAMES:
        assert read(**files, numbering="ids", unknown_ids="add").nodes == 41


@pytest.mark.parametrize("header", ["", "node n1 n2 n3\n"])
def test_as_many_neighbours_for_each_node_must_be_explained(read, header):
    rows = [[(at + step) % 40 for step in range(4)] for at in range(40)]
    files = {"edges": header + as_text(rows), "nodes": node_text(range(40))}
    with pytest.raises(InputError, match="`layout: neighbours`, or the two ends") as refusal:
        read(**files)
    assert read(**files, **refusal.value.likeliest).edges == 120
    if header:
        assert read(**files, source="1", target="2").edges == 40


def test_a_longer_first_line_is_no_title(read):
    assert read(edges="a b c d\nb c\nc d\nd b\n", nodes=node_text("abcd")).edges == 6


TREE = [[child, child // 2, child % 3 + 1] for child in range(2, 41)]


def test_a_tree_with_weights_is_a_table(read):
    assert edges_of(read(edges=as_text(TREE), nodes=node_text())) == {frozenset(map(str, row[:2])) for row in TREE}


@pytest.mark.parametrize(
    ("edges", "keys", "message"),
    [
        (as_text([*TREE[:-1], TREE[-1][:2]]), {}, "row 39: '40 20' has 2 cells"),
        (as_text(MATRIX[:-4]), {}, "36 rows of 40 numbers"),
        (as_text(MATRIX[:-1]), {}, "39 rows of 40 numbers"),
        (as_text(MATRIX[:, :12]), {}, "40 rows of 12 numbers"),
        (as_text(MATRIX[:30, :30]), {}, "a matrix of 30 nodes with no ids"),
        (as_text(-MATRIX), {}, "row 2: -1, between the nodes '2' and '1'"),
        (as_text(MATRIX).replace("1", "x", 1), {}, "'x' is not a number"),
        (FRAME.to_csv(), {}, "neither numbers nor the nodes' ids"),
        (as_text(0 * MATRIX), {}, "matrix of zeros"),
        (pd.DataFrame(MATRIX[:20, :20], IDS[10:30], IDS[20:]).to_csv(), {}, "do not name the same nodes"),
        (as_text([PAIRS[:, 0] + 1, PAIRS[1:, 1] + 1]), {}, "as long a row of targets"),
        (as_text(PAIRS + 1), {"layout": "rows"}, "needs a row of sources"),
        (as_text(PAIRS + 1), {"layout": "matrix"}, "100 rows of 2 numbers"),
        ("source,target,weight\n1,2,3\n", {"layout": "neighbours"}, "is a table"),
        (as_text(PAIRS), {"numbering": "from-1"}, "'0' is not the number of a node, from 1 to 40"),
    ],
)
def test_what_fits_no_layout_is_refused(read, edges, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(edges=edges, nodes=node_text(), **keys)


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.arange(4), "has shape (4,)"), (np.eye(2), "2 × 2"), (MATRIX[:9], "9 rows of 40"), (PAIRS + 1.5, "`source")],
)
def test_arrays_that_are_no_edges_are_refused(read, tmp_path, array, message):
    np.save(path := tmp_path / "e.npy", array)
    with pytest.raises(InputError, match=re.escape(message)):
        read(edges=path, nodes=node_text())


def test_one_table_may_hold_the_nodes_and_their_neighbours(read, tmp_path):
    near = [";".join(others) for others in LISTS.values()]
    frame = pd.DataFrame({"id": NAMES, "size": np.arange(40) % 7, "near": near, "label": np.arange(40) % 2})
    frame.to_csv(path := tmp_path / "all.csv", index=False)
    graph = read(edges=path, nodes=path)
    assert (edges_of(graph), graph.feature_names) == (pairs_of(NAMES), ["size"])


@pytest.mark.parametrize("form", [{}, {"orient": "split"}, {"orient": "table"}, {"orient": "records", "lines": True}])
def test_both_tables_as_pandas_writes_json(read, tmp_path, form):
    edge_frame(NAMES).to_json(edges := tmp_path / "e.json", **form)
    pd.DataFrame({"id": NAMES, "label": np.arange(40) % 2}).to_json(nodes := tmp_path / "n.json", **form)
    graph = read(edges=edges, nodes=nodes)
    assert (edges_of(graph), graph.labels.tolist()) == (pairs_of(NAMES), [0, 1] * 20)


def test_a_multiline_list_that_is_cut_short_is_refused(read):
    with pytest.raises(InputError, match="multiline adjlist"):
        read(edges="1 2\n2 {}\n3 {}\n2 2\n3 {}\n", nodes=node_text())


def test_default_names_over_edges_are_in_doubt_where_there_is_no_node_0(read):
    files = {"edges": pd.DataFrame(PAIRS + 1).to_csv(index=False), "nodes": node_text()}
    with pytest.raises(InputError, match="header that pandas writes") as refusal:
        read(**files)
    assert edges_of(read(**files, **advice(refusal))) == pairs_of(IDS)


def test_an_edge_is_no_repeat_of_a_header_of_numbers(read):
    assert read(edges="0,1\n1,2\n0,1\n", nodes=node_text(range(3)), header={"edges": True}).edges == 2
