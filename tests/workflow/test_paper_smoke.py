"""The shipped paper specs, built by Snakemake at the smoke scale."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from gearflow.spec.discover import find_specs

PAPER = Path(__file__).parents[2] / "specs" / "paper"
BUILT_IN = {"cora", "citeseer", "pubmed", "circles"}
FROM_FILES = {
    "linqs": {"edges": "linqs_cora/cora.cites", "nodes": "linqs_cora/cora.content"},
    "minesweeper": {"file": "minesweeper/minesweeper.npz"},
}


@pytest.mark.parametrize(
    "datasets",
    [
        pytest.param({"cora", "circles"}, id="two graphs"),
        pytest.param(BUILT_IN | set(FROM_FILES), id="every graph", marks=pytest.mark.slow),
    ],
)
def test_the_smoke_build_makes_every_table_and_figure(make_project, request, datasets):
    project = make_project()
    data = request.getfixturevalue("public_data")
    specs = shutil.copytree(PAPER, project.folder / "specs" / "paper")
    own = [{"name": name} | {role: str(data / path) for role, path in f.items()} for name, f in FROM_FILES.items()]
    if datasets >= set(FROM_FILES):
        (specs / "own.yaml").write_text(f"extends: table-2.yaml\ndatasets: {json.dumps(own)}\n")

    project.run("snakemake", "--cores", "2", "paper", "--config", "scale=smoke", f"datasets={','.join(datasets)}")

    names = [spec.stem for spec in find_specs(specs) if spec.stem != "table-3"]  # only ogbn-arxiv
    summary = pd.concat(project.results(f"paper/{name}").summary for name in names)
    assert set(summary.dataset) == datasets
    assert (summary.seeds_ok == summary.seeds_planned).all()
    results = project.folder / "results" / "paper"
    for kind, numbers, suffixes in [
        ("table", "124567", ("md", "tex", "parquet")),
        ("figure", ["1a", "3a", "3b", *"456789"], ("pdf", "png", "parquet")),
    ]:
        files = [f"*/{kind}s/{kind}-{number}.{suffix}" for number in numbers for suffix in suffixes]
        assert [file for file in files if not any(results.glob(file))] == []
    assert "smoke" in (results / "report.html").read_text(encoding="utf-8").lower()
    assert "smoke" in (results / "table-2/tables/table-2.tex").read_text(encoding="utf-8").lower()
