import pytest

from gearflow.catalogue.settings import Settings
from gearflow.errors import InputError
from gearflow.runs.prepared import make_task
from tests.fixtures.collections import read, write_tu


@pytest.fixture(autouse=True)
def files(write, tmp_path):
    write_tu(tmp_path / "set")
    write("", "a.csv")


def test_a_collections_task_is_graphs(load):
    datasets = "[cora, {name: a, tu: set}, {name: b, graphs: a.csv}, {name: c, pyg: TUDataset}]"
    study = load(f"datasets: {datasets}\nmodels: [gcn]\nseeds: 1")
    assert [run.settings.data.task for run in study.runs] == ["nodes", "graphs", "graphs", "graphs"]


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ("cora", "task: graphs", "on cora, `task: graphs` is for a collection"),
        ("{name: a, tu: set}", "task: nodes", "on a, `task: nodes` is for one graph"),
        ("{name: a, file: set}", "", "set holds a collection in the TU format. Give it as `tu`"),
        ("{name: a, tu: a.csv}", "", "a.csv holds no NAME_A.txt"),
        ("{name: a, tu: sets}", "", "there is no file sets. Did you mean `set`?"),
        ("{name: a, nodes: a.csv, smiles: s}", "", "as `graphs`"),
        ("{name: a, graphs: a.csv, nodes: a.csv}", "", "`graphs` needs both `nodes` and `edges`"),
        ("{name: a, tu: set, weight: w}", "", "`weight` does not apply to `tu`"),
        ("cora", "split: {scaffold: true, train: 0.8, validation: 0.1}", "only molecules have scaffolds"),
    ],
)
def test_faults(faults, dataset, options, message):
    (fault,) = faults(f"datasets: [{dataset}]\nmodels: [gcn, sage]\n{options}")
    assert message in fault


def test_a_collection_that_only_reading_shows_is_refused_under_another_task(tmp_path):
    with pytest.raises(InputError, match="State `task: graphs`"):
        make_task(read(tmp_path, tu=tmp_path / "set"), Settings.of({"architecture": "stack"}), 0, 1)
