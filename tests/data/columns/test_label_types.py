"""Reading numbers and several labels, in each form that people save them in."""

import numpy as np
import pytest

from gearflow.data.columns.column import Ambiguous
from gearflow.data.features.selection import Selection
from gearflow.errors import InputError

FLAGS = [[1, 0, 0], [1, 0, 1], [-1, -1, -1], [0, 1, 1], [0, 0, 1], [0, 1, 0]]
EDGES = "source,target\n0,1\n1,2\n3,4\n4,5\n"


@pytest.mark.parametrize(
    "cells",
    [
        ["a", "c;a", "", "b; c", "c", "b"],
        ["a", "a|c", "NA", "b|c|b", "c", "b"],
        ["a", "a,c", "?", "c,b", "c", "b"],
        ["['a']", "['a', 'c']", "", '["b", "c"]', "['c']", "['b']"],
        ["{a}", "{a,c}", "", "{b,c}", "{c}", "{b}"],
        ["[2]", "[2 10]", "", "[3 10]", "[10]", "[3]"],
        ["[1, 0, 0]", "[1, 0, 1]", "", "[0, 1, 1]", "[0, 0, 1]", "[0, 1, 0]"],
    ],
)
def test_lists_in_a_cell(read_frame, cells):
    graph = read_frame({"label": cells})
    assert (graph.label_type, graph.labels.tolist()) == ("multi", FLAGS)


@pytest.mark.parametrize("mark", ["/", " + ", " and ", ", "])
def test_a_mark_that_names_hold_too_needs_the_type(read_frame, mark):
    cells = {"label": ["old ash", f"old ash{mark}yew", "", f"elm{mark}yew", "yew", "elm"]}
    with pytest.raises(Ambiguous, match=r"row 3, .*`label_type: multi`.*`label_type: class`"):
        read_frame(cells)
    assert read_frame(cells, label_type="multi").class_names == ["elm", "old ash", "yew"]


def test_a_column_for_each_label(read, read_frame, tmp_path):
    columns = dict(zip("abc", np.where(np.array(FLAGS) < 0, np.nan, FLAGS).T, strict=True))
    graph = read_frame(columns | {"size": np.arange(6) / 7}, label=["a", "b", "c"])
    assert (graph.class_names, graph.labels.tolist(), graph.feature_names) == (list("abc"), FLAGS, ["size"])
    newer = read(graph, edges="source,target\nn0,n1\n", nodes="id,size\nn0,1\nn1,2\n", label=["a", "b", "c"])
    assert newer.labels.tolist() == [[-1] * 3] * 2
    with pytest.raises(InputError, match="row 4, column 'b' is empty, and the row's other labels are not"):
        read_frame(columns | {"a": np.ones(6)}, label=["a", "b", "c"])
    with pytest.raises(InputError, match=r"column 'size'.* is neither 0 nor 1"):
        read_frame(columns | {"size": np.arange(6) / 7}, label=["a", "size"])


def test_a_matrix_of_labels(read, tmp_path):
    np.save(tmp_path / "labels.npy", FLAGS)
    np.savez(tmp_path / "graph.npz", edges=[[0, 1]] * 3, y=FLAGS, class_names=list("abc"))
    text = "".join(",".join(f"{max(flag, 0)}.0" for flag in row) + "\n" for row in FLAGS)
    with pytest.raises(Ambiguous, match="`label_type: multi`"):
        read(edges=EDGES, nodes=text)
    for graph in (
        read(edges=EDGES, nodes=tmp_path / "labels.npy"),
        read(edges=EDGES, nodes=text, label_type="multi", without_labels="unknown"),
        read(file=tmp_path / "graph.npz"),
    ):
        assert graph.labels.tolist() == FLAGS
    assert graph.class_names == list("abc")


def test_a_row_without_labels_may_mean_none_or_unknown(read_frame):
    cells = {"label": ["['a']", "['a', 'b']", "[]", "['b']"]}
    with pytest.raises(Ambiguous, match=r"row 4 has none of the labels.*`without_labels: none`"):
        read_frame(cells)
    assert [read_frame(cells, without_labels=means).labels[2, 0] for means in ("none", "unknown")] == [0, -1]


@pytest.mark.parametrize(
    "cells", [[-1.5, 2.25, None, 1000], ["-1,5", "2,25", "NA", "1.000"], ["-1.5", "2.25", "", "1e3"]]
)
def test_decimals_are_numbers(read_frame, cells):
    graph = read_frame({"label": cells})
    np.testing.assert_array_equal(graph.labels, [-1.5, 2.25, np.nan, 1000])
    assert (graph.label_type, graph.class_names, graph.class_counts.tolist()) == ("number", ["label"], [3])


def test_an_archive_keeps_negative_numbers(read, tmp_path):
    for values, hints in (([-1.5, 0.5, 2], {}), ([-1, 0, 2], {"label_type": "number"})):
        np.savez(tmp_path / "graph.npz", edges=[[0, 1]] * 3, y=np.array(values)[:, None])
        assert read(file=tmp_path / "graph.npz", **hints).labels.tolist() == values


def test_whole_numbers_are_not_taken_for_either(read_frame):
    cells = {"label": np.arange(0, 3000, 100).repeat(2)}
    with pytest.raises(Ambiguous, match=r"`label_type: number`.*`label_type: class`"):
        read_frame(cells)
    np.testing.assert_allclose(read_frame(cells, label_scale="log1p").labels, np.log(cells["label"] + 1))
    with pytest.raises(
        InputError, match=r"row 2, column 'label': '0' has no natural logarithm\. Use `label_scale: log1p`"
    ):
        read_frame(cells, label_scale="log")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2.5", "3.5", "4.5", "5.5", "tbd"], r"row 7, column 'label': 'tbd' is no number.*`unlabelled`"),
        ([1.5, 2.5, 3.5, 4.5, 5.5, np.inf], "row 7, .* is infinite"),
        ([1.5, -999, 3.5, -999], r"row 3, .*`unlabelled: \[-999\]`"),
    ],
)
def test_what_is_no_number_is_refused(read_frame, cells, message):
    with pytest.raises(InputError, match=message):
        read_frame({"label": cells})


def test_near_copies_of_a_number_or_of_a_label_are_left_out(read_frame):
    random = np.random.default_rng(0)
    price = random.lognormal(size=200)
    honest = {"estimate": price * random.lognormal(0, 0.3, 200), "rooms": (price > random.lognormal(0, 0.3, 200)) * 1}
    copies = {"logged": np.log(price).round(2), "band": np.where(price > 1, "dear", "cheap")}
    assert Selection(read_frame(honest | copies | {"label": price}), np.arange(120)).leaks == list(copies)
    tags = np.where(price > 1, "a;b", random.choice(["a", "c"], 200))
    assert Selection(read_frame(honest | copies | {"label": tags}), np.arange(120)).leaks == ["band"]


def test_stated_numbers_are_no_captions_although_all_differ(read_frame):
    graph = read_frame({"label": np.arange(30) ** 2, "side": np.arange(30) % 2}, label_type="number")
    assert graph.class_names == ["label"]
