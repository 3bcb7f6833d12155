"""Free text, wild values and copies of the label."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from gearflow.data.features import selection
from gearflow.data.features.leaks import gives_label_away
from gearflow.data.features.selection import Selection
from gearflow.data.matrices import dense

LABEL = np.resize(["a", "b"], 200)
NONE = np.empty(0, np.int64)
WORDS = [
    "Boiler",
    "leaks",
    "again;",
    "fan",
    "rattles,",
    "très",
    "loud.",
    "Valve",
    "stuck?",
    "pump",
    "fuse",
    "blown",
    "cold",
    "night",
    "shift",
    "door",
    "light",
]


def selected(graph):
    return Selection(graph, NONE).of(graph)


def sentences(length):
    random = np.random.default_rng(0)
    return [" ".join(random.choice(WORDS, length)) for _ in LABEL]


def test_text_is_weighted_as_by_scikit_learn_and_only_by_the_nodes_seen(read_frame):
    notes = [*sentences(7)[:-3], "", "unheard fan", "unheard of"]
    graph = read_frame({"note": notes, "label": LABEL})
    found = Selection(graph.part(np.arange(150)), NONE).of(graph)
    reference = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(notes[:150])
    assert found.feature_names == [f"note={word}" for word in reference.get_feature_names_out()]
    np.testing.assert_allclose(dense(found.features), reference.transform(notes).toarray(), atol=1e-6)


@pytest.mark.parametrize(
    ("cells", "hints", "kind"),
    [
        (sentences(4), {}, "text"),
        (sentences(8)[:40] * 5, {}, "text"),
        (
            ["".join(np.random.default_rng(n).choice(list("锅炉漏水风扇很响阀门卡住"), 8)) for n in range(200)],
            {},
            "text",
        ),
        (sentences(2), {"text": ["x"]}, "text"),
        (sentences(8)[:5] * 40, {}, "category"),
        (sentences(8), {"categorical": ["x"], "keep": ["x"]}, "category"),
        ([f"{WORDS[n % 17]} {WORDS[n // 17]}" for n in range(200)], {}, None),
        ([f"Seen on the round of day {n}" for n in range(200)], {}, None),
    ],
)
def test_text_is_told_from_names_and_categories(read_frame, cells, hints, kind):
    features = read_frame({"x": cells, "label": LABEL}, **hints).encoding["features"]
    assert [column["kind"] for column in features] == ([kind] if kind else [])


def test_the_commonest_categories_are_those_of_the_nodes_seen(read_frame, monkeypatch):
    monkeypatch.setattr(selection, "MOST_CATEGORIES", 2)
    graph = read_frame({"x": [*"ppqqqr", *"r" * 194], "label": LABEL})
    assert Selection(graph.part(np.arange(6)), NONE).of(graph).feature_names == ["x=p", "x=q"]


@pytest.mark.parametrize("beside", [{}, {"town": [f"t{n % 40}" for n in range(200)]}], ids=["dense", "sparse"])
@pytest.mark.parametrize("wild", [[9e12], [0], [-9999] * 40, [1e7, -1e7, 5e6]])
def test_wild_values_stay_the_most_extreme_and_flatten_nothing(read_frame, beside, wild):
    tame = np.random.default_rng(0).integers(1990, 2020, 200 - len(wild))
    graph = read_frame({"year": [*wild, *tame], **beside, "label": LABEL})
    year = dense(selected(graph).features)[:, 0]
    assert np.array_equal(year[len(wild) :], tame) and np.ptp(year) < 3 * np.ptp(tame)
    assert ((year[: len(wild)] > 2019) == (np.array(wild) > 2019)).all() and not np.isin(year[: len(wild)], tame).any()
    assert any("column 'year'" in note and "is far from" in note for note in graph.notes)


def test_ordinary_columns_are_not_clipped(read_frame):
    random = np.random.default_rng(0)
    columns = {
        "normal": random.normal(size=200),
        "skewed": random.lognormal(size=200),
        "rare": np.where(np.arange(200) % 40, 0, random.uniform(100, 900, 200)),
        "two": np.where(np.arange(200), 3, 9000),
    }
    graph = read_frame(columns | {"label": LABEL})
    assert np.array_equal(selected(graph).features, graph.features) and "far from" not in str(graph.notes)


@pytest.mark.parametrize(
    ("sizes", "wrong", "expected"),
    [
        ((100, 100), 4, True),
        ((100, 100), 25, False),
        ((950, 50), 3, True),
        ((950, 50), 25, False),
        ((50,) * 4, 3, True),
    ],
)
def test_a_flag_must_nearly_mark_a_class(sizes, wrong, expected):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    flag = (labels == 1) ^ (np.arange(len(labels)) < wrong)
    assert gives_label_away(flag * 1.0, labels, 5) is expected
    assert gives_label_away(np.where(flag, np.arange(len(labels)), np.nan), labels, 5) is expected


@pytest.mark.parametrize("nodes", [4, 6, 10, 20])
def test_unrelated_columns_are_seldom_taken_for_copies(nodes):
    random, labels = np.random.default_rng(0), np.arange(nodes) % 2
    tables = random.integers(2, size=(100, 10, nodes)) * 1.0
    assert sum(any(gives_label_away(column, labels, 10) for column in table) for table in tables) <= 2


@pytest.mark.parametrize(
    ("rare", "marked", "others", "expected"),
    [(100, 75, 0, True), (100, 50, 0, False), (100, 75, 10, False), (500, 400, 0, False), (500, 490, 5, True)],
)
def test_an_amount_that_follows_a_rare_outcome_gives_it_away(rare, marked, others, expected):
    labels, refund = (np.arange(1000) < rare) * 1, np.zeros(1000)
    refund[:marked], refund[1000 - others :] = np.arange(1, marked + 1), 0.5
    assert gives_label_away(refund, labels, 5) is expected
