"""What the node table's columns become."""

import re

import numpy as np
import pandas as pd
import pytest

from gearflow.authoring.guess import describe
from gearflow.authoring.inspection import as_trained_on
from gearflow.catalogue.datasets import Dataset
from gearflow.catalogue.options import Data
from gearflow.data.matrices import dense
from gearflow.errors import InputError
from gearflow.tasks.fit import Fit
from gearflow.tasks.splits import split_nodes
from tests.small_graphs import make_features

NAN = np.nan


@pytest.fixture
def table(read):
    """The graph of a node table with these columns, on a path."""

    def table(columns, sep=",", **hints):
        nodes = len(next(iter(columns.values())))
        frame = pd.DataFrame({"id": [f"n{n}" for n in range(nodes)], "label": np.resize(["a", "b"], nodes)} | columns)
        edges = "".join(f"n{n},n{n + 1}\n" for n in range(nodes - 1))
        return read(edges=edges, nodes=frame.to_csv(index=False, sep=sep), **hints)

    return table


@pytest.mark.parametrize(
    ("cells", "hints", "expected"),
    [
        (["+1", "2e1", "−.5"], {}, [[1], [20], [-0.5]]),
        (["TRUE", "no", "Yes"], {}, [[1], [0], [1]]),
        (["$1,200.50", "3 €", "12%"], {}, [[1200.5], [3], [12]]),
        (["1,234", "2", "3,500"], {"decimal": ","}, [[1.234], [2], [3.5]]),
        (["1.234", "2", "3.500"], {"decimal": ",", "sep": ";"}, [[1234], [2], [3500]]),
        (["0.125", "2.5", "3.500"], {"sep": ";"}, [[0.125], [2.5], [3.5]]),
        (["4", "N/A", "#DIV/0!"], {}, [[4, 0], [NAN, 1], [NAN, 1]]),
        (["4", "-999.0", "lost"], {"na": ["-999", "lost"]}, [[4, 0], [NAN, 1], [NAN, 1]]),
        (["1970-01-03", "1970-02-01T12:00:00Z", "5 Jan 1970"], {}, [[2], [31.5], [4]]),
        (["0001-01-01", "9999-12-31", "1970-01-01"], {}, [[-719162], [2932896], [0]]),
        (["02/01/1970", "13/01/1970", "1/2/1970"], {}, [[1], [12], [31]]),
        (["02/01/1970", "03/01/1970", "1/2/1970"], {"dates": "month-first"}, [[31], [59], [1]]),
        (["red", "", "None", "red"], {}, [[0, 1, 0], [NAN, NAN, 1], [1, 0, 0], [0, 1, 0]]),
        (["NA", "NA", "EU"], {"na": []}, [[0, 1], [0, 1], [1, 0]]),
        (["5.0", "5", "9.00"], {"categorical": ["x"]}, [[1, 0], [1, 0], [0, 1]]),
        (["yes", "no", "yes", "perhaps"], {}, [[0, 0, 1], [1, 0, 0], [0, 0, 1], [0, 1, 0]]),
        (["007", "007", "7"], {}, [[1, 0], [1, 0], [0, 1]]),
        (["5", "5", "9"], {"categorical": ["X"]}, [[1, 0], [1, 0], [0, 1]]),
        (["[0.5, 1]", "[2 nan]", ""], {}, [[0.5, 1, 0], [2, NAN, 1], [NAN, NAN, 1]]),
        (["0 2", "1", "[]"], {}, [[1, 0, 1], [0, 1, 0], [0, 0, 0]]),
        (["0;2", "1;2", "0;1"], {"categorical": ["x"]}, [[1, 0, 1], [0, 1, 1], [1, 1, 0]]),
        (["['a b', 'c']", "['c']", "[]"], {}, [[1, 1], [0, 1], [0, 0]]),
    ],
)
def test_cells_become_features(table, cells, hints, expected):
    np.testing.assert_allclose(dense(table({"x": cells}, **hints).features), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("cells", "sep", "message"),
    [
        (["2", "1,234", "3,500"], ",", "row 3, column 'x': '1,234' may have a decimal mark or thousands"),
        (["2", "1.234", "3.500"], ";", "'1.234' may have a decimal mark or thousands"),
        (["01/02/2024", "03/04/2024", "05/06/2024"], ",", "may begin with the day or the month"),
        (["2024-01-02", "2024-02-30", "2024-03-01"], ",", "'2024-02-30' is not a date"),
        (["[0.5, 1]", "[2, 3]", "[4]"], ",", "row 4, column 'x': '[4]' has 1 numbers"),
        (["[0, 1, 1]", "[1, 0, 1]", "[1, 0]"], ",", "'[1, 0]' has 2 numbers"),
        (["[0.5, 1]", "[2, inf]", "[4, 5]"], ",", "row 3, column 'x': 'inf' is infinite"),
        (["[0.5, 1]", "[2, 3]", "[4, 5"], ",", "'[4, 5' is not a list"),
        (["[1, 2]", "[3]", "[99999999999]"], ",", "is not a whole number from 0 to 999,999"),
    ],
)
def test_doubtful_cells_are_refused(table, cells, sep, message):
    with pytest.raises(InputError, match=re.escape(message)):
        table({"x": cells}, sep)


@pytest.mark.parametrize(
    ("cells", "hints", "classes", "labels"),
    [
        (["10", "9", "", "9"], {}, ["9", "10"], [1, 0, -1, 0]),
        (["1.0", "2.0", "nan", "1"], {}, ["1", "2"], [0, 1, -1, 0]),
        (["01", "1", "1.10", "1.1"], {}, ["01", "1", "1.1", "1.10"], [0, 1, 3, 2]),
        (["-1", "1", "1"], {}, ["-1", "1"], [0, 1, 1]),
        (["-1", "0", "1", "2"], {}, ["0", "1", "2"], [-1, 0, 1, 2]),
        (["unknown", "1", "2"], {}, ["1", "2"], [-1, 0, 1]),
        (["NA", "cat", "none"], {}, ["cat", "none"], [-1, 0, 1]),
        (["NA", "EU", "?"], {"unlabelled": ["?"]}, ["EU", "NA"], [1, 0, -1]),
        (["Aa", "AA", "aa"], {"categorical": ["label"]}, ["AA", "Aa", "aa"], [1, 0, 2]),
        (["é", "e\u0301", "x"], {}, ["x", "é"], [1, 1, 0]),
    ],
)
def test_labels(table, cells, hints, classes, labels):
    graph = table({"label": cells}, **hints)
    assert (graph.class_names, graph.labels.tolist()) == (classes, labels)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["NA", "EU", "EU"], "row 2, column 'label': 'NA' may be a class"),
        (["0", "-1", "1", "1"], "row 3, column 'label': '-1' may be a class"),
        (["spam", "spam", "Spam", "ham"], "row 4, column 'label': 'Spam' looks like the class 'spam'"),
        ([str(1000 + (n % 40) ** 2) for n in range(50)], "50 labelled nodes would have 40 different labels"),
    ],
)
def test_doubtful_labels_are_refused_and_no_other_column_stands_in(table, cells, message):
    with pytest.raises(InputError, match=re.escape(message)):
        table({"label": cells, "colour": np.resize(["red", "blue"], len(cells))})


def test_leaks_and_names_are_left_out_and_reported(table):
    random = np.random.default_rng(0)
    label = random.integers(3, size=120)
    columns = {
        "label": label,
        "copy": np.array(["x", "y", "z"])[label],
        "code": np.where(random.random(120) < 0.5, label * 10.5, NAN),
        "shelf": [f"{value}-{random.integers(2)}s" for value in label],
        "is_one": label == 1,
        "refund": np.where(label == 2, random.random(120), NAN),
        "name": [f"item {n}" for n in range(120)],
        "row": np.arange(120),
        "userId": random.permutation(9999)[:120],
        "part": random.choice(["Train", "val", "TEST"], 120),
        "fold": random.integers(5, size=120),
        "nothing": [""] * 120,
        "hint": np.where(random.random(120) < 0.8, label, 0),
        "price": label + random.random(120),
        "paid": random.permutation(9999)[:120],
    }

    def as_used(**hints):
        graph = table(columns, **hints)
        return as_trained_on(graph, "nodes", "random", seed=0)

    graph = as_used()
    assert graph.feature_names == ["hint", "price", "paid"]
    assert "left out as giving the label away: 'copy', 'code', 'shelf', 'is_one', 'refund'." in graph.notes[-1]
    assert all(f"'{name}'" in " ".join(graph.notes) for name in ("name", "row", "userId", "part", "fold", "nothing"))
    assert as_used(keep=["is_one"], ignore=["PAID"]).feature_names == ["is_one", "hint", "price"]


@pytest.mark.parametrize(
    "columns",
    [
        {"set": ["train", "Dev", "test", "", "training"]},
        {"train_mask": [1, 0, 0, 0, 1], "val_mask": [False, True, False, False, False], "is_test": [0, 0, 1, 0, 0]},
    ],
)
def test_a_split_in_the_table_is_the_default(table, columns):
    graph = table(columns)
    assert [part.tolist() for part in split_nodes(graph, "auto", 5)] == [[0, 4], [1], [2]]
    assert graph.structural


def test_a_misspelt_part_is_refused_and_a_train_is_a_vehicle(table):
    with pytest.raises(InputError, match="row 4, column 'set': 'tset' is not train, validation, test"):
        table({"set": ["train", "val", "tset", "train"]})
    assert table({"by": ["train", "train", "bus", "bus"]}).feature_names == ["by=bus", "by=train"]


def test_amounts_are_standardised_and_flags_are_not(table):
    graph = table(
        {"year": [2000, 2002, 2004, NAN], "flag": [1, 1, 1, 0], "count": [0, 0, 0, 3], "debt": [0, 0, 0, 400]}
    )
    expected = [
        [-(1.5**0.5), 0, 1.5**0.5, 0],
        [0, 0, 0, 1],
        [1, 1, 1, 0],
        [0, 0, 0, 3],
        np.array([-1, -1, -1, 3]) / 3**0.5,
    ]
    np.testing.assert_allclose(make_features(graph, Data(fill="mean"), 0).T, expected, atol=1e-6)


def test_a_newer_version_is_read_with_the_older_columns_classes_and_scale(table):
    old = table({"label": list("aabb"), "size": [2, 6, 2, 6], "city": list("pqpq"), "tags": ["0 1", "1", "0", "1"]})
    columns = {"tags": ["1 7", "0", "[]"], "label": ["b", "new", ""], "more": [1, 5, 9], "CITY": ["q", "z", "p"]}
    new = table(columns | {"size": [10, 4, NAN]}, like=old)
    assert (new.feature_names, new.class_names, new.labels.tolist()) == (old.feature_names, ["a", "b"], [1, -1, -1])
    assert "training never saw, which counts for nothing: 1 of 3 ('z')" in " ".join(new.notes)
    assert Fit(old, Data(), 0).applied(new)[1].tolist() == [[3, 0, 1, 0, 1], [0, 0, 0, 1, 0], [0, 1, 0, 0, 0]]
    with pytest.raises(InputError, match="no column 'size', which the model was trained on"):
        Fit(old, Data(), 0).applied(table(columns, like=old))


@pytest.mark.parametrize(
    ("then", "now"), [(["1", "2", "x"], ["2.0", "1.0", "1,00"]), (["1.0", "2.0", "x"], list("211"))]
)
def test_a_category_is_known_again_with_or_without_its_decimal_point(table, then, now):
    old = table({"grade": then}, categorical=["grade"], keep=["grade"])
    assert dense(table({"grade": now}, like=old).features).argmax(axis=1).tolist() == [1, 0, 0]


def test_a_newer_version_needs_no_labels(read):
    old = read(edges="a,b\nb,c\n", nodes="id,size,kind\na,1.5,p\nb,2.5,q\nc,4,p\n", label="kind")
    new = read(edges="a,b\nb,d\n", nodes="id,size\na,1.5\nb,2.5\nd,8\n", label="kind", like=old)
    assert (new.labels.tolist(), new.class_names, new.features.ravel().tolist()) == (
        [-1] * 3,
        ["p", "q"],
        [1.5, 2.5, 8],
    )


def test_structural_features_follow_ids_and_tell_communities_apart(read):
    edges = "".join(f"{side}{i},{side}{j}\n" for side in "ab" for i in range(6) for j in range(i)) + "a0,b0\n"
    rows = [f"{side}{i},{side}\n" for side in "ab" for i in range(6)]
    graph, backwards = (read(edges=edges, nodes="id,label\n" + "".join(order)) for order in (rows, rows[::-1]))
    np.testing.assert_allclose(graph.features, backwards.features[::-1], atol=1e-5)
    np.testing.assert_allclose(graph.features[:2, 0], np.log([7, 6]), rtol=1e-6)
    position = graph.features[:, 2:]
    assert position[1] @ position[2] > 0.95 and position[1] @ position[7] < 0.5


def test_a_description_guesses_where_a_build_asks_and_its_keys_give_the_same_graph(read, tmp_path):
    nodes = "sku,name,colour,category\na,A,red,EU\nb,B,red,NA\nc,C,blue,US\nd,D,blue,EU\ne,E,,US\n"
    with pytest.raises(InputError, match="any of the columns 'colour', 'category' could be the label"):
        read(edges="a,b\nb,c\n", nodes=nodes)
    files = {role: tmp_path / f"{role}.csv" for role in ("edges", "nodes")}
    found = describe(Dataset("shop", files=files), "nodes")
    ends = {"source": "column 1", "target": "column 2"}
    assert found.hints == {"id": "sku", "label": "category", "unlabelled": ["NA"], "ignore": ["name"], **ends}
    assert (found.class_counts, found.labelled_share, found.missing_share) == ([2, 2], 0.8, 2 / 15)
    assert found.split is None
    assert read(**files, **found.hints).feature_names == ["colour=blue", "colour=red", "colour is missing"]
