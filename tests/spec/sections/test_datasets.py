import pytest

from gearflow.errors import InputError
from gearflow.spec.discover import find_specs, named_specs, result_name
from gearflow.spec.load import load_spec

UNSAFE = ["../up", "a/b", "a\\\\b", "..", "-rf", "$(date)", "`date`", "a;b", "a|b", "{x}", "=1+1", "a\\nb", "x" * 65]


def test_an_own_dataset_keeps_its_text_and_finds_its_files(write):
    edges, nodes = write("", "mes données/arêtes 1.csv"), write("", "mes données/nœuds.csv")
    spec = """
        datasets:
          - name: boutique-été
            edges: ../mes données/arêtes 1.csv
            nodes: ../mes données/nœuds.csv
            label: 007
            weight: false
            na: [-1.0, no, null, ""]
            ignore: note
            header: {edges: false}
          - {name: photo, pyg: Amazon, arguments: {name: Photo}}
          - {name: cora}
        models: [gcn]
    """
    study = load_spec(write(spec, "specs/own.yaml"))
    shop, photo, cora = study.datasets.values()
    assert shop.files == {"edges": edges, "nodes": nodes}
    assert shop.hints == {
        "label": "007",
        "weight": False,
        "na": ["-1.0", "no", "null", ""],
        "ignore": ["note"],
        "header": {"edges": False},
    }
    assert (photo.files, photo.hints) == ({}, {"pyg": "Amazon", "arguments": {"name": "Photo"}})
    assert (cora.builtin, shop.builtin) == (True, False)
    # Its own gaps need a fill even though nothing is hidden.
    assert {run.dataset: run.options.get("fill") for run in study.runs} == {
        "boutique-été": "mean",
        "photo": "mean",
        "cora": None,
    }


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("graph.npz", "`{name: NAME, file: FILE}`"),
        ("{file: graph.npz}", "needs a `name`"),
        ("{name: Cora, file: graph.npz}", "is taken"),
        ("{name: g, file: grap.npz}", "Did you mean `graph.npz`?"),
        ("{name: g, file: .}", "is not a file"),
        (f"{{name: g, file: {'x' * 300}/y}}", "there is no file"),
        ('{name: g, file: "a\\0"}', "must be text"),
        ("{name: g, nodes: graph.npz}", "needs `edges`"),
        ("{name: g, file: graph.npz, pyg: Amazon}", "takes one of"),
        ("{name: g, file: graph.npz, lable: y}", "Did you mean `label`?"),
        ("{name: g, file: graph.npz, label: {a: b}}", "a column's name"),
        ("{name: g, file: graph.npz, encoding: hex}", "such as utf-8"),
        ("{name: g, file: graph.npz, split: public}", "`split: {by_dataset: {NAME: ...}}`"),
        ("{name: cora, layers: 2}", "`layers: {by_dataset: {NAME: ...}}`"),
        ("{name: g, pyg: os.system}", "name of a class"),
        ("{name: g, file: graph.npz}, {name: G, file: graph.npz}", "two datasets"),
    ],
)
def test_a_bad_entry(write, faults, entry, words):
    write("", "graph.npz")
    [fault] = faults(f"models: [gcn]\ndatasets: [{entry}]")
    assert fault.startswith("spec.yaml:2: ")
    assert words in fault


@pytest.mark.parametrize("name", UNSAFE)
def test_names_cannot_reach_a_shell_or_leave_their_folder(write, faults, name):
    write("", "graph.npz")
    found = faults(f'datasets: [{{name: "{name}", file: graph.npz}}]\nmodels: [{{name: "{name}", use: gcn}}]')
    assert ["cannot be a name" in fault for fault in found] == [True, True]


def test_finding_and_naming_specs(write, tmp_path):
    for name in ("b.yml", "à la carte.yaml", "_base.yaml", ".#b.yaml", "notes.txt", "paper/table-1.yaml"):
        write("", f"specs/{name}")
    assert [result_name(path) for path in find_specs(tmp_path / "specs")] == ["b", "à la carte"]
    named = named_specs(["b", "paper", "specs/b.yml", "paper/table-1"])
    assert [result_name(path) for path in named] == ["b", "paper/table-1"]
    with pytest.raises(InputError, match="Did you mean `paper/table-1`"):
        named_specs(["paper/table1"])


@pytest.mark.parametrize("name", ["paper.yaml", "...yaml", "$(date).yaml", "a{b}.yaml"])
def test_a_file_name_that_cannot_name_results(tmp_path, name):
    with pytest.raises(InputError, match=r"Rename|cannot be a name"):
        result_name(tmp_path / name)


def test_two_specs_cannot_share_a_results_folder(write, tmp_path):
    write("", "a.yaml")
    write("", "a.yml")
    with pytest.raises(InputError, match="share one results folder"):
        find_specs(tmp_path)
