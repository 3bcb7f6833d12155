from dataclasses import replace

import pytest
from rich.console import Console

from gearflow.report.contents import gather
from gearflow.report.defaults import remarks
from gearflow.report.evidence import Evidence
from gearflow.report.render.terminal import summary_table
from gearflow.report.tables.pivot import pivot

SPEC = "datasets: [cora, citeseer]\nmodels: [gcn, mlp]\nseeds: 3\nselect_by: macro_f1\n"


def score(run):
    return {"test_macro_f1": 0.5 + run.seed / 100, "val_macro_f1": 0.5}


@pytest.fixture
def without(evidence_of):
    """without(b=[0]): results in which cora's seed 0 has no test node of class b."""

    def without(spec=SPEC, **seeds):
        results = evidence_of(spec, score).results
        runs, confusion = results.runs[results.runs.dataset == "cora"], results.confusion
        for name, own in seeds.items():
            confusion = confusion[~(confusion.run_id.isin(runs[runs.seed.isin(own)].run_id) & (confusion.true == name))]
        return replace(results, confusion=confusion)

    return without


def test_a_class_without_a_test_node_is_named_and_macro_f1_is_marked_everywhere(without):
    results = without(SPEC.replace(", citeseer", ""), c=[0, 1, 2])
    contents, name = gather(results), "Test macro F1 over 2 of 3 classes (%)"
    assert contents.remarks[0].startswith("On cora, `c` has no test node. Test macro F1 covers 2 of 3 classes")
    table, differences = contents.tables[0]
    for text in (table.title, differences.title, contents.figures[0].title, " ".join(contents.standard["best"].header)):
        assert name in text
    console = Console(width=300, record=True)
    console.print(summary_table(results))
    printed = console.export_text()
    assert name in printed and contents.remarks[0] in printed


def test_seeds_and_datasets_are_told_apart(without):
    evidence = Evidence(without(c=[0, 1, 2], b=[1]))
    (remark,) = remarks(evidence)
    assert remark.startswith("On cora, `c` has no test node; `b` has no test node in 1 of 3 seeds. ")
    both, one = (
        {"value": "test_macro_f1", "where": {"dataset": names}} for names in (["cora", "citeseer"], ["citeseer"])
    )
    assert pivot(evidence, "both", both)[0].title == "Test macro F1 over 1 to 2 of 3 classes on cora (%)"
    assert pivot(evidence, "one", one)[0].title == "Test macro F1 (%)"


def test_nothing_is_said_where_every_class_is_tested(without):
    assert remarks(Evidence(without())) == []
