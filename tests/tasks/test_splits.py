from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gearflow.authoring.inspection import as_trained_on
from gearflow.catalogue.settings import Settings
from gearflow.errors import InputError
from gearflow.tasks.nodes import NodeTask
from gearflow.tasks.splits import held_out, split_nodes

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
seeds = st.integers(0, 2**32)
shares = st.fixed_dictionaries(
    {"train": st.floats(0.05, 0.4), "validation": st.floats(0.05, 0.2)}, optional={"holdout": st.floats(0, 0.4)}
)
splits = st.one_of(
    st.just("auto"),
    shares,
    st.fixed_dictionaries({"folds": st.integers(2, 10)}),
    st.fixed_dictionaries({"per_class": st.integers(1, 10), "validation": st.integers(1, 9)}),
)


@st.composite
def labellings(draw):
    sizes = [draw(st.integers(0, 30)), *draw(st.lists(st.integers(20, 60), min_size=2, max_size=5))]
    return np.random.default_rng(draw(seeds)).permutation(np.repeat(np.arange(-1, len(sizes) - 1), sizes))


def as_lists(parts):
    return [part.tolist() for part in parts]


@seeded
@given(labellings(), splits, seeds)
def test_every_labelled_node_is_in_one_part_and_the_seed_decides(make_graph, labels, split, seed):
    graph = make_graph(labels=labels)
    parts = as_lists(split_nodes(graph, split, seed))
    assert sorted(node for part in parts for node in part) == np.flatnonzero(labels >= 0).tolist()
    assert all(part == sorted(part) for part in parts)
    assert parts == as_lists(split_nodes(graph, split, seed)) != as_lists(split_nodes(graph, split, seed + 1))


@seeded
@given(labellings(), shares, seeds)
def test_shares_have_their_sizes_and_ignore_the_test_labels(make_graph, labels, split, seed):
    graph = make_graph(labels=labels)
    train, validation, test = parts = split_nodes(graph, split, seed)
    assert abs(len(train) - split["train"] * (labels >= 0).sum()) <= 0.5
    assert abs(len(validation) - split["validation"] * (labels >= 0).sum()) <= 1
    shuffled = labels.copy()
    shuffled[test] = np.random.default_rng(0).permutation(labels[test])
    assert as_lists(split_nodes(replace(graph, labels=shuffled), split, seed)) == as_lists(parts)


@seeded
@given(labellings(), st.integers(2, 10), st.integers(0, 3))
def test_k_seeds_test_every_node_once_in_even_folds(make_graph, labels, folds, division):
    graph = make_graph(labels=labels)
    tests = [split_nodes(graph, {"folds": folds}, division * folds + fold)[2] for fold in range(folds)]
    assert sorted(np.concatenate(tests)) == np.flatnonzero(labels >= 0).tolist()
    assert np.ptp([np.bincount(labels[test]) for test in tests], axis=0).max() <= 1


@seeded
@given(labellings(), st.integers(1, 10), st.integers(1, 9), seeds)
def test_counts_per_class(make_graph, labels, per_class, count, seed):
    train, validation, _ = split_nodes(make_graph(labels=labels), {"per_class": per_class, "validation": count}, seed)
    assert (np.bincount(labels[train]).tolist(), len(validation)) == ([per_class] * (labels.max() + 1), count)


def test_the_default_divides_each_class_and_a_tiny_class_trains_first(make_graph):
    labels = np.repeat([0, 1, 2, 3, 4], [100, 10, 3, 2, 1])
    counts = [np.bincount(labels[part], minlength=5) for part in split_nodes(make_graph(labels=labels), "auto", 0)]
    assert np.transpose(counts).tolist() == [[60, 20, 20], [6, 2, 2], [1, 1, 1], [1, 1, 0], [1, 0, 0]]


def test_no_seed_learns_from_the_holdout(make_graph):
    graph, split = make_graph(nodes=100), {"train": 0.2, "validation": 0.2, "holdout": 0.4}
    seen = {node for seed in range(30) for part in split_nodes(graph, split, seed)[:2] for node in part}
    assert len(seen) == 60 and seen.isdisjoint(held_out(graph, 0.4))
    for other in (split, split | {"validation": 0.4}):
        assert set(NodeTask.split(graph, Settings.of({"split": other}), 7, 1).holdout) == set(range(100)) - seen
    assert not len(NodeTask.split(graph, Settings.of({"split": "auto"}), 7, 1).holdout)


def test_seeds_take_the_given_splits_in_turn_without_unlabelled_nodes(make_graph):
    given = np.array([[0, 1, 2, 0, -1], [2, 0, 1, 1, 0]], np.int8)
    graph = make_graph(labels=[0, 1, 0, -1, 1], splits={"Part": given})
    assert as_lists(split_nodes(graph, "auto", 2)) == [[0], [1], [2]]
    assert as_lists(split_nodes(graph, {"column": "part"}, 1)) == [[1, 4], [2], [0]]


@pytest.mark.parametrize(
    ("split", "given", "message"),
    [
        ({"train": 0.01, "validation": 0.5}, {}, "no training node among 10"),
        ({"train": 0.5, "validation": 0.01}, {}, "no validation node"),
        ({"per_class": 6, "validation": 1}, {}, "class '0' has 5"),
        ({"per_class": 4, "validation": 3}, {}, "leaves 2"),
        ({"folds": 11}, {}, "fewer folds"),
        ("public", {}, "no public split"),
        ("auto", {"a": [0, 2]}, "no validation node"),
        ("auto", {"a": [0, 1], "b": [1, 0]}, "several splits. Write split: {column: a} or {column: b}"),
        ({"column": "c"}, {"a": [0, 1]}, "no column 'c'"),
    ],
)
def test_an_impossible_split_is_refused(make_graph, split, given, message):
    graph = make_graph(nodes=10, splits={name: np.tile(parts, (1, 5)) for name, parts in given.items()})
    with pytest.raises(InputError, match=message):
        split_nodes(graph, split, 0)


SHARES = {"train": 0.6, "validation": 0.2}
DAYS = np.random.default_rng(0).permutation(np.repeat(pd.date_range("2023-11-20", periods=50), 2))
STAMPS = pd.Series(DAYS)
LABELS = np.resize(["a", "b", "b"], 100)
SECONDS = (STAMPS - pd.Timestamp(0)).dt.total_seconds().astype(int)


@pytest.mark.parametrize(
    ("name", "cells", "hints"),
    [
        ("Sold", STAMPS.dt.strftime("%d/%m/%Y"), {}),
        ("sold", STAMPS.dt.strftime("%Y-%m-%d"), {"ignore": ["sold"]}),
        ("createdAt", 1_700_000_000 + STAMPS.rank(method="dense").astype(int), {}),
        ("ts", SECONDS * 1000, {}),
        ("order_date", STAMPS.dt.strftime("%Y%m%d"), {}),
        ("opened", SECONDS // 86_400 + 25_569, {}),
        ("time_step", STAMPS.rank(method="dense"), {}),
        ("month", [f"{2020 + rank // 12}-{rank % 12 + 1}" for rank in STAMPS.rank(method="dense").astype(int)], {}),
    ],
)
def test_dated_events_are_split_by_time_unless_the_spec_says_otherwise(read_frame, name, cells, hints):
    graph = read_frame({name: cells, "label": LABELS}, **hints)
    expected = [sorted(part.tolist()) for part in np.split(np.argsort(DAYS), [60, 80])]
    assert as_lists(split_nodes(graph, "auto", 0)) == expected
    assert as_lists(split_nodes(graph, {"time": name.upper(), **SHARES}, 3)) == expected
    assert as_lists(split_nodes(graph, "random", 0)) == as_lists(split_nodes(read_frame({"label": LABELS}), "auto", 0))


@pytest.mark.parametrize(
    "columns",
    [
        {"date_of_birth": DAYS},
        {"DOB": DAYS},
        {"cancelled": STAMPS.where(np.arange(100) % 2 == 0)},
        {"exported": ["2024-05-01"] * 100},
        {"response_time": np.arange(100) * 1.5},
        {"revenue": SECONDS},
    ],
)
def test_other_dates_and_times_leave_the_split_random(read_frame, columns):
    graph = read_frame(columns | {"label": LABELS})
    assert as_lists(split_nodes(graph, "auto", 1)) == as_lists(split_nodes(graph, "random", 1))


def test_equal_times_stay_together_and_undated_nodes_take_no_part(read_frame):
    graph = read_frame({"year": [2001] * 5 + [2002] * 3 + [None, 2003, 2003, 2004], "label": LABELS[:12]})
    assert as_lists(split_nodes(graph, {"time": "year", **SHARES}, 0)) == [[*range(8)], [9, 10], [11]]


@pytest.mark.parametrize("sites", [np.arange(100) % 13 + 10**9, [f"site {n % 13}" for n in range(100)]])
def test_no_group_is_in_two_parts(read_frame, sites):
    graph = read_frame({"site": sites, "size": np.arange(100) % 7 / 2, "label": LABELS})
    split = {"group": "site", **SHARES}
    drawn = [split_nodes(graph, split, seed) for seed in range(4)]
    for parts in drawn:
        assert sorted(site for part in parts for site in set(part % 13)) == [*range(13)]
        assert np.allclose([len(part) for part in parts], [60, 20, 20], atol=8)
    assert len({tuple(parts[2]) for parts in drawn}) == 4
    assert as_trained_on(graph, "nodes", split, seed=0).feature_names == ["size"]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("auto", "Write split: {time: opened, train: 0.6, validation: 0.2} or {time: closed,"),
        ({"time": "openned", **SHARES}, "no column 'openned'.*opened"),
        ({"time": "team", **SHARES}, "'team' does not hold only dates or only numbers"),
        ({"group": "team", **SHARES}, "have 2 different groups in 'team'"),
    ],
)
def test_a_doubtful_time_or_group_is_refused(read_frame, split, message):
    graph = read_frame({"opened": DAYS, "closed": DAYS[::-1], "team": np.resize(["x", "y"], 100), "label": LABELS})
    with pytest.raises(InputError, match=message):
        split_nodes(graph, split, 0)
