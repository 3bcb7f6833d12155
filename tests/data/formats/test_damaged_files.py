"""Whatever is done to a sound file, reading it ends in a graph or in an InputError.

For a longer search: FUZZ_EXAMPLES=20000 pytest tests/data/formats/test_damaged_files.py
"""

import json
import os
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st

from gearflow.errors import InputError

NODES = "id,size,seen,label\n0,1.5,2024-01-02,x\n1,2,2024-03-04,y\n2,,2024-05-06,x\n3,4,2024-07-08,y\n"
TABLES = {"edges": ("e.csv", "source,target,weight\n0,1,2\n1,2,0.5\n2,3,1\n"), "nodes": ("n.csv", NODES)}
RECORDS = [{"id": node, "size": [node, 0.5], "label": "xy"[node % 2]} for node in range(4)]
LINKS = [{"source": node, "target": node + 1, "weight": 2} for node in range(3)]
MARKET = "%%MatrixMarket matrix coordinate real general\n4 4 3\n1 2 1\n2 3 2\n3 4 1\n"
XML_EDGE = '<edge source="a" target="b" weight="2"/>'
SOUND = [
    *(("edges", *file) for file in (
        TABLES["edges"],
        ("e.txt", "% sym\n# From\tTo\n0\t1\n1 2 # note\n2\t3\n"),
        ("e.txt", "0 1 {}\n1 2 {'weight': 2}\n2 3 {'kind': 'a'}\n"),
        ("e.txt", "0 1 2 0 0\n1 2 3 2 3\n"),
        ("e.txt", "0 1 2 3\n1 2\n2 3 0\n3\n"),
        ("e.txt", "0 1 0 0\n1 0 1 0\n0 1 0 1\n0 0 1 0\n"),
        ("e.csv", ",0,1,2,3\n0,0,1,0,0\n1,1,0,1,0\n2,0,1,0,1\n3,0,0,1,0\n"),
        ("e.csv", ":START_ID,since,:END_ID,:TYPE\n0,5,1,R\n1,6,2,R\n"),
        ("e.csv", "SUID,interaction,name\n70,pp,0 (pp) 1\n71,pp,1 (pp) 2\n"),
        ("e.sif", "0\tpp\t1\t2\n2\tpd\t3\n"),
        ("e.mtx", MARKET),
        ("e.json", json.dumps(LINKS)),
        ("e.json", '{"0": [1, 2], "2": [3]}'),
    )),
    *(("nodes", *file) for file in (
        TABLES["nodes"],
        ("n.csv", 'Title\n\nid;size;note;label\n0;1,5;"a\n# b";x\n1;2;c;y\n2;3;c;x\n3;4;d;y\nTotal;10,5;;\n'),
        ("n.txt", '"0" "[1, 2]" x\n"1" "[3, 4]" y\n"2" "[5, 6]" x\n"3" "[7, 8]" y\n'),
        ("n.txt", "x\ny\nx\ny\n"),
        ("n.txt", "1 0:1 2:3\n2 1:1\n1 2:0.5\n2 0:2\n"),
        ("n.json", json.dumps(RECORDS)),
    )),
    *(("features", *file) for file in (
        ("f.csv", "id,p,q\n3,1,0\n2,0,2\n1,1,1\n0,5,0\n"),
        ("f.txt", "7.5 8\n9 7\n8 8\n6 5\n"),
        ("f.txt", "0:1 2:3\n1:1\n\n0:2\n"),
        ("f.csv", "node,feature,value\n0,1,2\n0,2,1\n1,0,1\n3,2,4\n3,1,1\n"),
        ("f.mtx", MARKET),
        ("f.json", '{"0": [1, 2], "1": [0], "3": []}'),
    )),
    *(("file", *file) for file in (
        ("g.json", json.dumps({"nodes": RECORDS, "links": LINKS})),
        ("g.cyjs", json.dumps({"elements": [{"data": entry} for entry in RECORDS + LINKS]})),
        ("g.paj", '*Vertices 2\n1 "a" 0 0 label x\n2 "b" label y\n*Arcs\n1 2 3\n*Edgeslist\n2 1\n*Matrix\n0 1\n0 0\n'
         "*Vector size\n*Vertices 2\n1\n2\n"),
        ("g.gml", 'graph [ node [ id 1 label "x" ] node [ id 2 label "y" ] edge [ source 1 target 2 weight 2 ] ]'),
        ("g.gexf", '<gexf><graph><attributes class="node" mode="dynamic"><attribute id="0" title="class"><default>x'
         '</default></attribute></attributes><nodes><node id="a"/><node id="b"><attvalues><attvalue for="0" value="y"/>'
         f"</attvalues></node></nodes><edges>{XML_EDGE}</edges></graph></gexf>"),
        ("g.graphml", '<graphml><key id="d" attr.name="class"><default>x</default></key><graph><node id="a"/>'
         f'<node id="b"><data key="d">y</data></node>{XML_EDGE}</graph></graphml>'),
    )),
]  # fmt: skip
PIECES = [
    *'\n\n\r\t ,;|:"\'#%*[]{}-.0149\0é²٣', "", "", "", "\n\n", "# ", '""', "[]", "{}", "[[1]]",
    "null", "true", "nan", "inf", "-1", "1e999", "0.5", "9" * 10, "9" * 25,
    "id", "label", "source", "weight", "\\ud800", "\udcff",
]  # fmt: skip
HINTS = {
    "header": [True, False],
    "id": [False, "1", "2"],
    "label": ["1", "2", "label"],
    "source": ["2", "3"],
    "weight": [False, "3"],
    "unknown_ids": ["add", "drop"],
    "layout": ["table", "rows", "matrix", "neighbours", "sif"],
    "feature_layout": ["ids", "rows", "triples", "pairs"],
    "numbering": ["ids", "from-0", "from-1"],
    "second_kind": [False, "2"],
    "decimal": [","],
    "encoding": ["cp1252", "utf-16"],
}


@pytest.fixture
def read_with(read, tmp_path):
    def read_with(role, name, text, **hints):
        files = {role: (name, text)} if role == "file" else TABLES | {role: (name, text)}
        for own_name, content in files.values():
            (tmp_path / own_name).write_bytes(content.encode(errors="surrogateescape"))
        return read(**{role: tmp_path / file[0] for role, file in files.items()}, **hints)

    return read_with


def damaged(text, random):
    tokens = re.findall(r'"\w*"|\w+|\W' if random.random() < 0.5 else r"\w+|\W", text)
    for _ in range(random.choice([0, 1, 1, 1, 2, 3, 6])):
        start = random.randrange(len(tokens) + 1)
        stop = start + random.choice([0, 1, 1, 1, 1, 2, 5, len(tokens)])
        tokens[start:stop] = random.choice([[random.choice(PIECES)], [random.choice(PIECES)], tokens[start:stop] * 2])
    return "".join(tokens)


@settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.randoms(use_true_random=True))
def test_damage_ends_in_a_graph_or_a_refusal(read_with, tmp_path, random):
    role, name, text = random.choice(SOUND)
    keys = random.sample(sorted(HINTS), random.choice([0, 0, 1, 2]))
    text, hints = damaged(text, random), {key: random.choice(HINTS[key]) for key in keys}
    note(f"{role}: {name} holds {text!r}, with {hints}")
    try:
        graph = read_with(role, name, text, **hints)
    except InputError as refusal:
        assert str(tmp_path) in str(refusal)
        return
    assert len(set(graph.ids)) == graph.nodes == graph.features.shape[0] == len(graph.labels)
    assert np.isfinite(graph.adjacency.data).all() and (graph.adjacency != graph.adjacency.T).nnz == 0


@pytest.mark.parametrize(("role", "name", "text"), SOUND, ids=range(len(SOUND)))
def test_the_files_are_sound_before_the_damage(read_with, role, name, text):
    assert read_with(role, name, text).classes == 2
