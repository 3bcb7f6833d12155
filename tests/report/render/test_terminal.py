import io

from rich.console import Console

from gearflow.report.render.terminal import summary_table
from gearflow.results.folder import read_results


def printed(folder, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(summary_table(read_results(folder)))
    return console.file.getvalue()


def test_a_narrow_terminal_cuts_no_number(folder_of):
    spec = "datasets: [cora]\nmodels: [gcn, geargnn]\nseeds: 2\nlayers: [2, 4, 8, 16, 32, 64]"
    text = printed(folder_of(spec, lambda run: run.options["layers"] / 100), width=50)
    assert [text.count(f" {layers}.0 ± 0.0") for layers in (2, 4, 8, 16, 32, 64)] == [2] * 6
    assert max(map(len, text.splitlines())) <= 50


def test_users_text_is_not_markup(folder_of):
    spec = 'title: "[red]x[/blue] :smile:"\ndatasets: [cora]\nmodels: [gcn]'
    text = printed(folder_of(spec, lambda run: 0.5, unavailable={"cora": "[bold]gone\x1b[2J"}))
    assert "[red]x[/blue] :smile:" in text
    assert "[bold]gone [2J" in text


def test_the_score_that_runs_select_by_comes_first(folder_of):
    spec = "datasets: [cora]\nmodels: [gcn]\nseeds: 2\nselect_by: macro_f1"
    text = printed(folder_of(spec, lambda run: {"test_macro_f1": 0.25, "val_macro_f1": 0.3}, scale="smoke"))
    assert text.index("[Smoke test, not a result] Test macro F1") < text.index("25.0") < text.index("Test accuracy")


def test_claims_are_judged_under_the_tables(folder_of):
    claims = "claims: [{says: It wins., better: gat, than: gcn, by: 0.2}, {says: '[b]No', better: gcn, than: gat}]"
    spec = f"datasets: [cora]\nmodels: [gcn, gat]\n{claims}"
    text = printed(folder_of(spec, lambda run: 0.5 + (0.1 + run.seed / 1000) * (run.model == "gat")))
    assert text.endswith("Claims\n  It wins: holds; its size: contradicted.\n  [b]No: contradicted.\n")
