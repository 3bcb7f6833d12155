"""Nothing keeps a cell for each pair of classes."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import f1_score

from gearflow.data.columns import labels
from gearflow.data.features.selection import Selection
from gearflow.errors import InputError
from gearflow.tasks.one_class import OneClass, macro_f1


def peak_of(call):
    tracemalloc.start()
    result = call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, peak


def test_only_the_pairs_of_classes_that_occur_are_counted():
    """A table of 10,000 by 10,000 counts would take 800 MB."""
    random = np.random.default_rng(0)
    truth, predicted = random.choice([0, 1, 17, 5000, 9999], (2, 200))
    scores = np.zeros((200, 10_000), np.float32)
    scores[np.arange(200), predicted] = 1
    (pairs, f1), peak = peak_of(lambda: (OneClass(10_000).confusion(scores, truth), macro_f1(scores, truth)))
    assert {(true, guess): count for true, guess, count in pairs} == Counter(zip(truth, predicted, strict=True))
    assert f1 == pytest.approx(f1_score(truth, predicted, average="macro")) and peak < 2e6


def classes_of_two(classes):
    rows = "".join(f"{node},c{node // 2},k{node // 2},v{node % classes}\n" for node in range(2 * classes))
    return {"edges": "0,1\n1,2\n", "nodes": "id,label,copy,other\n" + rows}


def test_a_copy_of_many_classes_is_found_without_a_table_of_all_pairs(read):
    graph = read(**classes_of_two(5000))
    selection, peak = peak_of(lambda: Selection(graph, train=np.arange(10_000)))
    assert selection.leaks == ["copy"] and peak < 20e6


@pytest.mark.parametrize(("limit", "value"), [("MAX_CLASSES", 29), ("MAX_ENTRIES", 60 * 30 - 1)])
def test_classes_past_a_limit_are_refused(read, monkeypatch, limit, value):
    monkeypatch.setattr(labels, limit, value)
    with pytest.raises(InputError, match="'label' has 30 classes, and the limit for 60 nodes is 29"):
        read(**classes_of_two(30))
