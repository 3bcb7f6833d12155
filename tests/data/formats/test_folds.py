import json

import numpy as np
import pytest

from gearflow.errors import InputError
from gearflow.tasks.splits import split_nodes
from tests.fixtures.collections import read, write_tu

FOLDS = [{"test": [k], "model_selection": [{"train": [(k + 1) % 3], "validation": [(k + 2) % 3]}]} for k in range(3)]


def test_seed_k_takes_fold_k(tmp_path):
    graph = read(tmp_path, tu=write_tu(tmp_path / "set"), folds=json.dumps(FOLDS))
    for seed in range(4):
        assert [part.tolist() for part in split_nodes(graph, "auto", seed)] == [[(seed + k) % 3] for k in (1, 2, 0)]


def test_published_folds_and_random_splits_balance_classes_that_come_in_long_runs(tmp_path, public_data):
    graph = read(tmp_path, tu=public_data / "enzymes", folds=public_data / "errica_folds" / "ENZYMES_splits.json")
    tested = [split_nodes(graph, "auto", seed)[2] for seed in range(10)]
    assert sorted(np.concatenate(tested)) == list(range(600))
    assert [np.bincount(graph.labels[part]).tolist() for part in tested] == [[10] * 6] * 10
    for split in ("random", {"folds": 5}):
        assert np.bincount(graph.labels[split_nodes(graph, split, 0)[2]]).tolist() == [20] * 6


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
