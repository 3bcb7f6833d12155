"""A first line of counts is no edge, and lists may count the nodes where others name them."""

import json

import numpy as np
import pytest

from gearflow.authoring.guess import describe
from gearflow.catalogue.datasets import Dataset
from gearflow.errors import InputError
from tests.fixtures.edges import IDS, MATRIX, NAMES, PAIRS, as_text, edges_of, node_text, pairs_of

LISTS = [np.flatnonzero(row) for row in MATRIX]
WEIGHTED = np.column_stack([PAIRS + 1, np.arange(100) % 3 + 1])


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("counts", [[40, 100], [40, 40, 100]])
@pytest.mark.parametrize("rows", [PAIRS + 1, WEIGHTED, np.r_[PAIRS, PAIRS[:, ::-1]] + 1])
def test_a_line_of_counts_is_skipped(read, rows, counts, separator):
    graph = read(edges=as_text([counts, *rows], separator), nodes=node_text(), unknown_ids="add")
    assert (graph.ids, edges_of(graph)) == (IDS, pairs_of(IDS))


def test_counts_that_are_also_ids_are_skipped_unless_stated(read):
    files = {"edges": as_text([[40, 25], *PAIRS[:25] + 1]), "nodes": node_text()}
    assert read(**files).edges == 25
    assert read(**files, header={"edges": False}).edges == 26


def test_a_ring_listed_backwards_begins_as_a_tree_with_counts_does(read):
    files = {"edges": as_text([(node, node - 1 or 40) for node in range(40, 0, -1)]), "nodes": node_text()}
    with pytest.raises(InputError, match="numbers of nodes and edges"):
        read(**files)
    assert [read(**files, header={"edges": header}).edges for header in (True, False)] == [39, 40]


@pytest.mark.parametrize("ids", [IDS, NAMES])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.graph", "% by hand\n40 100\n" + as_text(each + 1 for each in LISTS)),
        ("g.txt", as_text(LISTS)),
        ("g.json", json.dumps([each.tolist() for each in LISTS])),
    ],
    ids=["metis", "text", "json"],
)
def test_lists_without_ids_follow_the_node_table(read, tmp_path, name, text, ids):
    (path := tmp_path / name).write_text(text)
    assert edges_of(read(edges=path, nodes=node_text(ids))) == pairs_of(ids)
    hints = describe(Dataset("own", files={"edges": path, "nodes": tmp_path / "nodes.csv"}), "nodes").hints
    assert edges_of(read(edges=path, nodes=node_text(ids), **hints)) == pairs_of(ids)


@pytest.mark.parametrize(
    ("edges", "keys", "message"),
    [
        (as_text([[40, 100], *PAIRS[:90] + 1]), {}, "though 90 edges follow"),
        ("40 100 1\n" + as_text([cell for other in each + 1 for cell in (other, 2)] for each in LISTS), {}, "METIS"),
        (as_text(each[:-1] + 1 for each in LISTS), {}, "begin it with that node's id"),
        (as_text(each[:-1] + 1 for each in LISTS), {"layout": "neighbours"}, "begin it with that node's id"),
    ],
    ids=["cut short", "weighted metis", "one way", "one way, stated"],
)
def test_other_counts_and_lists_are_refused(read, edges, keys, message):
    with pytest.raises(InputError, match=message):
        read(edges=edges, nodes=node_text(), **keys)
