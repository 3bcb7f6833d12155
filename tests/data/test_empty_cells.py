"""An empty cell of a column that makes many features costs one mark, and gives the numbers that NaN would."""

import itertools
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gearflow.catalogue.options import Data
from gearflow.data import storage
from gearflow.data.columns.features import uneven
from gearflow.data.features import scaling
from gearflow.data.graph import Graph
from gearflow.data.matrices import compact, dense
from gearflow.data.statistics import statistics
from gearflow.errors import InputError
from tests.small_graphs import make_features

CELLS = {
    "category": lambda value: f"v{value}",
    "words": lambda value: f"['w{value}', 'all']",
    "indices": lambda value: f"[{value}, 0]" if value % 3 else f"[{value}]",
    "vector": lambda value: str([value + 0.5 * place for place in range(4)]),
}


def files(columns):
    nodes = len(next(iter(columns.values())))
    frame = pd.DataFrame({"id": range(nodes), "label": np.random.default_rng(0).integers(2, size=nodes)} | columns)
    return {"edges": "".join(f"{n},{n + 1}\n" for n in range(nodes - 1)), "nodes": frame.to_csv(index=False)}


def mixed(empty_share, seed):
    """Each kind of column with its own empty cells, beside an amount that is mostly zero."""
    random, columns = np.random.default_rng(seed), {}
    for kind, cell in CELLS.items():
        columns[kind] = ["" if random.random() < empty_share else cell(int(random.integers(30))) for _ in range(300)]
    columns["debt"] = random.choice([0, 0, 0, 0, 0, 0, 400.1, 77.7, np.nan], 300)
    return columns


def marked(graph, columns):
    """The same graph with a NaN for every gap, found from the table and the features' names."""
    matrix = dense(graph.features).copy()
    for kind in CELLS:
        own = [name.startswith(kind) and not name.endswith("is missing") for name in graph.feature_names]
        matrix[np.ix_(np.array(columns[kind]) == "", own)] = np.nan
    return replace(graph, features=compact(matrix), uneven=uneven(compact(matrix), {}), empty_cells={})


@pytest.mark.parametrize(("empty_share", "dense_if_marked"), [(0.05, False), (0.5, True)])
def test_models_get_the_same_numbers_as_from_marked_gaps(read, tmp_path, empty_share, dense_if_marked):
    columns, newer_columns = mixed(empty_share, 1), mixed(empty_share, 2)
    storage.save(read(**files(columns)), tmp_path / "graph.npz")
    graph = storage.load(Graph, tmp_path / "graph.npz")
    reference = marked(graph, columns)
    assert set(graph.empty_cells) == set(CELLS) and isinstance(reference.features, np.ndarray) == dense_if_marked
    assert statistics(graph) == statistics(reference) and graph.uneven.tolist() == reference.uneven.tolist()
    newer = read(**files(newer_columns), like=graph)
    newer_reference = replace(marked(read(**files(newer_columns), like=reference), newer_columns), uneven=graph.uneven)
    for scale, fill, missing in itertools.product(
        ("auto", "none", "row", "standard"), ("zero", "mean", "neighbour-mean", "propagation"), (0.0, 0.3)
    ):
        options = Data(scaling=scale, fill=fill, missing=missing)
        for pair in ((graph, reference), (newer, newer_reference)):
            found, expected = (make_features(each, options, 0) for each in pair)
            assert type(found) is type(expected)
            np.testing.assert_array_equal(dense(found), dense(expected), str(options))


@pytest.mark.parametrize("kind", CELLS)
def test_memory_follows_the_table_and_not_the_gaps(read, kind):
    """18,000 empty cells of 1,000 features would take 72 MB as NaN."""
    if kind == "vector":
        cells = [str([node + 0.5] * 1000) for node in range(20)]
    else:
        cells = [CELLS[kind](node % 1000) for node in range(3000)]
    table = files({"x": cells + [""] * 18_000})
    tracemalloc.start()
    graph = read(**table)
    facts = statistics(graph)
    for options in (Data(), Data(scaling="row"), Data(missing=0.5)):
        make_features(graph, options, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert facts["missing_share"] == 18_000 * 1000 / (graph.nodes * 1001) and peak < 20e6


def test_centring_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(scaling, "MAX_ENTRIES", 5000)
    with pytest.raises(InputError, match="Use scaling: none or row"):
        make_features(read(**files(mixed(0.5, 1))), Data(scaling="standard"), 0)
