from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import gearflow
from gearflow.prediction import links
from gearflow.tasks.links import closeness
from tests.fixtures.links import csv_text, ring_edges

EDGES = [(f"n{u}", f"n{v}") for u, v in ring_edges()]
GRAPH = networkx.Graph(EDGES)


def built(project, text, header="source,target", edges=EDGES, keys=""):
    Path("data/friends.csv").write_text(csv_text(header, edges))
    project.spec(f"datasets: [{{name: friends, edges: ../data/friends.csv{keys}}}]\nepochs: 8\nwidth: 16\n{text}")
    project.build()


def predicted(cli, *arguments):
    cli("predict", "study", "--output", "out.parquet", *arguments)
    return pd.read_parquet("out.parquet")


def test_each_node_gets_its_own_best_new_links(project, cli, monkeypatch):
    built(project, "models: [ncn, resource-allocation]")
    runs = project.results().runs
    assert runs.test_average_precision.min() > 0.7 and runs.test_mrr.notna().all()

    Path("pairs.csv").write_text(csv_text("", [(u, v) for u in GRAPH for v in GRAPH if u != v]))
    scored = predicted(cli, "--model", "ncn", "--pairs", "pairs.csv")
    assert scored.known.tolist() == [GRAPH.has_edge(*pair) for pair in zip(scored.source, scored.target, strict=True)]
    best = scored[~scored.known].sort_values("score", ascending=False).groupby("source").head(3)
    top = predicted(cli, "--model", "ncn", "--top", "3")
    assert top["rank"].tolist() == [1, 2, 3] * 60
    for expected in (best, scored.merge(top[["source", "target"]])):
        np.testing.assert_allclose(
            *(each.sort_values(["source", "score"]).score for each in (top, expected)), atol=1e-5
        )

    # Among few candidates, and on all the edges, not just those that trained.
    for module, name, value in [
        (links, "FEWEST_CANDIDATES", 1),
        (links, "CANDIDATES_IN_ALL", 1),
        (links, "_NODES_AT_ONCE", 7),
        (closeness, "_NODES_AT_ONCE", 9),
        (closeness, "_WALK_FRONT", 4),
    ]:
        monkeypatch.setattr(module, name, value)
    for node, rows in predicted(cli, "--model", "resource-allocation", "--top", "2").groupby("source"):
        others = [(node, other) for other in networkx.non_neighbors(GRAPH, node)]
        scores = sorted(score for *_, score in networkx.resource_allocation_index(GRAPH, others))
        np.testing.assert_allclose(rows.score, scores[:-3:-1], rtol=1e-6)
        assert not {node, *GRAPH[node]} & set(rows.target)


@pytest.mark.slow
def test_a_plug_in_recommends_items_to_users_who_have_come_since(project, cli):
    rows = ring_edges()
    built(project, "models: [{use: 'troubled.py:Troubled'}, gcn]\nseeds: 1", "user,item", rows, ", second_kind: item")
    Path("newer.csv").write_text(csv_text("user,item", [*rows, (77, 3), (77, 4)]))
    top = predicted(cli, "--model", "Troubled", "--edges", "newer.csv", "--refit")
    assert (top.source.str.startswith("item:") != top.target.str.startswith("item:")).all()
    assert len(own := set(top.target[top.source == "77"])) == 10 and not own & {"item:3", "item:4"}

    Path("pairs.csv").write_text(f"item,user\n{rows[0, 1]},{rows[0, 0]}\nitem:30,1\n")
    table = predicted(cli, "--pairs", "pairs.csv")
    assert table.target.tolist() == [f"item:{rows[0, 1]}", "item:30"] and table.known.tolist() == [True, False]


def test_a_loaded_model_and_refusals(project, cli):
    built(project, "models: [ncn]\nseeds: 1")
    model = gearflow.load_model("study")
    scores = model(model.data.x, model.data.edge_index, model.data.test_pairs).detach()
    assert roc_auc_score(model.data.test_truth, scores) == pytest.approx(project.results().runs.test_roc_auc[0])
    for rows, words in (
        ("n1,n2\nn3,nobody", "row 2, column 'column 2': 'nobody' is not an id"),
        ("n1,n1", "both ends"),
    ):
        Path("pairs.csv").write_text(rows)
        assert words in cli("predict", "study", "-o", "out.csv", "--pairs", "pairs.csv", status=2)
    assert "are for labels" in cli("predict", "study", "--explain", "n1", status=2)
    assert "one of the input files" in cli("predict", "study", "-o", "pairs.csv", "--pairs", "pairs.csv", status=2)


def test_validate_tries_a_plug_in_on_links(project, cli):
    project.spec("task: links\nmodels: [{use: 'troubled.py:Troubled', decoder: ncn}]")
    assert "2 runs" in cli("validate", "study")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("task: links\nmodels: [gcn]\nsplit: {folds: 3}", "edges are split by shares"),
        ("task: links\nmodels: [gcn]\nlabel_noise: 0.1", "links have no labels"),
        ("task: links\nmodels: [gcn]\ndirected: true", "(v, u)"),
        ("task: links\nmodels: [label-propagation, gcn]", "task: links"),
        ("models: [ncn]", "made to score pairs"),
        ("models: [gcn]\ndatasets: [{name: own, edges: ../data/edges.csv}]\ntask: nodes", "has no labels"),
    ],
)
def test_validate_refuses_what_is_not_for_links(project, cli, text, words):
    project.spec(text)
    assert words in cli("validate", "study", status=2)


def test_two_kinds_of_node_and_a_changed_entry(project, cli):
    rows = [(f"u{u}", f"i{v}") for u, v in ring_edges()]
    built(project, "models: [gae, resource-allocation, preferential-attachment]\nseeds: 1", "user,item", rows)
    refusal = cli("predict", "study", "-o", "out.csv", "--model", "resource-allocation", status=2)
    assert "two kinds have no common neighbour" in refusal
    popular, graph = ("--model", "preferential-attachment"), networkx.Graph(rows)
    for node, best in predicted(cli, *popular, "--top", "1").set_index("source").score.items():
        others = [other for other in networkx.non_neighbors(graph, node) if other[0] != node[0]]
        assert best == graph.degree[node] * max(degree for _, degree in graph.degree(others))

    Path("pairs.csv").write_text(csv_text("user,item", [rows[0], ("u1", "i30")]))
    spec = Path("specs/study.yaml")
    spec.write_text(spec.read_text().replace("friends.csv", "friends.csv, source: user, weight: false"))
    cli("predict", "study", "-o", "out.csv", *popular, "--pairs", "pairs.csv")
    assert pd.read_csv("out.csv").known.tolist() == [True, False]
    Path("pairs.csv").write_text(csv_text("user,item", [rows[0], ("u1", "u2")]))
    refusal = cli("predict", "study", "-o", "out.csv", *popular, "--pairs", "pairs.csv", status=2)
    assert "row 3, column 'item': 'u2' is of the same kind as `u1`" in refusal
