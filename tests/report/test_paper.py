"""The specs in specs/paper/, with made-up scores."""

import csv
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from gearflow.catalogue.report_keys import FIGURES, TABLES
from gearflow.report.contents import gather
from gearflow.results.folder import read_results
from gearflow.spec.discover import find_specs
from gearflow.spec.load import load_spec

FOLDER = Path(__file__).parents[2] / "specs" / "paper"
SPECS = find_specs(FOLDER)


def score(run):
    return {"test_accuracy": 0.5 + 0.01 * run.seed, "timed_alone": True, "train_seconds": run.options.get("layers", 1)}


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.stem)
def test_every_claim_figure_and_published_value_finds_its_cells(folder_of, spec):
    contents = gather(read_results(folder_of(spec, score)))
    assert contents.judgements
    assert all(j.findings and all(finding.interval for finding in j.findings) for j in contents.judgements)
    assert all(finding.size != "not run" for j in contents.judgements for finding in j.findings)
    assert all(plot.panels and all(panel.series for panel in plot.panels) for plot in contents.figures)
    published = contents.standard["published"].records if "published" in contents.standard else []
    assert not {"not comparable", "protocol not stated"} & {record["outcome"] for record in published}
    left_out = {"table-1": 12, "table-2": 8, "table-3": 3}.get(spec.stem, 0)  # ContraNorm
    assert len(published) == len(contents.results.study["report"].get("reference", [])) - left_out


def test_every_published_value_belongs_to_a_spec():
    with (FOLDER / "published.csv").open(newline="") as file:
        rows = len(list(csv.DictReader(file)))
    assert sum(len(load_spec(spec).report.get("reference", [])) for spec in SPECS) == rows


@pytest.mark.parametrize("spec", sorted(FOLDER.glob("table-*.yaml")), ids=lambda spec: spec.stem)
def test_the_seeds_are_those_fixed_beforehand(spec):
    seeds = defaultdict(set)
    for run in load_spec(spec).runs:
        seeds[run.model].add(run.seed)
    for model, own in seeds.items():
        has_ten = spec.stem == "table-4" or (spec.stem == "table-2" and model in ("geargnn", "gcnii"))
        assert own == set(range(10 if has_ten else 5))
    for scale, most in [("quick", 3), ("smoke", 1)]:
        assert all(run.seed < most for run in load_spec(spec, scale=scale).runs)


def test_the_quick_scale_has_all_of_the_paper_on_small_graphs():
    studies = [load_spec(spec, scale="quick") for spec in SPECS]
    shown = {name: e["kind"] for s in studies for part in ("tables", "figures") for name, e in s.report[part].items()}
    assert {f"table-{n}" for n in range(1, 8)} | {f"figure-{n}" for n in ("1a", "3a", "3b", *"456789")} <= set(shown)
    assert set(shown.values()) | {"curves"} == {*TABLES, *FIGURES}
    assert {run.dataset for study in studies for run in study.runs} == {"cora", "circles"}


def test_every_fair_baseline_has_the_same_budget_and_split():
    runs = load_spec(FOLDER / "fair-baselines.yaml").runs
    budgets = Counter()
    for run in runs:
        budgets[run.dataset, run.model, run.seed, str(run.swept)] += run.options["trials"]
    assert len(set(budgets.values())) == 1
    papers = load_spec(FOLDER / "table-2.yaml").runs[0].options["split"]
    assert all(run.options["split"] == papers for run in runs)


def test_only_rows_named_for_it_have_an_addition_among_the_fair_baselines():
    for run in load_spec(FOLDER / "fair-baselines.yaml").runs:
        assert not run.options.get("pre_layers") and not run.options.get("post_layers")
        assert bool(run.options.get("self_training")) == run.model.endswith("-self-trained")
