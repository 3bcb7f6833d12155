"""A report speaks of its own task and target: their unit, their examples, their chance, and what is unequal."""

from dataclasses import replace

import pytest

from gearflow.report.contents import gather
from gearflow.report.render.latex import to_latex
from gearflow.report.render.markdown import to_markdown
from gearflow.results.folder import make_table

LINKS = "datasets: [cora]\ntask: links\nmodels: [gae, resource-allocation]\nseeds: 3\n"
CLAIMS = "claims: [{says: Up, better: %s, than: %s}, {says: Down, better: %s, than: %s}]\n"


def claims(first, second):
    return CLAIMS % (first, second, second, first)


def error(run):
    rmse = 0.3 - 0.1 * (run.model == "gcn") * (1 + run.seed / 100)
    return {"test_rmse": rmse, "val_rmse": rmse}


def ranking(run):
    score = 0.8 + run.seed / 100 if run.model == "gae" else 0.5
    return dict.fromkeys(("test_average_precision", "val_average_precision", "test_roc_auc"), score)


def without_classes(results):
    return replace(results, confusion=make_table("confusion", []))


@pytest.fixture
def numbers(evidence_of):
    def numbers(datasets, scales):
        spec = f"datasets: [{', '.join(datasets)}]\nmodels: [gcn, mlp]\nseeds: 3\nselect_by: loss\n"
        results = evidence_of(spec + claims("gcn", "mlp"), error, targets=dict.fromkeys(datasets, "number")).results
        pairs = [{"run_id": run, "true": [6.0, 7.0], "predicted": [6.1, 6.9]} for run in results.runs.run_id]
        study = results.study | {"label_scales": scales}
        return gather(replace(without_classes(results), numbers=make_table("numbers", pairs), study=study))

    return numbers


@pytest.fixture
def links(evidence_of):
    return lambda more="": without_classes(evidence_of(LINKS + more, ranking, targets={"cora": "link"}).results)


def test_a_logarithm_is_named_wherever_its_scores_go(numbers):
    contents = numbers(["cora"], {"cora": "natural logarithm"})
    for table in (*contents.tables[0], *(contents.standard[name] for name in ("best", "claims", "claim-cases"))):
        assert "RMSE of ln(label)" in to_markdown([table]) and "RMSE of ln(label)" in to_latex([table])
    bars, scatter = contents.figures
    assert bars.panels[0].y_label == "Test RMSE of ln(label)"
    assert (scatter.x_label, scatter.panels[0].y_label) == ("true ln(label)", "predicted ln(label)")
    for shown in (*contents.tables[0], bars, scatter):
        assert {record["label_scale"] for record in shown.records} == {"natural logarithm"}


def test_only_the_scaled_dataset_is_said_to_be(numbers):
    contents = numbers(["cora", "pubmed"], {"pubmed": "ln(1 + x)"})
    assert contents.tables[0][0].title == "Test RMSE (of ln(1 + label) on pubmed)"
    assert [panel.y_label for panel in contents.figures[0].panels] == ["Test RMSE", "Test RMSE of ln(1 + label)"]


def test_claims_follow_the_direction_of_their_score(numbers, links):
    for contents in (numbers(["cora"], {}), gather(links(claims("gae", "resource-allocation")))):
        assert [judged.verdict for judged in contents.judgements] == ["holds", "contradicted"]


def test_neither_numbers_nor_links_have_classes(numbers, links):
    for contents in (numbers(["cora"], {}), gather(links())):
        assert "classes" not in contents.standard["graphs"].header
    assert "other seeds' test links" in " ".join(contents.standard["best"].notes)


def test_links_have_chance_for_each_kind_of_negatives_and_compete_within_it(links):
    results = links("negatives: [uniform, hard]")
    chance = results.runs.negatives.map({"uniform": 0.5, "hard": 0.002})
    table, paired = gather(replace(results, runs=results.runs.assign(baseline_average_precision=chance))).tables[0]
    assert [note.removeprefix("Chance, or one score for all pairs, ") for note in table.notes[-2:]] == [
        "scores 50.0 ± 0.0% on cora, negatives uniform.",
        "scores 0.2 ± 0.0% on cora, negatives hard.",
    ]
    assert [(record["negatives"], record["model"]) for record in paired.records] == [
        ("uniform", "resource-allocation"),
        ("hard", "resource-allocation"),
    ]
    assert any(note.startswith("At chance, and so no rival to beat: resource-allocation.") for note in table.notes)


def test_a_model_that_does_not_train_is_not_blamed_on_an_import(links):
    results = links()
    trained = results.runs.model == "gae"
    runs = results.runs.assign(epochs=results.runs.epochs.where(trained, 0))
    curves = results.curves[results.curves.run_id.isin(runs.run_id[trained])]
    notes = " ".join(gather(replace(results, runs=runs, curves=curves)).curves.notes)
    assert "do not train have no curve: resource-allocation." in notes and "import" not in notes


def test_classes_of_graphs_are_not_those_of_nodes(evidence_of):
    results = evidence_of("datasets: [cora]\nmodels: [gcn]", lambda run: 0.5, classes=("a", "b", "c")).results
    summary = results.summary.assign(config=results.summary.config.str.replace('"nodes"', '"graphs"'))
    standard = gather(replace(results, summary=summary)).standard
    for name in ("best", "classes", "confusion-1"):
        text = to_markdown([standard[name]]).lower()
        assert "test graphs" in text and "node" not in text


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("models: [gcn, dirgnn]", ["Only some entries have the edges' directions: dirgnn."]),
        ("models: [gcn, dirgnn]\ndirected: true", []),
        (
            "models: [gcn, {use: sage, batching: clusters}, label-propagation]",
            ["Entries differ in batching: full for gcn; clusters for sage."],
        ),
        ("models: [gcn, sage, label-propagation]\nbatching: clusters", []),
    ],
)
def test_a_table_says_who_saw_more_of_the_graph(evidence_of, keys, expected):
    table = gather(evidence_of(f"datasets: [digits]\nseeds: 1\n{keys}", lambda run: 0.5).results).tables[0][0]
    assert [note for note in table.notes if "directions" in note or "batching" in note] == expected


def test_a_figure_names_a_model_that_saw_the_graph_otherwise(evidence_of):
    models = "[{use: sage, batching: [full, clusters]}, {use: gcn, batching: neighbours}, dirgnn, mlp]"
    (bars,) = gather(evidence_of(f"datasets: [digits]\nseeds: 1\nmodels: {models}", lambda run: 0.5).results).figures
    assert list(bars.ticks.values()) == [
        "sage, batching full",
        "sage, batching clusters",
        "gcn, batching neighbours",
        "dirgnn, directed true",
        "mlp",
    ]


def test_links_that_auto_splits_by_time_say_so(links):
    results = links()
    table = gather(replace(results, graphs=results.graphs.assign(edge_time="day"))).tables[0][0]
    assert "cora is split by time: its latest links by day are the test links." in table.notes
