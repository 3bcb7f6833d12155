"""What Neo4j, Cytoscape and Gephi export."""

import pytest

from gearflow.errors import InputError
from tests.fixtures.edges import edges_of

PATH = {frozenset("12"), frozenset("23")}


def test_neo4j_headers_have_types(read):
    graph = read(
        edges=":TYPE,:END_ID(P),weight:int,:START_ID(P)\nKNOWS,2,1,1\nKNOWS,3,3,2\n",
        nodes="age:int,:LABEL,:ID(P),note:IGNORE,team:string\n2,P,1,u,x\n3,P,2,u,y\n1,P,3,v,x\n",
        label="team",
        keep=["age"],
    )
    assert (edges_of(graph), graph.class_names, graph.feature_names) == (PATH, ["x", "y"], ["age:int"])
    assert graph.adjacency[[1]].data.tolist() == [0.5, 1.5]


def test_neo4j_labels_that_differ_are_classes(read):
    assert read(edges=":START_ID,:END_ID\n1,2\n", nodes=":ID,:LABEL\n1,Cat\n2,Dog\n").class_names == ["Cat", "Dog"]


def test_apoc_writes_nodes_and_edges_in_one_table(read):
    table = (
        '"_id","_labels","age","team","_start","_end","_type","since"\n'
        '"1",":P","7.5","x",,,,\n"2",":P","8","y",,,,\n"3",":P","9","x",,,,\n,,,,"1","2","KNOWS","3"\n,,,,"2","3","KNOWS","1"\n'
    )
    graph = read(edges=table, nodes=table)
    assert (edges_of(graph), graph.class_names, graph.feature_names) == (PATH, ["x", "y"], ["age"])


PROTEINS = (
    "SUID,mass,name,selected,shared name,site\n"
    "71,1.5,IL (a),true,IL (a),x\n72,2.5,b,false,b,y\n73,1,c,false,c,x\n74,1,d,false,d,y\n"
)
BOUND = {frozenset(["IL (a)", "b"]), frozenset(["IL (a)", "c"])}


def test_sif_has_several_targets_on_a_line_and_lone_nodes(read, tmp_path):
    (path := tmp_path / "net.sif").write_text("IL (a)\tbinds to\tb\tc\nd\n")
    graph = read(edges=path, nodes=PROTEINS, label="site")
    assert (edges_of(graph), graph.feature_names) == (BOUND, ["mass"])
    path.write_text("b pp c d\nc pp\n")
    with pytest.raises(InputError, match="row 2 has two cells"):
        read(edges=path, nodes=PROTEINS, label="site")


def test_sif_is_known_under_another_suffix(read):
    graph = read(edges="b pp c d\nc pd d\n", nodes=PROTEINS, label="site", unknown_ids="add")
    assert edges_of(graph) == {frozenset("bc"), frozenset("bd"), frozenset("cd")}


def test_cytoscape_has_the_ends_in_the_edges_names(read):
    edges = "SUID,interaction,name\n72,pp,IL (a) (pp) b\n73,pd,c (pd) IL (a)\n"
    assert edges_of(read(edges=edges, nodes=PROTEINS, label="site")) == BOUND
    assert read(edges=edges, nodes=PROTEINS, label="site", keep=["selected"]).feature_names == ["mass", "selected"]
    with pytest.raises(InputError, match="row 4, column 'name': 'b' does not name"):
        read(edges=edges + "74,pp,b\n", nodes=PROTEINS, label="site")


def test_gephi_tables_and_matrices(read):
    nodes = "Id,Label,timeset,team\n1,Ann,,x\n2,Bo,,y\n3,Cy,,x\n"
    table = "Source,Target,Type,Id,Label,timeset,Weight\n1,2,Undirected,1,,,1.0\n2,3,Undirected,2,,,3.0\n"
    for edges in (table, ";1;2;3\n1;0;1.0;0\n2;1.0;0;3.0\n3;0;3.0;0\n"):
        graph = read(edges=edges, nodes=nodes)
        assert (graph.adjacency.toarray()[1].tolist(), graph.class_names) == ([0.5, 0, 1.5], ["x", "y"])
