import base64
from dataclasses import replace
from html.parser import HTMLParser

import pandas as pd
import pytest

from gearflow.report.build import build_overview, build_report
from gearflow.report.contents import gather
from gearflow.results.folder import read_results, write_results

PLAIN = "datasets: [cora]\nmodels: [gcn, geargnn]\nseeds: 3\nlayers: [2, 16]\n"
TEXT = "<b>R&D</b> $\\frac{1$ 中"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def score(run):
    return 0.7 + 0.1 * (run.model == "geargnn") + 0.01 * run.seed


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_spec_that_declares_nothing_gets_a_whole_report(folder_of):
    folder = folder_of(PLAIN, score)
    build_report(folder)
    assert "| geargnn | **81.0 ± 1.0** | **81.0 ± 1.0** |" in (folder / "table.md").read_text(encoding="utf-8")
    assert r"\textbf{\boldmath 81.0 $\pm$ 1.0}" in (folder / "table.tex").read_text()
    assert pd.read_parquet(folder / "tables/accuracy.parquet")["mean"].tolist() == pytest.approx(
        [0.71, 0.71, 0.81, 0.81]
    )
    assert (folder / "figures/accuracy.pdf").read_bytes().startswith(b"%PDF")
    page = Page(folder / "report.html")
    for words in ("paired differences", "2,708", "Precision", "Confusion on cora", "lr: ", "Made-up CPU", "1.2.3"):
        assert words in page.text
    links = [value for _, attributes in page.tags for name, value in attributes.items() if name in ("src", "href")]
    assert [base64.b64decode(link.removeprefix("data:image/png;base64,")) for link in links] == [
        (folder / "figures" / name).read_bytes() for name in ("accuracy.png", "learning-curves.png")
    ]


def test_users_text_stays_text_and_smoke_is_marked_everywhere(folder_of):
    spec = f"""
title: '{TEXT}'
datasets: [circles]
models: [{{name: gcn_1 (a+b), use: gcn}}, geargnn]
decay: [5, auto]
tables: {{scores: {{title: '{TEXT}', note: '{TEXT}'}}}}
figures: {{nodes: {{kind: node-scatter, title: '{TEXT}'}}, decay: {{x: decay}}}}
claims: [{{says: '{TEXT}', better: geargnn, than: gcn_1 (a+b), margin: 0}}]
"""
    folder = folder_of(spec, score, scale="smoke", classes=(TEXT, "_b", "c"))
    build_report(folder)
    page = Page(folder / "report.html")
    assert "b" not in {tag for tag, _ in page.tags}
    assert ("img", f"[Smoke test, not a result] {TEXT}") in [
        (tag, attributes.get("alt")) for tag, attributes in page.tags
    ]
    assert page.text.count(TEXT) >= 8
    for path in [*folder.glob("table.*"), *folder.glob("tables/scores*.md"), *folder.glob("tables/claim*.tex")]:
        assert "Smoke test, not a result" in path.read_text(encoding="utf-8")
    table = pd.read_parquet(folder / "tables/scores.parquet")
    assert table.decay.fillna("").tolist() == ["", "5", "auto"]
    assert set(table.scale) == {"smoke"}


def test_a_report_can_be_built_before_any_run_ends_and_drops_only_its_own_stale_files(folder_of):
    folder = folder_of(PLAIN + "tables: {old: {}}\nfigures: {old: {x: layers}}", lambda run: None)
    build_report(folder)
    assert "not run yet" in Page(folder / "report.html").text
    (folder / "figures/mine.png").write_text("the user's own")
    build_report(folder_of(PLAIN + "tables: {new: {kind: settings, options: layers}}\nfigures: {}", lambda run: None))
    assert names(folder / "figures") == ["mine.png"]
    assert [name for name in names(folder / "tables") if name.startswith(("old", "new"))] == [
        "new.md",
        "new.parquet",
        "new.tex",
    ]
    assert "2, 16 |" in (folder / "table.md").read_text(encoding="utf-8")


def test_the_overview_gathers_the_claims_of_all_specs(folder_of, tmp_path):
    folders = []
    for name, better, than in [("one", "geargnn", "gcn"), ("two", "gcn", "geargnn")]:
        claim = f"figures: {{}}\nclaims: [{{says: claim {name}, better: {better}, than: {than}, margin: 0}}]"
        folders.append(folder_of(PLAIN + claim, score, name=name, only=["cora"]))
        build_report(folders[-1])
    build_overview([*folders, tmp_path / "results/three"], tmp_path / "results/report.html")
    page = Page(tmp_path / "results/report.html")
    for words in ("holds: 1", "contradicted: 1", "claim one", "claim two", "Not built: three", "narrowed to cora"):
        assert words in page.text
    targets = {f"#{attributes['id']}" for _, attributes in page.tags if "id" in attributes}
    assert {attributes["href"] for tag, attributes in page.tags if tag == "a"} == targets


def test_the_overview_tells_a_lead_that_is_too_small_from_none(folder_of, tmp_path):
    folder = folder_of(PLAIN + "figures: {}\nclaims: [{says: it, better: geargnn, than: gcn, by: 0.9}]", score)
    build_report(folder)
    build_overview([folder], tmp_path / "all.html")
    text = " ".join(Page(tmp_path / "all.html").text.split())
    assert "By direction: holds: 1 By size: contradicted: 1" in text


def test_results_that_are_out_of_date_say_so_before_any_number(folder_of, tmp_path):
    folder = folder_of(PLAIN + "figures: {}", lambda run: None)
    results = read_results(folder)
    write_results(replace(results, study={**results.study, "out_of_date": ["The <data> changed.", "Build."]}), folder)
    build_report(folder)
    build_overview([folder], tmp_path / "all.html")
    for text in (Page(folder / "report.html").text, Page(tmp_path / "all.html").text):
        assert text.index("Out of date") < text.index("The <data> changed. Build.") < text.index("Test accuracy")


@pytest.mark.parametrize(
    ("spec", "figures"),
    [
        ("datasets: [cora]\nmodels: [gcn, gat]", {"accuracy": ("bars", "")}),
        ("datasets: [cora]\nmodels: [gcn]\nmissing: [0, 0.5]\nlr: [0.1, 0.01]", {"accuracy": ("points", "missing")}),
        (
            "datasets: [circles]\nmodels: [gcn]\nlayers: [2, 4]\ndiagnostics: true",
            {
                "accuracy": ("points", "layers"),
                "spectrum": ("lines", "index"),
                "layer-weights": ("lines", "layer"),
                "influence": ("lines", "hops"),
                "nodes": ("scatter", "x"),
            },
        ),
    ],
)
def test_default_figures_follow_the_study(folder_of, spec, figures):
    contents = gather(read_results(folder_of(spec, score)))
    assert {plot.name: (plot.style, plot.x_label) for plot in contents.figures} == figures
