"""The committed runs of the paper, against the page that quotes them and against training."""

import io
import re
import zipfile

import pandas as pd
import pytest

from gearflow.runs.prepared import Tasks
from gearflow.training.loop import train
from tools.replication.export import EXPORT, ROOT, reviewed
from tools.replication.page import PAGE, rewritten


@pytest.fixture(scope="module")
def studies():
    with reviewed() as found:
        yield found


@pytest.fixture(scope="module")
def table_2():
    """Its runs as they were exported, read without gearflow."""
    with zipfile.ZipFile(EXPORT) as archive:
        return pd.read_parquet(io.BytesIO(archive.read("imported/studies/paper+table-2/tables/runs.parquet")))


def test_the_page_is_that_of_the_export(studies):
    page = PAGE.read_text(encoding="utf-8")
    assert page == rewritten(page, studies), "Run `python -m tools.replication`."


@pytest.mark.parametrize(
    ("spec", "says", "dataset", "direction", "size"),
    [
        ("table-2", "At 64 layers GearGNN beats GCN", "cora", "holds", "inconclusive"),
        ("table-2", "A 64-layer GearGNN beats the usual 2-layer GCN", "cora", "inconclusive", "contradicted"),
        ("table-2", "A 64-layer GearGNN beats the usual 2-layer GCN", "citeseer", "contradicted", "contradicted"),
        ("table-4", "GearGNN beats GCN with plain residuals", "cora", "inconclusive", "contradicted"),
        ("table-4", "GearGNN beats GCN with plain residuals", "citeseer", "inconclusive", "contradicted"),
        ("table-4", "The decay of the layer weights helps", "cora", "holds", "contradicted"),
        ("table-4", "The decay of the layer weights helps", "citeseer", "holds", "holds"),
        ("figure-7", "The similarity in the layer weight helps", "cora", "inconclusive", None),
        ("table-4", "The contrastive loss helps", "cora", "inconclusive", "contradicted"),
        ("table-4", "The contrastive loss helps", "citeseer", "inconclusive", "contradicted"),
        ("figure-8", "α = 0.03 beats α = 1", "cora", "holds", None),
    ],
)
def test_the_opening_words_rest_on_these_verdicts(studies, spec, says, dataset, direction, size):
    (judgement,) = (judgement for judgement in studies[spec].judgements if judgement.says == says)
    (finding,) = (finding for finding in judgement.findings if finding.case.subject == dataset)
    assert (finding.direction, finding.size) == (direction, size), f"Rewrite the first lines of {PAGE.name}."


def test_the_page_has_every_cell_of_table_2(table_2):
    page = PAGE.read_text(encoding="utf-8").partition("**Table 2:")[2].split("\n\n")[1]
    header, _, *rows = ([text.strip(" `") for text in line.split("|")[1:-1]] for line in page.splitlines())
    quoted = {
        (dataset, model, int(column.split()[0])): re.match(r"[\d.]+", entry)[0]
        for dataset, model, *entries in rows
        for column, entry in zip(header[2:], entries, strict=True)
        if entry != "not run"
    }
    means = table_2.query("status == 'ok'").groupby(["dataset", "model", "layers"]).test_accuracy.mean()
    assert len(means) >= 12
    assert quoted == {cell: f"{100 * mean:.1f}" for cell, mean in means.items()}


def test_the_readme_quotes_the_export(table_2):
    verdict = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Does GearGNN hold up?")[2]
    means = table_2.query("dataset == 'cora' and layers == 64").groupby("model").test_accuracy.mean()
    expected = [f"{100 * means[model]:.1f}" for model in ("geargnn", "gcn", "gcnii")]
    assert re.findall(r"([\d.]+)%", verdict)[:3] == expected


def test_a_short_run_trains_to_its_exported_score(studies, table_2, public_data):
    exported = table_2.query("dataset == 'cora' and model == 'gcn' and layers == 2 and seed == 0").iloc[0]
    planned = next(planned for planned in studies["table-2"].plan.runs if planned.id == exported.run_id)
    metrics = train(Tasks().of(planned), planned.run.settings, planned.run.seed).metrics
    # Another processor rounds otherwise, which can turn a few of the 2,356 test nodes.
    assert metrics["test_accuracy"] == pytest.approx(exported.test_accuracy, abs=0.002)
    assert metrics["test_loss"] == pytest.approx(exported.test_loss, rel=0.01)
