"""An edge's ends are the columns that hold ids, and where that leaves a choice the spec must make it."""

import numpy as np
import pandas as pd
import pytest

from gearflow.errors import InputError
from tests.fixtures.edges import IDS, NAMES, PAIRS, advice, edge_frame, edges_of, node_text, pairs_of

RANDOM = np.random.default_rng(1)
COUNT = len(PAIRS)
EXTRAS = {
    "amounts": RANDOM.integers(1, 4000, COUNT) / 100,
    "dates": [f"2024-03-{day:02}" for day in RANDOM.integers(1, 29, COUNT)],
    "seconds": 1_700_000_000 + RANDOM.integers(10**6, size=COUNT),
    "words": RANDOM.choice(["rents", "owns"], COUNT),
    "row numbers": np.arange(COUNT) + 1,
}
LIKE_IDS = RANDOM.choice(IDS, COUNT)


def with_column(at, name, values, ends=("one", "two"), ids=IDS, header=True):
    frame = edge_frame(ids, *ends)
    frame.insert(at, name, values)
    return frame.to_csv(index=False, header=header)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("at", [0, 1, 2])
@pytest.mark.parametrize("extra", EXTRAS)
def test_a_column_without_ids_is_no_end_wherever_it_stands(read, extra, at, header):
    graph = read(edges=with_column(at, "x", EXTRAS[extra], header=header), nodes=node_text())
    assert edges_of(graph) == pairs_of(IDS)


@pytest.mark.parametrize(
    ("name", "ends"),
    [("price", ("p", "q")), ("x", ("sender", "recipient")), ("x", ("user_a", "user_b")), ("x", ("FromBus", "ToBus"))],
)
def test_names_tell_the_ends_from_numbers_that_match_ids(read, name, ends):
    assert edges_of(read(edges=with_column(0, name, LIKE_IDS, ends), nodes=node_text())) == pairs_of(IDS)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("ids", [IDS, NAMES])
def test_three_columns_of_ids_must_be_explained(read, ids, header):
    files = {"edges": with_column(0, "x", RANDOM.choice(ids, COUNT), ids=ids, header=header), "nodes": node_text(ids)}
    with pytest.raises(InputError, match="could each be an end") as refusal:
        read(**files, unknown_ids="add")
    assert advice(refusal).keys() == {"source", "target"}
    assert not hasattr(refusal.value, "likeliest")
    assert edges_of(read(**files, source="2", target="3")) == pairs_of(ids)


def test_small_numbers_between_the_ends_have_a_likeliest_reading(read):
    files = {"edges": with_column(1, "x", RANDOM.integers(1, 5, COUNT), header=False), "nodes": node_text()}
    with pytest.raises(InputError) as refusal:
        read(**files)
    assert refusal.value.likeliest == advice(refusal)
    assert edges_of(read(**files, **advice(refusal))) == pairs_of(IDS)


def test_small_numbers_after_the_ends_raise_no_doubt(read):
    edges = with_column(2, "x", RANDOM.integers(1, 16, COUNT), header=False)
    assert edges_of(read(edges=edges, nodes=node_text())) == pairs_of(IDS)


def test_years_called_from_and_to_are_no_ends(read):
    edges = edge_frame(NAMES, "who", "whom").assign(**{"from": 2001, "to": 2004}).to_csv(index=False)
    assert edges_of(read(edges=edges, nodes=node_text(NAMES))) == pairs_of(NAMES)


def test_a_first_column_called_id_may_be_an_end(read):
    edges = edge_frame(IDS, "id", "friend").assign(since=EXTRAS["seconds"]).to_csv(index=False)
    assert edges_of(read(edges=edges, nodes=node_text())) == pairs_of(IDS)


@pytest.mark.parametrize("unknown_ids", ["refuse", "add", "drop"])
@pytest.mark.parametrize(
    "columns",
    [
        {"who": IDS, "paid": np.arange(40) + 0.5},
        {"who": IDS, "how": "buys", "what": [f"thing {number % 15}" for number in range(40)]},
        {"source": NAMES, "target": NAMES[::-1]},
    ],
)
def test_unknown_ids_do_not_hide_wrong_ends(read, columns, unknown_ids):
    with pytest.raises(InputError, match="`source") as refusal:
        read(edges=pd.DataFrame(columns).to_csv(index=False), nodes=node_text(), unknown_ids=unknown_ids)
    assert "unknown_ids" not in str(refusal.value).replace("test_unknown_ids", "")


def test_things_that_the_table_lacks_can_still_be_added(read):
    things = [f"thing {number % 15}" for number in range(40)]
    edges = pd.DataFrame({"who": IDS, "what": things, "stars": np.arange(40) % 5 + 1}).to_csv(index=False)
    graph = read(edges=edges, nodes=node_text(), unknown_ids="add")
    assert edges_of(graph) == {frozenset(pair) for pair in zip(IDS, things, strict=True)}


def test_two_columns_that_both_hold_the_ids_must_be_explained(read):
    nodes = pd.DataFrame({"rank": IDS[::-1], "id": IDS, "label": np.arange(40) % 2}).to_csv(index=False)
    with pytest.raises(InputError, match="both 'rank' and 'id'") as refusal:
        read(edges=edge_frame().to_csv(index=False), nodes=nodes)
    assert read(edges=edge_frame().to_csv(index=False), nodes=nodes, **advice(refusal)).ids == IDS


def test_a_remark_after_an_id_is_not_part_of_it(read):
    graph = read(edges="source,target\na,b # checked\nb,Flat # 4\n", nodes="id,label\na,x\nb,y\nFlat # 4,x\n")
    assert edges_of(graph) == {frozenset("ab"), frozenset(["b", "Flat # 4"])}


FEW_SOURCES = np.array(IDS)[PAIRS[PAIRS[:, 0] < 24]]


def payments(*names):
    count = len(FEW_SOURCES)
    cells = [np.arange(count) + 1, np.resize(RANDOM.permutation(IDS), count), *FEW_SOURCES.T]
    return pd.DataFrame(dict(zip(names, cells, strict=True)))


@pytest.mark.parametrize("ends", [("idOrig", "idDest"), ("debit_no", "credit_no"), ("sender_iban", "receiver_iban")])
def test_roles_within_longer_names_tell_the_ends(read, ends):
    graph = read(edges=payments("ref", "office_id", *ends).to_csv(index=False), nodes=node_text())
    assert edges_of(graph) == set(map(frozenset, FEW_SOURCES))


@pytest.mark.parametrize("order", [["ref", "office", "who", "whom"], ["office", "whom", "who"]])
def test_an_end_that_names_fewer_nodes_is_not_passed_over(read, order):
    with pytest.raises(InputError, match="'who'") as refusal:
        read(edges=payments("ref", "office", "who", "whom")[order].to_csv(index=False), nodes=node_text())
    assert advice(refusal) == {"source": "NAME", "target": "NAME"}


def test_two_pairs_of_names_must_be_explained(read):
    edges = edge_frame(IDS, "from_acct", "to_acct").assign(from_bank=LIKE_IDS, to_bank=LIKE_IDS[::-1])
    with pytest.raises(InputError, match="could each be an end"):
        read(edges=edges.iloc[:, [2, 3, 0, 1]].to_csv(index=False), nodes=node_text())
