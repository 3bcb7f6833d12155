"""Tasks, kinds of label, batches and searches together, from a spec to both kinds of prediction file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.fixtures.collections import write_tu

SEARCH = "lr: {tune: {low: 1e-3, high: 1e-1, log: true}}\ntrials: 3"
LABELS = {"number": "label: price, label_scale: log", "multi": "label: [p, q]"}


def written(cli, *arguments):
    """The table, once its CSV and its Parquet agree."""
    for name in ("out.csv", "out.parquet"):
        cli("predict", "study", "-o", name, *arguments)
    table, text = pd.read_parquet("out.parquet"), pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert list(text) == list(table)
    for name, column in table.items():
        if column.dtype.kind in "if":
            np.testing.assert_allclose(pd.to_numeric(text[name]), column, rtol=1e-14 if name == "label" else 1e-5)
        else:
            assert text[name].tolist() == column.astype("string").fillna("").tolist()
    return table


def write_paths(folder, sizes):
    """A TU folder of paths, whose class is whether they are long."""
    owners = np.repeat(np.arange(len(sizes)) + 1, sizes)
    edges = "".join(f"{node + 1}, {node + 2}\n" for node in np.flatnonzero(np.diff(owners) == 0))
    lines = {"graph_indicator": owners, "graph_labels": [int(size > 4) for size in sizes]}
    unused = dict.fromkeys(["node_labels", "node_attributes", "edge_labels", "edge_attributes"])
    write_tu(Path(folder), A=edges, **{part: "\n".join(map(str, each)) for part, each in lines.items()}, **unused)


def test_a_search_on_graphs_applies_to_another_folder(project, cli):
    write_paths("data/paths", [2, 3, 4, 5, 6, 7] * 6)
    write_paths("newer", [3, 9, 2])
    project.spec(f"task: graphs\ndatasets: [{{name: paths, tu: ../data/paths}}]\nmodels: [gin]\nseeds: 1\n{SEARCH}")
    project.build()
    assert project.results().runs.selected.tolist().count(True) == 1 < len(project.results().runs)
    assert written(cli, "--tu", "newer").label.tolist() == ["0", "1", "0"]


def test_a_search_on_links(project, cli):
    project.spec(f"task: links\nmodels: [gae]\nseeds: 1\nepochs: 3\nwidth: 16\n{SEARCH}")
    project.build()
    assert project.results().runs.selected.tolist().count(True) == 1 < len(project.results().runs)
    assert len(written(cli, "--top", "2")) == 180


@pytest.mark.parametrize("batching", ["clusters", "neighbours"])
@pytest.mark.parametrize("label_type", ["number", "multi"])
def test_batches_learn_other_labels(project, cli, label_type, batching):
    table = pd.read_csv("data/nodes.csv", dtype=str)
    kind = np.arange(90) % 3
    labels = (
        {"price": 10.0 ** (kind + 4) + 0.25} if label_type == "number" else {"p": 1 * (kind > 0), "q": 1 * (kind < 2)}
    )
    table.drop(columns="kind").assign(**labels).to_csv("data/nodes.csv", index=False)
    entry = f"{{name: shop, edges: ../data/edges.csv, nodes: ../data/nodes.csv, id: sku, {LABELS[label_type]}}}"
    project.spec(f"datasets: [{entry}]\nmodels: [sage]\nseeds: 1\nbatching: {batching}\nbatch_size: 30")
    project.build()
    table = written(cli)
    if label_type == "number":
        assert np.corrcoef(table.predicted_log, kind)[0, 1] > 0.7
    else:
        assert (table.predicted == table.label).mean() > 0.6
