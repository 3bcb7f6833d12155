import json

import pytest

from gearflow.errors import InputError
from gearflow.tasks.splits import split_nodes
from tests.fixtures.collections import read, write_tu

FOLDS = [{"test": [k], "model_selection": [{"train": [(k + 1) % 3], "validation": [(k + 2) % 3]}]} for k in range(3)]


def test_seed_k_takes_fold_k(tmp_path):
    graph = read(tmp_path, tu=write_tu(tmp_path / "set"), folds=json.dumps(FOLDS))
    for seed in range(4):
        assert [part.tolist() for part in split_nodes(graph, "auto", seed)] == [[(seed + k) % 3] for k in (1, 2, 0)]


def test_one_fold_of_nodes(tmp_path):
    tables = {"nodes": "id,label\nc,x\nb,y\na,x\nd,y\n", "edges": "source,target\na,b\n"}
    graph = read(tmp_path, **tables, folds='{"train": [2], "valid": [0.0], "test": [1]}')
    assert [[graph.ids[node] for node in part] for part in split_nodes(graph, "auto", 5)] == [["a"], ["c"], ["b"]]
    assert "labelled nodes that are in no fold: 1" in graph.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"train": [1], "val": [2], "test": [3]}]', "fold 0, 'test': 3 is not among the positions of the 3 graphs"),
        ('[{"train": [0, 1], "val": [2], "test": [1]}]', "fold 0: graph 1 is in two parts"),
        ('[{"train": [0, 1], "test": [2]}]', "fold 0 has no list 'validation'"),
        ("[]", "has no list 'train'"),
        ('[{"train": [0', "cannot be read as JSON"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, tu=write_tu(tmp_path / "set"), folds=text)
