"""Every format that has directions keeps them, and one that declares none has none."""

import json

import networkx as nx
import numpy as np
import pytest
import scipy.io
from scipy.sparse import csr_array

from gearflow.data.edges import edge_matrices

ARCS = {(0, 1), (1, 0), (1, 2), (3, 1), (3, 2), (4, 3), (5, 0), (5, 4), (2, 6), (7, 6), (7, 0)}
PAIRS = sorted(ARCS)
COUNT = 8
KINDS = [node % 2 for node in range(COUNT)]
NODES = "id,label\n" + "".join(f"n{node},{'ab'[kind]}\n" for node, kind in enumerate(KINDS))
MATRIX = csr_array((np.ones(len(PAIRS)), np.transpose(PAIRS)), shape=(COUNT, COUNT))


def arcs_of(graph):
    number = [int(name.removeprefix("n")) for name in graph.ids]
    return {(number[source], number[target]) for source, target in zip(*graph.arcs.nonzero(), strict=True)}


def rows(header, row):
    return header + "".join(row.format(*pair) + "\n" for pair in PAIRS)


@pytest.mark.parametrize(
    ("edges", "hints"),
    [
        (rows("source,target\n", "n{},n{}"), {}),
        (rows("to,from\n", "n{1},n{0}"), {}),
        (rows("cited,citing\n", "n{1},n{0}"), {}),
        (rows("", "n{} n{}"), {}),
        (rows("", "n{1}\tn{0}"), {"source": "2", "target": "1"}),  # as cora.cites lists them
        (rows("", "n{} cites n{}"), {"layout": "sif"}),
        ("\n".join(",".join(f"n{end}" for end in ends) for ends in zip(*PAIRS, strict=True)), {}),
        ("\n".join(",".join(map(str, row)) for row in MATRIX.toarray().astype(int)), {"layout": "matrix"}),
        ("n0: n1\nn1: n0 n2\nn2: n6\nn3: n1 n2\nn4: n3\nn5: n0 n4\nn7: n6 n0\n", {}),
    ],
)
def test_tables(read, edges, hints):
    assert arcs_of(read(edges=edges, nodes=NODES, **hints)) == ARCS


def test_arrays(read, tmp_path):
    np.savez(tmp_path / "rows.npz", edges=PAIRS, y=KINDS)
    np.savez(tmp_path / "columns.npz", edge_index=np.transpose(PAIRS), y=KINDS)
    scipy.io.savemat(tmp_path / "graph.mat", {"A": MATRIX.tocsc(), "label": KINDS})
    scipy.io.mmwrite(tmp_path / "edges.mtx", MATRIX)
    for name in ("rows.npz", "columns.npz", "graph.mat"):
        assert arcs_of(read(file=tmp_path / name)) == ARCS
    assert arcs_of(read(edges=tmp_path / "edges.mtx", nodes=NODES)) == ARCS


WRITERS = {
    "graphml": nx.write_graphml,
    "gml": nx.write_gml,
    "gexf": nx.write_gexf,
    "net": nx.write_pajek,
    "json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
    "cyjs": lambda graph, path: path.write_text(json.dumps(nx.cytoscape_data(graph))),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("suffix", WRITERS)
def test_whole_graphs_as_networkx_writes_them(read, tmp_path, suffix):
    written, path = nx.DiGraph(), tmp_path / f"graph.{suffix}"
    written.add_nodes_from((f"n{node}", {"kind": "ab"[kind]}) for node, kind in enumerate(KINDS))
    written.add_edges_from((f"n{source}", f"n{target}") for source, target in PAIRS)
    WRITERS[suffix](written, path)
    directed = read(file=path, label="kind")
    WRITERS[suffix](written.to_undirected(), path)
    plain = read(file=path, label="kind")
    assert arcs_of(directed) == ARCS
    assert plain.arcs is None
    assert (plain.adjacency != directed.adjacency).nnz == 0


MIXED = {
    "graphml": '<graphml><key id="k" for="node" attr.name="label"/><graph edgedefault="undirected">'
    + "".join(f'<node id="n{node}"><data key="k">{"ab"[node % 2]}</data></node>' for node in range(4))
    + '<edge source="n0" target="n9"/><edge source="n0" target="n1"/><edge source="n3" target="n2" directed="true"/>'
    "</graph></graphml>",
    "gexf": '<gexf><graph defaultedgetype="directed"><nodes>'
    + "".join(f'<node id="n{node}" label="{"ab"[node % 2]}"/>' for node in range(4))
    + '</nodes><edges><edge source="n0" target="n1" type="mutual"/><edge source="n3" target="n2"/></edges>'
    "</graph></gexf>",
    "net": "*Vertices 4\n1 n0 label a\n2 n1 label b\n3 n2 label a\n4 n3 label b\n*Edges\n1 2\n*Arcs\n4 3\n",
}


@pytest.mark.parametrize("suffix", MIXED)
def test_a_mixed_graph_has_its_undirected_edges_both_ways(read, tmp_path, suffix):
    (path := tmp_path / f"graph.{suffix}").write_text(MIXED[suffix])
    assert arcs_of(read(file=path, label="label", unknown_ids="drop")) == {(0, 1), (1, 0), (3, 2)}


def test_each_direction_has_its_own_weight():
    source, target = np.array([0, 0, 1, 1]), np.array([1, 1, 0, 1])
    found = edge_matrices(2, source, target, np.array([1.0, 3, 1, 9]))
    assert found.arcs[0, 1] == pytest.approx(4 * found.arcs[1, 0])
    assert edge_matrices(2, source, target).arcs is None
