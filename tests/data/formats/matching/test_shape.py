"""A matrix in long form is no complete graph, and flags or ratings are no ends."""

import numpy as np
import pandas as pd
import pytest

from gearflow.authoring.guess import describe
from gearflow.catalogue.datasets import Dataset
from gearflow.errors import InputError
from tests.fixtures.edges import IDS, MATRIX, NAMES, advice, as_text, edges_of, node_text, pairs_of

RANDOM = np.random.default_rng(2)


def melted(matrix, ids):
    rows = [(ids[row], ids[column], value) for (row, column), value in np.ndenumerate(matrix)]
    return pd.DataFrame(rows, columns=["one", "two", "entry"])


LONG = {
    "melted": lambda ids: melted(MATRIX, ids).to_csv(),
    "no header": lambda ids: melted(MATRIX, ids).to_csv(index=False, header=False),
    "stacked": lambda ids: pd.DataFrame(MATRIX, ids, ids).stack().to_csv(),
    "a triangle": lambda ids: melted(MATRIX, ids).query("one < two").to_csv(index=False),
    "truth values": lambda ids: melted(MATRIX > 0, ids).to_csv(index=False),
    "gaps": lambda ids: melted(np.where(MATRIX, MATRIX, np.nan), ids).to_csv(index=False),
}


@pytest.mark.parametrize("ids", [IDS, NAMES])
@pytest.mark.parametrize("way", LONG)
def test_the_zeros_of_a_long_matrix_are_no_edges(read, tmp_path, way, ids):
    files = {"edges": LONG[way](ids), "nodes": node_text(ids)}
    assert edges_of(read(**files)) == pairs_of(ids)
    hints = describe(Dataset("own", files={role: tmp_path / f"{role}.csv" for role in files}), "nodes").hints
    assert edges_of(read(**files, **hints)) == pairs_of(ids)


def test_a_long_matrix_without_zeros_may_hold_distances(read):
    distances = np.abs(np.subtract.outer(np.arange(40), np.arange(40))) / 2
    files = {"edges": melted(distances, NAMES).to_csv(index=False), "nodes": node_text(NAMES)}
    with pytest.raises(InputError, match="lists every pair") as refusal:
        read(**files)
    weights = read(**files, **advice(refusal)).adjacency
    assert weights[0, 4] == pytest.approx(4 * weights[0, 1])


@pytest.mark.parametrize("ids", [range(40), IDS, NAMES])
@pytest.mark.parametrize("width", [3, 15])
def test_a_pivot_table_is_refused_as_one(read, ids, width):
    frame = pd.DataFrame(RANDOM.integers(2, size=(40, width)), ids).add_prefix("film")
    with pytest.raises(InputError, match="pivot table") as refusal:
        read(edges=frame.to_csv(index_label="viewer"), nodes=node_text(ids))
    assert not advice(refusal)


@pytest.mark.parametrize(("values", "message"), [((0, 2), "only 0 and 1"), ((1, 5), "name only 4 of 40")])
def test_a_few_values_are_ends_only_if_stated(read, tmp_path, values, message):
    np.save(path := tmp_path / "e.npy", RANDOM.integers(*values, (40, 3)))
    with pytest.raises(InputError, match=message):
        read(edges=path, nodes=node_text(range(40)))
    assert read(edges=path, nodes=node_text(range(40)), source="1", target="2").edges == (1 if values[1] == 2 else 6)


def test_few_edges_among_many_nodes_are_read(read):
    pairs = [(one, other) for one in range(1, 6) for other in range(6, 11)]
    assert read(edges=as_text(pairs), nodes=node_text(range(200))).edges == 25
