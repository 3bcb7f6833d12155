from dataclasses import replace

import pytest
from rich.console import Console

from gearflow.report.contents import gather
from gearflow.report.evidence import Evidence
from gearflow.report.render.page import study_page
from gearflow.report.render.terminal import summary_table
from gearflow.report.tables.pivot import pivot
from gearflow.report.worth import worth_of_graphs

SPEC = "datasets: [cora]\nmodels: [gcn, sage, mlp, boosting]\nseeds: 3\n"


def scores(gcn, boosting=(0.5, 0.6, 0.7)):
    """gcn leads the graph models on validation nodes, sage on test nodes, and mlp leads them all."""

    def score(run):
        test = {"gcn": gcn, "boosting": boosting}.get(run.model, [0.99] * 3)[run.seed]
        validation = {"gcn": 0.8, "mlp": 0.9}.get(run.model, 0.7)
        return test and {"test_accuracy": test, "val_accuracy": validation}

    return score


def test_the_graph_model_that_validation_chose_is_tested_in_pairs(evidence_of):
    # The differences are 9, 10 and 11 points, so the interval is 10 ± 4.303 / √3.
    evidence = evidence_of(SPEC, scores((0.59, 0.7, 0.81)))
    sentence = (
        "On cora, the best graph model by validation (gcn) beats boosting on the nodes' own features: "
        "+10.00 points in test accuracy (95% interval +7.52 to +12.48, paired over 3 seeds)."
    )
    assert worth_of_graphs(evidence) == [sentence]
    console = Console(width=300, record=True)
    console.print(summary_table(evidence.results))
    assert sentence in console.export_text()
    contents = replace(gather(evidence.results), figures=[], curves=None)
    assert sentence.replace("'", "&#39;") in study_page(contents, None)


@pytest.mark.parametrize(
    ("gcn", "seeds", "words"),
    [
        ((0.41, 0.5, 0.59), 3, "does worse than boosting on the nodes' own features: −10.00 points"),
        ((0.6, 0.55, 0.8), 3, "is not clearly better or worse than boosting"),
        ((0.6, 0.55, 0.8), 3, "only 3 seeds, too few"),
        ((0.9,), 1, "cannot be told from boosting on the nodes' own features with one seed: +40.00 points"),
    ],
)
def test_it_claims_no_more_than_the_seeds_show(evidence_of, gcn, seeds, words):
    (sentence,) = worth_of_graphs(evidence_of(SPEC.replace("seeds: 3", f"seeds: {seeds}"), scores(gcn)))
    assert words in sentence


def test_an_incomplete_side_gives_no_verdict(evidence_of):
    (sentence,) = worth_of_graphs(evidence_of(SPEC, scores((0.9, 0.9, 0.9), boosting=(0.5, 0.5, None))))
    assert "cannot be compared with boosting" in sentence


@pytest.mark.parametrize("models", ["gcn, mlp", "mlp, boosting", "{use: boosting, neighbour_hops: 1}"])
def test_it_needs_both_sides(evidence_of, models):
    assert worth_of_graphs(evidence_of(f"datasets: [cora]\nmodels: [{models}]\nseeds: 2", lambda run: 0.5)) == []


@pytest.mark.parametrize(
    ("entry", "more", "features", "words"),
    [
        ("{use: boosting, neighbour_hops: 2}", "", 9, "its neighbours' features"),
        ("boosting", "", 0, "features computed from the edges"),
        ("boosting", "missing: 0.5\nfill: propagation", 9, "filled from the neighbours"),
    ],
)
def test_trees_that_the_edges_reach_are_not_called_blind(evidence_of, entry, more, features, words):
    results = evidence_of(SPEC.replace("boosting", entry) + more, scores((0.59, 0.7, 0.81))).results
    (sentence,) = worth_of_graphs(Evidence(replace(results, graphs=results.graphs.assign(features=features))))
    assert words in sentence and "own features" not in sentence and "does not show what the edges add" in sentence


def test_both_sides_have_the_same_data_and_hops_make_a_graph_model(evidence_of):
    spec = "datasets: [cora]\nmodels: [gcn, boosting]\nseeds: 2\nneighbour_hops: [0, 2]\nmissing: [0.5, 0]"

    def score(run):
        return 0.5 + 0.1 * run.options.get("neighbour_hops", 1) + run.options["missing"] / 5

    (sentence,) = worth_of_graphs(evidence_of(spec, score))
    assert sentence.startswith(
        "On cora, 0% missing, the best graph model by validation (boosting, neighbour_hops 2) beats boosting, "
        "neighbour_hops 0 on the nodes' own features: +20.00 points"
    )


@pytest.mark.parametrize("layout", [{}, {"rows": ["layers"], "columns": ["model"]}, {"columns": []}])
def test_a_table_shows_boosting_once_and_at_no_depth(evidence_of, layout):
    spec = "datasets: [cora]\nmodels: [gcn, boosting]\nseeds: 2\nlayers: [2, 8]"
    evidence = evidence_of(spec, lambda run: {2: 0.8, 8: 0.3, None: 0.6}[run.options.get("layers")])
    table, differences = pivot(evidence, "scores", layout)
    ((row, heading),) = [
        (row, heading) for row in table.rows for entry, heading in zip(row, table.header, strict=True)
        if entry.text.startswith("60.0")
    ]  # fmt: skip
    assert "layers" not in heading and not {"2", "8"} & {entry.text for entry in row}
    assert [record["best"] for record in differences.records] == ["gcn", "boosting"]
