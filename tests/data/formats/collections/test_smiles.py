import sys

import numpy as np
import pytest

from gearflow.data.collection_facts import fingerprints
from gearflow.data.formats import collections
from gearflow.data.formats.collections.recognition import collection_role
from gearflow.data.matrices import dense
from gearflow.errors import InputError
from gearflow.tasks.splits import held_out, split_nodes
from tests.fixtures.collections import read, write_tu

Chem = pytest.importorskip("rdkit.Chem")

MEASURED = "measured log solubility in mols per litre"
MOLECULES = ["CCO", "C", "[Na+].[Cl-]", "c1ccccc1/C=C/C#N", "N[C@@H](C)C(=O)O"]


def table(molecules):
    return "smiles,active\n" + "".join(f"{smiles},{'ab'[row % 2]}\n" for row, smiles in enumerate(molecules))


def test_atoms_and_bonds_are_rdkits(tmp_path):
    graph = read(tmp_path, graphs=table(f" {smiles} " for smiles in MOLECULES))
    whole = Chem.MolFromSmiles(".".join(MOLECULES))
    assert (graph.ids, np.bincount(graph.membership).tolist()) == (MOLECULES, [3, 1, 2, 10, 6])
    np.testing.assert_array_equal(dense(graph.adjacency), Chem.GetAdjacencyMatrix(whole))
    for atom, row in zip(whole.GetAtoms(), dense(graph.features), strict=True):
        held = {name for name, value in zip(graph.feature_names, row, strict=True) if value}
        facts = {"atomic number": atom.GetAtomicNum(), "hydrogens": atom.GetTotalNumHs()}
        assert held >= {f"{name}={value}" for name, value in (facts | {"charge": atom.GetFormalCharge()}).items()}
        assert ("aromatic" in held) == atom.GetIsAromatic()
    for one, other, row in zip(*graph.adjacency.nonzero(), graph.edge_features, strict=True):
        kind = int(whole.GetBondBetweenAtoms(int(one), int(other)).GetBondType())
        assert row[graph.encoding["edge_feature_names"].index(f"bond type={kind}")] == 1


def test_features_tell_mirror_images_apart_and_not_spellings(tmp_path):
    graph = read(tmp_path, graphs=table(["N[C@@H](C)C(=O)O", "C[C@H](N)C(=O)O", "N[C@H](C)C(=O)O"]))
    for alike in (fingerprints(graph), graph.molecules):
        assert alike[0] == alike[1] != alike[2]


def test_other_columns_are_no_features_and_a_doubtful_label_lists_them(tmp_path):
    text = "predicted,measured,smiles\n1,a,CC\n2,b,CO\n3,a,CN\n"
    with pytest.raises(InputError, match="any of the columns 'predicted', 'measured' could be the label"):
        read(tmp_path, graphs=text)
    assert not any("predicted" in name for name in read(tmp_path, graphs=text, label="measured").feature_names)


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [("", "empty"), ("CC O", "a space"), ("C1CC", "cannot parse"), ("CC(C)(C)(C)C", "valence"), ("CCé", "parse")],
)
def test_a_row_without_a_molecule_is_named_or_dropped(tmp_path, smiles, reason):
    text = table(["CC", "CO", smiles, "CN"])
    with pytest.raises(InputError, match=f"row 4, column 'smiles'.*is no molecule: .*{reason}.*bad_smiles: drop"):
        read(tmp_path, graphs=text)
    graph = read(tmp_path, graphs=text, bad_smiles="drop")
    assert (graph.ids, graph.labels.tolist()) == (["CC", "CO", "CN"], [0, 1, 1])


@pytest.mark.parametrize(
    "text", ["smiles\nCCO\n[U]\n", "CCO\n[U]\n", "CCO ethanol\n[U] uranium\n", "name,Canonical SMILES\nx,CCO\ny,[U]\n"]
)
def test_newer_molecules_get_the_same_columns(tmp_path, text):
    older = read(tmp_path, graphs=table(MOLECULES))
    newer = read(tmp_path, older, graphs=text, smiles="smiles")
    np.testing.assert_array_equal(dense(newer.features)[:3], dense(older.features)[:3])
    np.testing.assert_array_equal(newer.edge_features, older.edge_features[:4])
    assert newer.labelled.tolist() == [False, False]
    assert any("'atomic number' with a category that training never saw" in note for note in newer.notes)
    assert read(tmp_path, older, graphs="smiles\nC\n").edge_features.shape == (0, older.edge_features.shape[1])


@pytest.mark.parametrize(
    "split",
    ["auto", {"folds": 3}, {"per_class": 3, "validation": 5}, {"train": 0.5, "validation": 0.2, "holdout": 0.2}],
)
def test_a_repeated_molecule_stays_on_one_side(tmp_path, split):
    chains = ["C" * length for length in range(1, 22)]
    graph = read(tmp_path, graphs=table([*(f"{chain}O" for chain in chains), *(f"O{chain}" for chain in chains)]))
    assert any(note.endswith("keeps on one side: 21") for note in graph.notes)
    for seed in range(3):
        parts = split_nodes(graph, split, seed)
        assert sum(map(len, parts)) == 42
        for part in (*parts, held_out(graph, 0.2)):
            assert set(part % 21 + 21) | set(part % 21) == set(part)


def test_scaffolds_are_rdkits_and_never_straddle_and_the_ringless_train(tmp_path, public_data):
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    graph = read(tmp_path, graphs=public_data / "esol" / "delaney-processed.csv", label=MEASURED, id=False)
    assert (graph.label_type, round(graph.labels.mean(), 3), len(set(graph.molecules))) == ("number", -3.05, 1117)
    scaffolds = np.array([MurckoScaffoldSmiles(smiles) for smiles in graph.ids])
    assert len(set(zip(scaffolds, graph.scaffolds, strict=True))) == len(set(scaffolds)) == len(set(graph.scaffolds))
    tested = []
    for seed in range(3):
        parts = split_nodes(graph, {"scaffold": True, "train": 0.8, "validation": 0.1}, seed)
        assert sum(len(set(scaffolds[part])) for part in parts) == len(set(scaffolds))
        assert (scaffolds[parts[0]] == "").sum() == 317
        np.testing.assert_allclose([len(part) / 1128 for part in parts], [0.8, 0.1, 0.1], atol=0.02)
        tested.append(tuple(parts[2]))
    assert len(set(tested)) == 3


def test_a_scaffold_split_needs_molecules_with_three_scaffolds(tmp_path):
    split = {"scaffold": True, "train": 0.6, "validation": 0.2}
    with pytest.raises(InputError, match="the labelled graphs have 2 different scaffolds"):
        split_nodes(read(tmp_path, graphs=table(MOLECULES)), split, 0)
    with pytest.raises(InputError, match="only molecules have scaffolds"):
        split_nodes(read(tmp_path, tu=write_tu(tmp_path / "set")), split, 0)


def test_without_rdkit_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    monkeypatch.delitem(sys.modules, f"{collections.__name__}.chemistry", raising=False)
    monkeypatch.delattr(collections, "chemistry", raising=False)
    with pytest.raises(InputError, match=r"needs RDKit.*\[molecules\]"):
        read(tmp_path, graphs=table(MOLECULES))


def test_a_collection_is_recognised_by_its_path(tmp_path):
    (tmp_path / "molecules.csv").write_text(table(MOLECULES))
    (tmp_path / "edges.csv").write_text("source,target\n1,2\n")
    paths = [write_tu(tmp_path / "set"), *(tmp_path / name for name in ("molecules.csv", "edges.csv", "absent.csv"))]
    assert [collection_role(path, {}) for path in paths] == ["tu", "graphs", None, None]


@pytest.mark.parametrize(("title", "names_rows"), [("Compound ID", True), ("drug_name", True), ("lipid", False)])
def test_a_column_named_like_an_id_names_the_rows(tmp_path, title, names_rows):
    rows = "".join(f"M{row},{smiles},{'ab'[row % 2]}\n" for row, smiles in enumerate(MOLECULES))
    graph = read(tmp_path, graphs=f"{title},smiles,label\n{rows}")
    assert graph.ids == (["M0", "M1", "M2", "M3", "M4"] if names_rows else MOLECULES)
