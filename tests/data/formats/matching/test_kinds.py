"""Reader 7 and book 7 are two nodes, and are never merged unasked."""

import numpy as np
import pytest

from gearflow.errors import InputError
from tests.fixtures.edges import IDS, advice, as_text, edge_frame, edges_of, node_text, pairs_of


def loans(books):
    return [(reader, (reader * step) % books + 1) for reader in range(1, 41) for step in (1, 7)] + [(3, 3)]


@pytest.mark.parametrize("unknown_ids", ["refuse", "add", "drop"])
@pytest.mark.parametrize(
    ("header", "books", "kind"),
    [
        ("reader_id,book_id\n", 12, "book"),
        ("reader,book\n", 40, "book"),
        ("reader_id,book_id\n", 55, "book"),
        ("leser,buch\n", 12, "buch"),
        ("", 12, "column2"),
        ("% bip unweighted\n", 55, "column2"),
    ],
)
def test_two_kinds_are_kept_apart_by_the_key_that_the_refusal_names(read, header, books, kind, unknown_ids):
    files = {"edges": header + as_text(loans(books), ","), "nodes": node_text(name="reader_id")}
    with pytest.raises(InputError, match="two kinds of id") as refusal:
        read(**files, unknown_ids=unknown_ids)
    graph = read(**files, **advice(refusal), unknown_ids=unknown_ids)
    assert edges_of(graph) == {frozenset((str(reader), f"{kind}:{book}")) for reader, book in loans(books)}
    assert graph.ids[:40] == IDS
    assert (graph.labels[40:] == -1).all()
    assert graph.nodes == 40 + len({book for _, book in loans(books)})


def test_the_table_may_be_about_the_second_column(read):
    edges = "book_id,reader_id\n" + as_text([pair[::-1] for pair in loans(12)], ",")
    with pytest.raises(InputError) as refusal:
        read(edges=edges, nodes=node_text())
    assert refusal.value.likeliest == {"second_kind": "book_id"}


def test_one_kind_can_be_stated(read):
    graph = read(edges="reader,book\n" + as_text(loans(12), ","), nodes=node_text(), second_kind=False)
    assert edges_of(graph) == {frozenset(map(str, pair)) for pair in loans(12) if pair[0] != pair[1]}


@pytest.mark.parametrize(
    "ends", [("user_id", "friend_id"), ("paper", "cited_paper"), ("who", "whom"), ("x_id", "kin_id")]
)
def test_two_names_for_one_kind_raise_no_doubt(read, ends):
    assert edges_of(read(edges=edge_frame(IDS, *ends).to_csv(index=False), nodes=node_text())) == pairs_of(IDS)


def test_managers_with_the_lowest_numbers_are_employees(read):
    assert read(edges="employee_id,manager_id\n" + as_text(loans(12), ","), nodes=node_text()).nodes == 40


def test_neo4j_states_the_kinds_by_its_id_spaces(read):
    graph = read(edges=":START_ID(Reader),:END_ID(Book)\n1,1\n2,1\n", nodes=node_text(name=":ID(Reader)"))
    assert edges_of(graph) == {frozenset(("1", "Book:1")), frozenset(("2", "Book:1"))}


def test_features_without_ids_are_those_of_the_listed_nodes(read, tmp_path):
    np.save(path := tmp_path / "x.npy", np.arange(40) + 0.5)
    graph = read(edges="reader,book\n1,1\n2,1\n", nodes=node_text(), features=path, second_kind="book")
    np.testing.assert_array_equal(graph.features[[0, 39, 40]], [[0.5, 0], [39.5, 0], [np.nan, 1]])


@pytest.mark.parametrize(("key", "message"), [("day", "must be one of the ends"), ("book", "an id already")])
def test_a_wrong_second_kind_is_refused(read, key, message):
    with pytest.raises(InputError, match=message):
        read(edges="reader,book,day\n1,1,5\n", nodes=node_text(["1", "book:1"]), second_kind=key)
