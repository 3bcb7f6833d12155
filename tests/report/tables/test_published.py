import pytest

from gearflow.report.tables.published import agreement, published_table

SPEC = """
datasets: [cora, pubmed]
models: [{use: gcn, layers: [2, 16]}, {use: gat, layers: {tune: [2, 4]}}]
seeds: 3
reference: paper.csv
"""
PAPER = """\
dataset,model,layers,value,mean,std
cora,gcn,2,,0.82,0.005
cora,gcn,16,,0.90,
cora,gat,,layers_chosen,2,
cora,,,diameter,19,
cora,,,nodes,2700,
pubmed,gcn,2,,0.79,
cora,gcn,64,,0.3,
"""


def score(run):
    return {"test_accuracy": 0.79 + 0.01 * run.seed, "val_accuracy": run.options["layers"] / 100}


def test_measured_stands_beside_published(evidence_of, tmp_path):
    (tmp_path / "paper.csv").write_text(PAPER)
    table = published_table(evidence_of(SPEC, score, unavailable={"pubmed": "no network"}))
    # 80 ± 1 over three seeds expects another within 4.97 points.
    assert [[entry.text for entry in row[5:]] for row in table.rows] == [
        ["82.00 ± 0.50", "80.00 ± 1.00", "3", "−2.00", "agrees"],
        ["90.00", "80.00 ± 1.00", "3", "−10.00", "lower"],
        ["2", "4.00 ± 0.00", "3", "+2", "higher"],
        ["19", "19", "", "+0", "agrees"],
        ["2,700", "2,708", "", "+8", "higher"],
        ["79.00", "not run", "0", "", ""],
    ]
    assert table.notes[1:] == [
        "†1 no network.",
        "Published values with no cell in this build: 1. The first is for cora, gcn, 64 layers.",
    ]


def test_smoke_scores_get_no_outcome(evidence_of, tmp_path):
    (tmp_path / "paper.csv").write_text(PAPER)
    records = published_table(evidence_of(SPEC, score, scale="smoke")).records
    assert {record["value"] for record in records if record["outcome"]} == {"diameter", "nodes"}


@pytest.mark.parametrize(
    ("mean", "spread", "published", "outcome"),
    [
        (0.514, 0.076, 0.71, "inconclusive"),
        (0.514, 0.076, 0.514, "inconclusive"),
        (0.766, 0.02, 0.802, "inconclusive"),
        (0.672, 0.052, 0.672, "agrees"),  # t(0.95, 4) = 2.132, so the limit is a spread of 5.24
        (0.672, 0.053, 0.672, "inconclusive"),
        (0.713, 0, 0.713, "agrees"),
        (0.765, 0.009, 0.80, "lower"),
    ],
)
def test_only_a_narrow_interval_agrees(mean, spread, published, outcome):
    assert agreement([mean + spread * step for step in (-1, -1, 0, 1, 1)], published, "test_accuracy") == outcome


SHARES = "split: {train: 0.6, validation: 0.2}"
ASIDE = "train 0.6, validation 0.2 (not the public one)"


def compared(evidence_of, tmp_path, settings, column, stated, **facts):
    """The split, the difference and the outcome in each row."""
    (tmp_path / "paper.csv").write_text(f'dataset,model,{column},mean\ncora,gcn,"{stated}",0.8')
    evidence = evidence_of(f"datasets: [cora]\nmodels: [gcn]\nseeds: 3\nreference: paper.csv\n{settings}", score)
    evidence.graphs["cora"] |= facts
    return [(row[3].text, bool(row[-2].text), row[-1].text) for row in published_table(evidence).rows]


@pytest.mark.parametrize(
    ("settings", "column", "stated", "shown"),
    [
        (SHARES, "note", "", (ASIDE, False, "protocol not stated")),
        (SHARES, "split", "public", (ASIDE, False, "not comparable")),
        (SHARES, "split", "Geom-GCN", (ASIDE, False, "not comparable")),
        (SHARES, "split", "{train: 0.5, validation: 0.2}", (ASIDE, False, "not comparable")),
        (SHARES, "split", "{validation: 20%, train: 0.60}", (ASIDE, True, "agrees")),
        (SHARES, "split", "train 0.6, validation 0.2", (ASIDE, True, "agrees")),
        ("split: auto", "split", "Public", ("public", True, "agrees")),
        ("split: [public, {folds: 3}]", "split", "public", ("public", True, "agrees")),
        ("missing: 0.5", "missing", "0.25", ("public", False, "not comparable")),
        ("missing: 0.5", "note", "", ("public", False, "protocol not stated")),
        ("missing: 0.5", "missing", "50%", ("public", True, "agrees")),
        ("", "inductive", "true", ("public", False, "not comparable")),
        ("inductive: true", "note", "", ("public", False, "protocol not stated")),
        ("inductive: true", "inductive", "TRUE", ("public", True, "agrees")),
        ("label_noise: 0.1", "label_noise", "0", ("public", False, "not comparable")),
    ],
)
def test_only_one_protocol_is_compared(evidence_of, tmp_path, settings, column, stated, shown):
    assert compared(evidence_of, tmp_path, settings, column, stated) == [shown]


def test_a_split_is_known_by_what_it_stands_for(evidence_of, tmp_path):
    dated = {"public_split": "", "auto_split": '{"time": "year"}'}
    assert compared(evidence_of, tmp_path, "", "split", "public", **dated) == [("time year", False, "not comparable")]
    assert compared(evidence_of, tmp_path, "", "split", "{time: year}", **dated) == [("time year", True, "agrees")]
    in_column = compared(evidence_of, tmp_path, "", "split", "{column: Part}", public_split="part")
    assert in_column == [("public", True, "agrees")]
