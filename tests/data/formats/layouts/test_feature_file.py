"""Feature files without a header: dense, as triples and as pairs."""

import re

import numpy as np
import pytest

from gearflow.data.matrices import dense
from gearflow.errors import InputError
from tests.fixtures.edges import IDS, NAMES, advice, as_text, edge_frame, node_text

RANDOM = np.random.default_rng(3)
SPARSE = RANDOM.integers(1, 9, (40, 6)) * (RANDOM.random((40, 6)) < 0.4)
SPARSE[[0, -1], 0] = 1


def triples(matrix, node_start=0, feature_start=0):
    return as_text((row + node_start, at + feature_start, matrix[row, at]) for row, at in np.argwhere(matrix))


@pytest.fixture
def features(read):
    def features(text, ids=IDS, **keys):
        graph = read(edges=edge_frame(ids).to_csv(index=False), nodes=node_text(ids), features=text, **keys)
        return dense(graph.features).tolist()

    return features


@pytest.mark.parametrize("ids", [IDS, list(range(40)), NAMES])
@pytest.mark.parametrize("start", [0, 1])
def test_triples_count_from_0_or_from_1(features, ids, start):
    assert features(triples(SPARSE, start, start), ids) == SPARSE.tolist()


def test_triples_that_fit_either_numbering_must_be_explained(features):
    matrix = SPARSE * (np.arange(40) % 39 > 0)[:, None]
    with pytest.raises(InputError, match="may count from 0 or from 1"):
        features(triples(matrix))
    assert features(triples(matrix), feature_rows="table", features_from=0) == matrix.tolist()
    assert features(triples(matrix), feature_rows="id") == np.roll(matrix, -1, axis=0).tolist()


def test_triples_in_no_order_must_be_explained(features):
    text = "".join(RANDOM.permutation(triples(SPARSE, 1).splitlines(keepends=True)))
    with pytest.raises(InputError, match="`feature_layout: triples`") as refusal:
        features(text)
    assert features(text, **advice(refusal)) == SPARSE.tolist()


def test_a_node_and_a_feature_on_each_row_are_flags(features):
    text = "node_id,feature_id\n" + as_text(((NAMES[row], at) for row, at in np.argwhere(SPARSE)), ",")
    assert features(text, NAMES) == (SPARSE > 0).tolist()


def test_pairs_may_follow_an_id(features):
    rows = (
        [NAMES[row], *(f"{at}:{SPARSE[row, at]}" for at in np.flatnonzero(SPARSE[row]))] for row in range(39, -1, -1)
    )
    assert features(as_text(rows), NAMES) == SPARSE.tolist()


def test_a_first_column_of_nearly_all_ids_must_be_explained(features):
    matrix = np.column_stack([[2, *range(2, 41)], RANDOM.random(40).round(1)])
    text = as_text((int(first), second) for first, second in matrix)
    with pytest.raises(InputError, match="not each node's once") as refusal:
        features(text)
    np.testing.assert_allclose(features(text, **advice(refusal)), matrix, rtol=1e-6)
    with pytest.raises(InputError, match="row 2, column 'column 1': '2' is already the id"):
        features(text, feature_layout="ids")


def test_ids_that_numpy_wrote_as_floats_are_ids(features):
    assert features(as_text((f"{id:.18e}", id / 2) for id in range(40, 0, -1))) == [[id / 2] for id in range(1, 41)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1:1 2:1\n" * 39, "39 rows and no ids"),
        ("1:1 2:1\n" * 39 + "1:1 2:x\n", "row 40, column 'index:value': '2:x' is not"),
        ("1:1 2:1\n" * 39 + "1:1 1:2\n", "row 40, column 'index': '1' is given twice"),
        ("1:1 2:1\n" * 39 + "1:1 99999999999:2\n", "'99999999999' is not a feature's number"),
        ("1:1 2:1\n" * 39 + "1:1e99\n", "'1e99' is infinite, or too large"),
        (triples(SPARSE, 1) + "77 0 1\n", "'77' is not an id"),
    ],
)
def test_bad_entries_are_refused_with_their_row(features, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        features(text)
