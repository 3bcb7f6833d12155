"""Tables as people save them give the graph of the clean files, or a message with the cause."""

import gzip
import io
import json
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gearflow.data.matrices import dense
from gearflow.errors import InputError

NODES = "id,size,city,label\n007,1.5,Köln,spam\n7,1234.25,New York,ham\nNA,,Köln,\nZoë,-0.5,New York,spam\n"
EDGES = "source,target,weight\n007,7,0.5\nZoë,7,1.5\n7,NA,1\n"


def assert_is_the_clean_graph(graph):
    assert graph.ids == ["007", "7", "NA", "Zoë"]
    assert (graph.class_names, graph.labels.tolist()) == (["ham", "spam"], [1, 0, -1, 1])
    expected = [[0, 0.5, 0, 0], [0.5, 0, 1, 1.5], [0, 1, 0, 0], [0, 1.5, 0, 0]]
    np.testing.assert_allclose(graph.adjacency.toarray(), expected, rtol=1e-6)
    expected = [[1.5, 0, 1, 0], [1234.25, 0, 0, 1], [np.nan, 1, 1, 0], [-0.5, 0, 0, 1]]
    np.testing.assert_array_equal(dense(graph.features), expected)


def by_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def german(text):
    return text.replace(",", ";").replace(".", ",")


def quoted(line):
    return ",".join(f'"{cell}"' for cell in line.split(","))


SAVED = {
    "clean": str,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned": by_line(lambda line: "  " + quoted(line).replace(",", " \t  ")),
    "decimal commas": german,
    "thousands points": lambda text: german(text).replace("1234", "1.234"),
    "thousands spaces": lambda text: german(text).replace("1234", "1\xa0234"),
    "thousands commas": lambda text: text.replace("1234.25", '"1,234.25"'),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "old Mac lines": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "title": lambda text: "Export of 2 May\n\n" + text,
    "title with commas": lambda text: "Shop, all, stock\n\n" + text,
    "padded title": lambda text: "Export" + "," * text.partition("\n")[0].count(",") + "\n" + text,
    "details": lambda text: "Exported,2024-05-02\nBy,Accounts\n" + text,
    "sep line": lambda text: "sep=;\n" + german(text),
    "comments": lambda text: '# one, "two\n#three\n' + header(lambda line: line + "\n# a,b,c\n#x,y,z\n#w,x,y,z")(text),
    "header in a comment": lambda text: "# " + text,
    "header after a hash": lambda text: "#" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n  \n"),
    "upper-case header": header(str.upper),
    "repeated header": lambda text: text + text.partition("\n")[0],
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": by_line(quoted),
    "quotes after spaces": by_line(lambda line: quoted(line).replace(",", ", ")),
    "last separator": by_line(lambda line: line + ","),
    "row numbers": lambda text: "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.splitlines())),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving_text(read, way):
    assert_is_the_clean_graph(read(edges=SAVED[way](EDGES), nodes=SAVED[way](NODES)))


def frames():
    options = {"keep_default_na": False, "na_values": [""], "dtype": dict.fromkeys(("id", "source", "target"), str)}
    return {role: pd.read_csv(io.StringIO(text), **options) for role, text in (("edges", EDGES), ("nodes", NODES))}


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".CSV.GZ", ".tsv.bz2", ".json"])
def test_other_formats(read, tmp_path, suffix):
    files = {}
    for role, frame in frames().items():
        files[role] = path = tmp_path / f"{role}{suffix}"
        if suffix == ".parquet":
            frame.astype({frame.columns[-1]: "category"}).set_index(frame.columns[0]).to_parquet(path)
        elif suffix == ".json":
            frame.to_json(path, orient="records")
        elif suffix == ".xlsx":
            frame.to_excel(path, index=False, startrow=2, startcol=1)
        else:
            frame.to_csv(path, index=False, sep="\t" if "tsv" in suffix else ",")
    assert_is_the_clean_graph(read(**files))


@pytest.mark.parametrize("titles", [("Edges", "Nodes"), ("One", "Two")])
def test_one_workbook_needs_named_sheets(read, tmp_path, titles):
    with pd.ExcelWriter(path := tmp_path / "graph.xlsx") as book:
        for title, frame in zip(titles, frames().values(), strict=True):
            frame.to_excel(book, sheet_name=title, index=False)
    if titles[0] == "Edges":
        assert_is_the_clean_graph(read(file=path))
    else:
        with pytest.raises(InputError, match="sheets 'One', 'Two'"):
            read(file=path)


def test_a_row_of_totals_and_decomposed_accents(read):
    graph = read(edges=unicodedata.normalize("NFD", EDGES), nodes=NODES + "Total,1235.25,,\n")
    assert_is_the_clean_graph(graph)
    assert "nodes: rows of totals ('Total') skipped: 1" in graph.notes


def test_a_stated_encoding(read):
    files = {"edges": "Пётр,Яна\n".encode("cp1251"), "nodes": "Пётр,да\nЯна,нет\n".encode("cp1251")}
    with pytest.raises(InputError, match=r"line 1: byte 0xf2 is not utf-8 text.*state its encoding"):
        read(**files)
    assert read(**files, encoding="cp1251").ids == ["Пётр", "Яна"]
    assert_is_the_clean_graph(read(edges=EDGES.encode("utf-16"), nodes=NODES.encode("cp1252"), encoding="cp1252"))


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        ("a b\nb c\n", "a x\nb y\nc x\n"),
        ("who,whom\na,b\nb,c\n", "person,team\na,x\nb,y\nc,x\n"),
        ("# Undirected graph\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\na\tb\nb\tc\n", "a\tx\nb\ty\nc\tx\n"),
        ("% sym unweighted\n% 2 3 3\na b \nb c \n", "Teams,\n\na,x\nb,y\nc,x\n"),
        ("3\na b\nb c\n", '"age" "team"\n"a" 1.5 "x"\n"b" 2.5 "y"\n"c" 3.5 "x"\n'),
        ("a b {}\nb c {}\n", ",label\na,x\nb,y\nc,x\n"),
        ("id,when,to,from\n1,9,b,a\n2,9,c,b\n", "team,person\nx,a\ny,b\nx,c\n"),
        ("Friends, 2024\n\nsource,target\na,b\nb,c\n", "Id,Label,Class\na,Ann,x\nb,Bob,y\nc,Cy,x\n"),
    ],
)
def test_headers_and_columns_are_found(read, edges, nodes):
    graph = read(edges=edges, nodes=nodes)
    assert (graph.ids, graph.class_names, graph.labels.tolist()) == (["a", "b", "c"], ["x", "y"], [0, 1, 0])
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_row_numbers_are_not_taken_for_ids(read):
    graph = read(edges="0,1\n0,2\n", nodes=",id,label\n0,2,a\n1,0,b\n2,1,a\n")
    assert (graph.ids, graph.adjacency[[1]].indices.tolist(), graph.structural) == (["2", "0", "1"], [0, 2], True)


def test_ids_that_look_like_comments_or_headers(read):
    graph = read(edges="#py,source\nsource,target\n#go,target\n", nodes="#py,a\nsource,b\n#go,a\ntarget,b\n#lone,a\n")
    assert (graph.ids, graph.edges) == (["#py", "source", "#go", "target", "#lone"], 3)


def test_a_first_node_with_no_edge_is_no_header(read):
    assert read(edges="1,2\n2,3\n", nodes="x0,0\n1,1\n2,0\n3,1\n").ids == ["x0", "1", "2", "3"]


def test_commas_inside_quotes_are_no_delimiter(read):
    graph = read(edges="a b\n", nodes='"a" "[1.5, 2]" "x"\n"b" "[3, 4]" "y"\n')
    assert graph.features.tolist() == [[1.5, 2], [3, 4]]


def test_unknown_ids_are_added_or_dropped_on_request(read):
    assert_is_the_clean_graph(read(edges=EDGES + "new,7,4\n", nodes=NODES, unknown_ids="drop", label="4"))
    graph = read(edges=EDGES + "new,7,4\nNA,new,1\n", nodes=NODES, unknown_ids="add")
    assert (graph.ids[4:], graph.edges, graph.labels[4], np.isnan(graph.features[4, 0])) == (["new"], 5, -1, True)


def test_index_lists_are_not_taken_for_thousands(read):
    graph = read(edges="node_id\tnode_id\n0\t1\n", nodes="node_id\tfeature\tlabel\n0\t100,200\t3\n1\t5,1,2\t4\n")
    assert graph.features.indices.tolist() == [100, 200, 1, 2, 5]


def test_the_spec_overrules_every_guess(read):
    files = {"edges": "0,1,2\n9,0,2\n3,1,2\n", "nodes": "0,a,p\n1,b,p\n2,a,q\n"}
    graph = read(**files, header={"edges": True}, source="1", target="2", weight="0", id="1", label="2", ignore=["3"])
    assert (graph.adjacency[[2]].data.tolist(), graph.class_names, graph.structural) == ([1.5, 0.5], ["a", "b"], True)
    assert set(read(edges=EDGES, nodes=NODES, weight=False).adjacency.data) == {1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"edges": "# note\n\n" + EDGES + "\n# more\n7,x9,1\n"},
            "edges.csv, row 9, column 'target': 'x9' is not an id",
        ),
        ({"edges": EDGES + "7.0,NA,1\n"}, "It has '007', and ids are compared as text"),
        ({"edges": "x9,7\n7,007\n"}, "row 1, column 'column 1': 'x9' is not an id"),
        ({"edges": EDGES + "7,,1\n"}, "row 5, column 'target': the id is empty"),
        ({"edges": EDGES + "7,NA,-2\n"}, "row 5, column 'weight': '-2' is not a weight"),
        ({"edges": EDGES + "7,NA"}, "row 5: '7,NA' has 2 cells, and other rows have 3"),
        ({"edges": "7,NA\n7,007,1\n7,Zoë,1\n"}, "row 1: '7,NA' has 2 cells"),
        ({"edges": "7,7\nNA,NA\n"}, "no edge joins two different nodes"),
        ({"edges": "source,target\n"}, "a header and no rows"),
        ({"edges": "7\nNA\n"}, "has one column"),
        ({"nodes": ""}, "holds no rows"),
        ({"nodes": NODES + "7,1,Köln,ham\n"}, "nodes.csv, row 6, column 'id': '7' is already the id of row 3"),
        ({"nodes": NODES + 'x,1,Köln,"ham\ny,2,Köln,ham\n'}, "row 6: a quote opens and never closes"),
        ({"nodes": NODES.replace("1.5", "-Inf")}, "row 2, column 'size': '-Inf' is infinite"),
        ({"nodes": NODES.replace("1.5", "1e39")}, "'1e39' is infinite, or too large"),
        ({"nodes": NODES.replace("1.5", "about 2")}, "row 2, column 'size': 'about 2' is not a number"),
        ({"nodes": NODES.replace("ham", "spam")}, "every label is 'spam'"),
        ({"nodes": re.sub("spam|ham", "", NODES)}, "no node has a label"),
        ({"label": "labl"}, "no column 'labl', which the spec gives as `label`. Did you mean `label`?"),
        ({"label": "id"}, "cannot be both"),
    ],
)
def test_bad_data_is_refused_with_file_row_and_value(read, change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(**{"edges": EDGES, "nodes": NODES} | change)


@pytest.mark.parametrize("name", ["n.csv.gz", "n.parquet", "n.xlsx", "n.json", "n.pkl", "n.zip", "n.npy"])
def test_a_truncated_or_foreign_file_is_named(read, tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(NODES.encode())[:-12])
    with pytest.raises(InputError, match=name):
        read(edges=EDGES, nodes=tmp_path / name)


BARE = {"edges": "a,b\nb,c\n", "nodes": "id,label\na,x\nb,y\nc,x\n"}
MATRIX = [[1, 0, 0.5], [0, 2, 0], [0, 0, 3]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.csv", "id,p,q,r\nc,0,0,3\na,1,0,0.5\nb,0,2,0\n"),
        ("f.csv", "ID,0,1,2\nc,0,0,3\na,1,0,0.5\nb,0,2,0\n"),
        ("f.txt", "b 0 2 0\nc 0 0 3\na 1 0 0.5\n"),
        ("f.txt", "1.0e+00 0 5e-1\n0 2 0\n0 0 3\n"),
        ("f.tsv", "id\tvector\nb\t0,2,0\nc\t0,0,3\na\t1,0,0.5\n"),
        ("f.json", json.dumps({"c": MATRIX[2], "a": MATRIX[0], "b": MATRIX[1]})),
        ("f.json", json.dumps(MATRIX)),
        ("f.npy", lambda path: np.save(path, MATRIX)),
        ("f.npz", lambda path: np.savez(path, MATRIX)),
        ("f.npz", lambda path: sparse.save_npz(path, sparse.coo_matrix(MATRIX))),
        ("f.parquet", lambda path: pd.DataFrame({"id": list("cba"), "v": MATRIX[::-1]}).to_parquet(path)),
    ],
)
def test_features_in_a_file_of_their_own(read, tmp_path, name, content):
    path = tmp_path / name
    content(path) if callable(content) else path.write_text(content)
    assert dense(read(**BARE, features=path).features).tolist() == MATRIX


def test_a_node_with_no_features_is_a_gap_and_a_repeated_one_is_refused(read, tmp_path):
    (path := tmp_path / "f.json").write_text('{"c": [2, 0, 2], "a": []}')
    np.testing.assert_array_equal(
        dense(read(**BARE, features=path).features), [[0, 0, 0, 0], [np.nan] * 3 + [1], [1, 0, 1, 0]]
    )
    path.write_text('{"c": [1], "c": [2]}')
    with pytest.raises(InputError, match="entry 2, column 'id': 'c' is already"):
        read(**BARE, features=path)


def test_features_under_other_ids_are_not_matched_by_order(read):
    with pytest.raises(InputError, match=r"row 2, column 'key': 'C' is not an id .* It has 'c'"):
        read(**BARE, features="key,p\nC,1\nB,2\nA,3\n")


def test_a_header_in_a_comment_is_known_by_a_stated_name(read):
    graph = read(edges=BARE["edges"], nodes="# who,team\na,x\nb,y\nc,x\n", label="team", header={"nodes": True})
    assert graph.ids == ["a", "b", "c"]


def test_rows_without_ids_beside_shuffled_numbers_must_be_explained(read, tmp_path):
    np.save(path := tmp_path / "f.npy", [10, 20, 30])
    files = {"edges": "0,1\n1,2\n", "nodes": "id,label\n2,x\n0,y\n1,x\n", "features": path}
    with pytest.raises(InputError, match="feature_rows"):
        read(**files)
    assert read(**files, feature_rows="id").features.ravel().tolist() == [30, 10, 20]
    assert read(**files, feature_rows="table").features.ravel().tolist() == [10, 20, 30]
    np.save(path, [10, 20])
    with pytest.raises(InputError, match="2 rows and no ids"):
        read(**files)


@pytest.mark.parametrize(("edges", "ids"), [("1,2\n2,3\n3,9\n", "1239"), ("1.0,2.0\n2.0,3.0\n3.0,9.0\n", None)])
def test_ids_that_a_data_frame_wrote_as_floats_still_meet_the_edges(read, edges, ids):
    graph = read(edges="source,target\n" + edges, nodes="id,x,label\n1.0,1.5,a\n2.0,2,b\n3.0,3,a\n9.0,1,b\n")
    assert graph.ids == list(ids or ["1.0", "2.0", "3.0", "9.0"])
    assert np.diff(graph.adjacency.indptr).tolist() == [1, 2, 2, 1]


def test_weights_do_not_stand_in_for_a_missing_end(read):
    with pytest.raises(InputError, match="column 'weight' holds weights, by its name, and the edges' other end"):
        read(edges="target,weight\n1,2\n2,3\n3,1\n", nodes="id,label\n1,a\n2,b\n3,a\n")


def test_a_wide_header_alone_is_no_line_of_labels(read):
    with pytest.raises(InputError, match="has a header and no rows"):
        read(edges="a,b\nb,c\n", nodes="id,opened,cost,note,label\n")
