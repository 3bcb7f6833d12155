"""From one file to predictions by `new-spec`, `run` and `predict`, with no editing between."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gearflow.spec.load import load_spec


def predictions(cli, project, *flags, epochs):
    cli("new-spec", "study", *flags, "--seeds", 1, "--epochs", epochs)
    project.build("study")
    assert set(project.results().runs.status) == {"ok"}
    cli("predict", "study", "--output", "out.csv")
    return pd.read_csv("out.csv")


def test_from_an_edge_list_to_recommended_links(cli, project):
    random = np.random.default_rng(0)
    edges = {(a, b) for a in range(48) for b in range(a) if a // 12 == b // 12 and random.random() < 0.6}
    Path("friends.txt").write_text("".join(f"p{a} p{b}\n" for a, b in sorted(edges)))
    table = predictions(cli, project, "--edges", "friends.txt", epochs=5)
    assert set(project.results().runs.model) == {"ncn", "gae", "resource-allocation"}
    pairs = [(int(a[1:]), int(b[1:])) for a, b in table.drop_duplicates(table.columns[0]).to_numpy()[:, :2]]
    assert len(pairs) == 48
    assert not edges & {(max(pair), min(pair)) for pair in pairs}
    assert np.mean([a // 12 == b // 12 for a, b in pairs]) > 0.8  # chance gives about 0.1


def test_from_molecules_to_predicted_values(cli, project):
    pytest.importorskip("rdkit")
    molecules = {"C" * length + end: length + 0.5 * len(end) for length in range(1, 16) for end in ("O", "N", "Cl", "")}
    rows = [f"{smiles},{'' if smiles == 'CCCCCCCCO' else value}" for smiles, value in molecules.items()]
    Path("molecules.csv").write_text("\n".join(["SMILES,size", *rows]))
    table = predictions(cli, project, "--file", "molecules.csv", epochs=30)
    assert load_spec(Path("specs/study.yaml")).datasets["study"].hints["label_type"] == "number"
    assert len(table) == len(molecules)
    assert np.corrcoef(table.predicted, list(molecules.values()))[0, 1] > 0.9


@pytest.mark.slow
def test_from_directed_edges_to_an_explained_label(cli, project):
    """A node's class is that of the node that it points at, and nothing points at it."""
    kinds = np.random.default_rng(0).integers(2, size=60)
    rows = [f"n{n},0,{'ab'[kind]}" for n, kind in enumerate(kinds)] + [f"t{n},{n % 2 * 2 - 1}," for n in range(6)]
    Path("n.csv").write_text("\n".join(["id,sign,label", *rows]))
    edges = [f"n{n},t{n % 3 * 2 + kind}" for n, kind in enumerate(kinds)]
    Path("e.csv").write_text("\n".join(["from,to", *edges, "t0,t2", "t2,t0"]))
    project.spec("datasets: [{name: g, edges: ../e.csv, nodes: ../n.csv}]\nmodels: [gcn, dirgnn]\ndirected: true")
    project.build("study")
    scores = project.results().runs.groupby("model").test_accuracy.mean()
    assert scores["gcn"] < 0.7 < 0.95 < scores["dirgnn"]
    assert f"t{kinds[0]}" in cli("predict", "study", "--explain", "n0")
