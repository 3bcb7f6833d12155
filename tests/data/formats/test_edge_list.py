"""A graph that is nothing but its edges."""

import numpy as np
import pandas as pd
import pytest

from gearflow.catalogue.datasets import Dataset, for_links
from gearflow.data.columns.column import Ambiguous
from gearflow.data.prepare import prepare
from gearflow.errors import InputError
from tests.fixtures.links import csv_text, read_links, ring_edges

EDGES = ring_edges()


def joined(graph):
    return {frozenset((graph.ids[u], graph.ids[v])) for u, v in zip(*graph.adjacency.nonzero(), strict=True)}


def named(prefix=""):
    return {frozenset((f"{prefix}{u}", f"{prefix}{v}")) for u, v in EDGES}


@pytest.mark.parametrize(
    ("header", "line", "prefix"),
    [
        ("", "{u} {v}", ""),
        ("", "n{u},n{v}", "n"),
        ("# Nodes: 60 Edges: 192\n# FromNodeId\tToNodeId", "{u}\t{v}", ""),
        ("", "{u} {v} 16000{at:05}", ""),
        ("person,friend", "n{u},n{v}", "n"),
        (",node_1,node_2", "{at},{u},{v}", ""),
        ("id,year,kind,from,to", "{at},2020,call,{u},{v}", ""),
        ("date;author_a;author_b", "2024-01-01;n{u};n{v}", "n"),
        ("person,,friend", "n{u},,n{v}", "n"),
        (",person,friend,date", ",n{u},n{v},2024-03-15", "n"),
        ("person,friend", "e\u0301{u},\xe9{v}", "\xe9"),
        ("source,target", "{u}.0,{v}.0", ""),
    ],
)
def test_the_nodes_are_what_the_edges_name(tmp_path, header, line, prefix):
    lines = [[line.format(u=u, v=v, at=at)] for at, (u, v) in enumerate(EDGES)]
    graph = read_links(tmp_path, csv_text(header, lines))
    assert joined(graph) == named(prefix) and graph.ids == [f"{prefix}{node}" for node in range(60)]
    assert graph.structural and not graph.classes and not graph.edge_rows.keys() & {"second_kind"}


@pytest.mark.parametrize("suffix", [".parquet", ".npy", ".mtx", ".json"])
def test_other_formats(tmp_path, suffix):
    path, table = tmp_path / f"edges{suffix}", pd.DataFrame(EDGES + 1, columns=["source", "target"])
    if suffix == ".mtx":
        entries = table.to_csv(sep=" ", header=False, index=False)
        path.write_text(f"%%MatrixMarket matrix coordinate pattern general\n60 60 192\n{entries}")
    elif suffix == ".npy":
        np.save(path, EDGES.T + 1)
    else:
        table.to_parquet(path) if suffix == ".parquet" else table.to_json(path, orient="records")
    graph = prepare(for_links(Dataset("own", files={"edges": path})), tmp_path)
    assert joined(graph) == {frozenset(map(str, pair)) for pair in EDGES + 1}
    again = prepare(Dataset("own", files={"edges": path}, hints=graph.encoding["guesses"]), tmp_path)
    assert joined(again) == joined(graph)


def test_users_and_items_that_are_numbered_apart(tmp_path):
    text = csv_text("user_id,item_id,rating,timestamp", [(u, v, 3, 1_600_000_000 + u) for u, v in EDGES])
    with pytest.raises(Ambiguous) as doubt:
        read_links(tmp_path, text)
    graph = read_links(tmp_path, text, **doubt.value.likeliest)
    assert joined(graph) == {frozenset((str(u), f"item:{v}")) for u, v in EDGES}
    assert graph.edge_rows["second_kind"].tolist() == [name.startswith("item:") for name in graph.ids]
    assert graph.encoding["edge_times"] == ["timestamp"]


def test_an_empty_end_is_refused_with_its_row(tmp_path):
    with pytest.raises(InputError, match=r"edges.csv, row 4, column 'source': the id is empty"):
        read_links(tmp_path, csv_text("source,target", [*EDGES[:2], ("", 5), *EDGES[2:]]))
    with pytest.raises(InputError, match="column 'source' is empty"):
        read_links(tmp_path, csv_text("source,target", [("", v) for _, v in EDGES]))


@pytest.mark.parametrize(
    ("name", "hints", "width"), [("class", {}, 1), ("kind", {"label": "kind"}, 1), ("kind", {}, 3)]
)
def test_a_node_table_needs_no_label_and_its_label_is_no_feature(tmp_path, name, hints, width):
    files = {role: tmp_path / f"{role}.csv" for role in ("edges", "nodes")}
    files["edges"].write_text(csv_text("source,target", EDGES))
    files["nodes"].write_text(csv_text(f"id,size,{name}", [(n, n * 7 % 11 / 3, "ab"[n % 2]) for n in range(60)]))
    graph = prepare(for_links(Dataset("own", files=files, hints=hints)), tmp_path)
    assert graph.features.shape[1] == width and not graph.labelled.any()


@pytest.mark.parametrize("prefixes", [("", "C", "P"), ("o", "C", "P"), ("", "10", "20")])
def test_a_column_that_never_repeats_is_no_end(tmp_path, prefixes):
    order, customer, product = prefixes
    rows = [
        (f"{order}{7 * at % 193}", f"2024-03-{at % 28 + 1:02}", at % 3, f"{customer}{u}", f"{product}{v}")
        for at, (u, v) in enumerate(EDGES)
    ]
    graph = read_links(tmp_path, csv_text("order_id,order_date,quantity,Customer,Product", rows))
    assert joined(graph) == {frozenset(row[3:]) for row in rows}
    assert next(note for note in graph.notes if "not used" in note).endswith(": 'order_id', 'quantity'")


def test_ends_in_doubt_are_asked_for_and_a_tree_is_not(tmp_path):
    rows = [(f"o{at}", f"C{u}", f"P{v}", f"S{at % 20}") for at, (u, v) in enumerate(EDGES)]
    with pytest.raises(Ambiguous, match="'store' could each be an end"):
        read_links(tmp_path, csv_text("order,customer,product,store", rows))
    with pytest.raises(Ambiguous, match="no value of 'order' repeats"):
        read_links(tmp_path, csv_text("order,customer", [row[:2] for row in rows]))
    tree = [(f"n{node}", f"n{node // 2}", "ab"[node % 2]) for node in range(1, 40)]
    assert joined(read_links(tmp_path, csv_text("part,whole,how", tree))) == {frozenset(row[:2]) for row in tree}
