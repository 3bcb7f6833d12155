"""Result folders for real specs, with scores that a test makes up instead of training."""

import hashlib
import json
import shutil
import subprocess

import pytest

from gearflow.report.evidence import Evidence
from gearflow.results.cells import Candidate, Cell
from gearflow.results.folder import Results, make_table, read_results, write_results
from gearflow.results.summary import tabulate
from gearflow.runs.store import Record
from gearflow.spec.load import load_spec

CONFUSION = {("a", "a"): 50, ("a", "b"): 10, ("b", "a"): 20, ("b", "b"): 10, ("c", "b"): 10}
GRAPH = {"nodes": 2708, "edges": 5278, "features": 1433, "classes": 3, "components": 78, "largest_component": 2485}


def _record(run, outcome):
    """`outcome` is a test accuracy, a dict of metrics and record fields, or "diverged", "failed" or None."""
    if outcome is None:
        return None
    common = {"settings": run.options, "seed": run.seed, "environment": {"cpu": "one"}, "description": ""}
    common |= {"code_hash": "", "data_hash": "", "build": "", "device": "cpu", "threads": 1}
    if isinstance(outcome, str):
        return Record(outcome, error="ValueError: no luck" if outcome == "failed" else None, **common)
    given = outcome if isinstance(outcome, dict) else {"test_accuracy": outcome}
    metrics = {name: value for name, value in given.items() if name.startswith(("test_", "val_"))}
    score = metrics.get("val_accuracy", metrics.setdefault("test_accuracy", 0.5))
    metrics = {"val_accuracy": score, "val_score": score, "val_loss": 1 - score, **metrics}
    fields = {name: value for name, value in given.items() if name not in metrics}
    return Record("ok", metrics=metrics, **{**common, "best_epoch": 1, "epochs": 10, "train_seconds": 1.0, **fields})


def _cells(study, score, unavailable):
    cells = {}
    for run in study.runs:
        key = json.dumps([run.dataset, run.model, run.swept])
        cell = cells.setdefault(key, Cell(run.dataset, run.model, run.swept))
        cell.tuned |= set(run.tuned)
        run_id = hashlib.sha256(json.dumps([key, run.seed, run.options]).encode()).hexdigest()[:16]
        record = None if run.dataset in unavailable else _record(run, score(run))
        cell.candidates.append(Candidate(run_id, run.seed, run.options, record, unavailable.get(run.dataset)))
    return list(cells.values())


def _diagnostics(winner):
    """Rank falls by one a layer; values grow with the seed, so that their pooling can be checked."""
    return [
        {
            "run_id": winner.run_id,
            "layer": layer,
            "singular_values": [1.0 + winner.seed, 0.01, 0.0],
            "numerical_rank": 100 - layer,
            "layer_weight": (1 + winner.seed) / layer if layer % 2 else None,
            "influence": [0.5, 0.5] if winner.seed else [0.5, 0.25, 0.25],
        }
        for layer in range(1, winner.settings.get("layers", 0))
    ]


def make_results(
    study, score, *, scale="full", unavailable=None, classes=("a", "b", "c"), diameter=(19, 19), only=None, targets=None
):
    unavailable = unavailable or {}
    cells = _cells(study, score, unavailable)
    targets = {run.dataset: "class" for run in study.runs} | (targets or {})
    tuned = sorted({option for cell in cells for option in cell.tuned})
    runs, summary = tabulate(cells, [*study.swept, *tuned], set(targets.values()))
    winners = [winner for cell in cells for winner in cell.winners]
    present = [name for name in study.datasets if name not in unavailable]
    names = dict(zip("abc", classes, strict=True))
    graph = {**GRAPH, "diameter": diameter[0], "diameter_upper": diameter[1]}
    tables = {
        "graphs": [{"dataset": name, **graph} for name in present],
        "curves": [{"run_id": w.run_id, "train_loss": [2.0, 1.0 + w.seed], "val_score": [0.3, 0.6]} for w in winners],
        "confusion": [
            {"run_id": winner.run_id, "true": names[true], "predicted": names[predicted], "count": count}
            for winner in winners
            for (true, predicted), count in CONFUSION.items()
        ],
        "diagnostics": [row for winner in winners if winner.settings["diagnostics"] for row in _diagnostics(winner)],
        "nodes": [
            {"dataset": "circles", "x": float(i), "y": float(i % 2), "label": classes[i % 2], "part": part}
            for i, part in enumerate(["train", "train", "test", "test", "validation"] if "circles" in present else [])
        ],
    }
    facts = {
        "name": study.path.stem,
        "title": study.title,
        "scale": scale,
        "only_datasets": only,
        "datasets": list(study.datasets),
        "models": list(dict.fromkeys(cell.model for cell in cells)),
        "swept": list(study.swept),
        "tuned": tuned,
        "targets": targets,
        "classes": {name: list(classes) for name in present},
        "unavailable": unavailable,
        "report": study.report,
        "provenance": {"versions": {"gearflow": "1.2.3"}, "hardware": {"cpu": "Made-up CPU"}},
    }
    return Results(runs=runs, summary=summary, study=facts, **{n: make_table(n, rows) for n, rows in tables.items()})


@pytest.fixture
def folder_of(tmp_path):
    """folder_of(spec, score): `spec` is a spec's text or path, and `score(run)` gives each run's outcome."""

    def folder_of(spec, score, *, name="study", scale="full", **options):
        if isinstance(spec, str):
            (tmp_path / f"{name}.yaml").write_text(spec, encoding="utf-8")
            spec = tmp_path / f"{name}.yaml"
        folder = tmp_path / "results" / spec.stem
        write_results(make_results(load_spec(spec, scale=scale), score, scale=scale, **options), folder)
        return folder

    return folder_of


@pytest.fixture
def pdflatex():
    """pdflatex(path) compiles a file and gives the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex with booktabs, as in Debian's texlive-latex-recommended")

    def pdflatex(path):
        command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", path.name]
        done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace", timeout=300)
        assert done.returncode == 0, done.stdout
        return done.stdout

    return pdflatex


@pytest.fixture
def plug_in(tmp_path):
    """The entry of a plug-in called `net`, which takes no depth, width or dropout."""
    (tmp_path / "net.py").write_text("class Net:\n    def __init__(self, in_channels, out_channels): ...\n")
    return "{name: net, use: 'net.py:Net'}"


@pytest.fixture
def evidence_of(folder_of):
    return lambda *arguments, **options: Evidence(read_results(folder_of(*arguments, **options)))
