"""GEXF, node-link JSON, Pajek and MATLAB files give the graph that was saved."""

import json

import networkx as nx
import numpy as np
import pytest
import scipy.io
from scipy import sparse

from gearflow.data.matrices import dense
from gearflow.errors import InputError

IDS, KINDS, SIZES = ["007", "7", "Zoë # 2", "d"], ["x", "y", "y", "x"], [1.5, 2.0, 4.0, 3.5]
WEIGHTS = np.array([[0, 0.5, 0, 0], [0.5, 0, 1, 0], [0, 1, 0, 1.5], [0, 0, 1.5, 0]])


def saved():
    graph = nx.Graph()
    for node, kind, size in zip(IDS, KINDS, SIZES, strict=True):
        graph.add_node(node, kind=kind, size=str(size))
    graph.add_edges_from([(*IDS[:2], {"weight": 0.5}), (*IDS[1:3], {}), (*IDS[2:], {"weight": 1.5})])
    return graph


def gephi(path):
    graph = saved()
    nx.set_node_attributes(graph, {"size": 9.0, "position": {"x": 1.0, "y": 2.0, "z": 0.0}}, "viz")
    nx.write_gexf(graph, path)
    text = (
        path.read_text()
        .replace("www.gexf.net/1.2draft", "gexf.net/1.3")
        .replace('<edge source="7"', '<edge type="directed" source="7"')
    )
    path.write_text(text.replace('id="2"', 'id="1"'))


def node_link(graph, name):
    """Releases of NetworkX differ in what they call the edges."""
    return {name if key in ("links", "edges") else key: value for key, value in nx.node_link_data(graph).items()}


def as_json(make):
    return lambda path: path.write_text(json.dumps(make(saved())))


def by_position(graph):
    return {
        "nodes": [{"name": node, **data, "x": 1, "y": 2, "vx": 0, "vy": 0} for node, data in graph.nodes(data=True)],
        "links": [{"source": IDS.index(a), "target": IDS.index(b), **data} for a, b, data in graph.edges(data=True)],
    }


def cytoscape(graph):
    suid = {node: 60 + at for at, node in enumerate(graph)}
    own = {node: {"id": str(number), "SUID": number, "selected": number == 61} for node, number in suid.items()}
    nodes = [
        {
            "data": {**own[node], "name": node, "shared_name": node, **data},
            "position": {"x": 1, "y": 2},
            "selected": False,
        }
        for node, data in graph.nodes(data=True)
    ]
    edges = [
        {"data": {"source": str(suid[a]), "target": str(suid[b]), **data}} for a, b, data in graph.edges(data=True)
    ]
    return {"elements": {"nodes": nodes, "edges": edges}}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("g.gexf.gz", lambda path: nx.write_gexf(saved(), path)),
        ("g.gexf", gephi),
        ("g.json", as_json(lambda graph: node_link(graph, "links"))),
        ("g.json", as_json(lambda graph: node_link(graph, "edges"))),
        ("g.json", as_json(by_position)),
        ("g.json", as_json(nx.cytoscape_data)),
        ("g.cyjs", as_json(cytoscape)),
        ("g.cyjs", as_json(lambda graph: [entry for part in cytoscape(graph)["elements"].values() for entry in part])),
        ("g.net", lambda path: nx.write_pajek(saved(), path)),
    ],
)
def test_the_graph_comes_back_without_its_drawing(read, tmp_path, name, write):
    write(path := tmp_path / name)
    graph = read(file=path, label="kind")
    assert (graph.ids, [graph.class_names[label] for label in graph.labels]) == (IDS, KINDS)
    assert (graph.feature_names, graph.features.ravel().tolist()) == (["size"], SIZES)
    np.testing.assert_allclose(graph.adjacency.toarray(), WEIGHTS)


def test_a_drawing_stays_for_a_model_that_was_trained_on_it(read, tmp_path):
    graph = saved()
    for name in "xyrgb":
        nx.set_node_attributes(graph, dict(zip(IDS, SIZES, strict=True)), name)
    nx.write_graphml(graph, path := tmp_path / "g.graphml")
    keys = {"file": path, "label": "kind", "weight": False}
    assert read(**keys).structural
    older = read(**keys, keep=["x"])
    assert read(**keys, like=older).feature_names == older.feature_names == ["x"]


GEXF = """<gexf><graph><attributes class="node" mode="dynamic"><attribute id="0" title="label" type="string">
<default>x</default></attribute></attributes><nodes><node id="a" label="A"/><node id="b" label="B"><attvalues>
<attvalue for="0" value="y" start="1"/>{}</attvalues></node>{}</nodes>
<edges><edge source="a" target="{}"/></edges></graph></gexf>"""
PAJEK = '% note\n*Vertices 4 2\n1 "a" 0.1 0.2 0.5 ic Red\n2 "a" ic Blue\n3 "c" box ic Blue\n4 "d" ic Red\n'


def test_gexf_defaults_and_an_attribute_called_label(read, tmp_path):
    (path := tmp_path / "g.gexf").write_text(GEXF.format("", "", "b"))
    assert read(file=path).class_names == ["x", "y"]


@pytest.mark.parametrize(
    "edges",
    [
        '*Arcs :1 "knows"\n1 2 1 c Blue\n*Edges\n2 3\n3 4\n',
        "*Edgeslist\n2 1 3\n4 3\n",
        "*Matrix\n0 1 0 0\n0.0 0 1 0\n0 0 0 1\n0 0 0 0\n",
    ],
)
def test_sections_of_a_pajek_file(read, tmp_path, edges):
    (path := tmp_path / "g.paj").write_text(PAJEK + edges + "*Partition side\n*Vertices 4\n1\n1\n2\n2\n")
    graph = read(file=path, label="side", ignore=["name"])
    assert (graph.ids, graph.labels.tolist(), graph.structural) == (list("1234"), [0, 0, 1, 1], True)
    np.testing.assert_array_equal(graph.adjacency.toarray(), WEIGHTS > 0)
    assert read(file=path, label="ic").class_names == ["Blue", "Red"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.gexf", GEXF.format("", "", "c"), "edge 1, column 'target': 'c' is not an id"),
        ("g.gexf", GEXF.format("", '<node id="a"/>', "b"), "'a' is already the id of node 1"),
        ("g.gexf", GEXF.format('<attvalue for="0" value="z" start="2"/>', "", "b"), "changes over time"),
        ("g.json", '{"nodes": [{"id": 1}, {"id": 2}], "links": [{"source": 0, "target": 1}]}', "'0' is not an id"),
        ("g.json", '{"nodes": [{"id": 1}], "links": [[1, 1]]}', "edge 1: '.1, 1.' is not an object"),
        ("g.json", '{"a": [1]}', "is not a whole graph"),
        ("g.net", PAJEK + "*Edges\n1 5\n", "'5' is not an id"),
        ("g.net", PAJEK + '4 "e"\n', "row 7: .* is not a new vertex"),
        ("g.net", "*Vertices 900000000\n", "row 1: .* does not state a number of vertices"),
        ("g.mat", "MATLAB 7.3 MAT-file".ljust(124) + "\0\2IM", "7.3 file.*-v7"),
    ],
)
def test_bad_files_are_refused(read, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(file=tmp_path / name)


LINKS, ONE_HOT = sparse.csc_array(WEIGHTS), np.eye(2)[[0, 1, 1, 0]]
FEATURES = np.c_[SIZES, [0, 1, 0, 0]]


@pytest.fixture
def matlab(read, tmp_path):
    def matlab(variables, **hints):
        scipy.io.savemat(tmp_path / "g.mat", variables, do_compression=True)
        return read(file=tmp_path / "g.mat", **hints)

    return matlab


@pytest.mark.parametrize(
    "variables",
    [
        {"Network": LINKS, "Attributes": sparse.csc_array(FEATURES), "Label": [[1], [2], [2], [1]], "info": {"a": 1}},
        {"network": LINKS, "features": FEATURES, "group": sparse.csc_array(ONE_HOT)},
        {"net_rur": LINKS > 1, "homo": LINKS, "features": FEATURES, "label": [0, 1, 1, 0]},
        {"W": WEIGHTS, "X": FEATURES.T, "gnd": np.array(KINDS, object)},
        {"friends": LINKS, "fea": FEATURES, "y": ["ab", "c", "c", "ab"]},
    ],
)
def test_matlab_variables(matlab, variables):
    graph = matlab(variables)
    assert (graph.labels.tolist(), dense(graph.features).tolist()) == ([0, 1, 1, 0], FEATURES.tolist())
    np.testing.assert_allclose(graph.adjacency.toarray(), WEIGHTS)


def test_a_choice_of_matrices_is_the_users(matlab):
    variables = {"calls": LINKS, "texts": LINKS > 1, "Label": ONE_HOT}
    with pytest.raises(InputError, match="as in `source: A`"):
        matlab(variables)
    assert matlab(variables, source="texts").edges == 1


def test_facebook_codes_are_categories_and_zero_is_unknown(matlab):
    info = np.array([[1, gender, major, 0, 0, 2008, 0] for gender, major in ((1, 7), (2, 7), (0, 30), (1, 30))])
    graph = matlab({"A": LINKS, "local_info": info}, label="gender")
    assert graph.labels.tolist() == [0, 1, -1, 0]
    assert {"major=code 7", "major=code 30"} <= set(graph.feature_names)


def test_a_matlab_file_that_crashes_scipy_is_refused(read, tmp_path):
    scipy.io.savemat(path := tmp_path / "g.mat", {"A": WEIGHTS})
    doubles = np.array([9, WEIGHTS.nbytes], "u4").tobytes()
    path.write_bytes(path.read_bytes().replace(doubles, b"\0" + doubles[1:]))  # a type of number that does not exist
    with pytest.raises(InputError, match=r"g\.mat"):
        read(file=path)
