"""PyG's datasets, from made-up files. Nothing is downloaded."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch_geometric

from gearflow.catalogue.datasets import Dataset
from gearflow.data.builtin.download import Unavailable
from gearflow.data.formats import pyg
from gearflow.data.statistics import statistics
from gearflow.errors import InputError
from gearflow.tasks.splits import split_nodes

ELLIPTIC = Dataset("own", hints={"pyg": "EllipticBitcoinDataset"})
RAW = {
    "features": "\n".join(f"{100 + i},{30 + i},{i % 4},{i % 5}" for i in range(12)),
    "edgelist": "\n".join(["txId1,txId2", *(f"{100 + i},{101 + i}" for i in range(11))]),
    "classes": "\n".join(["txId,class", *(f"{100 + i},{('2', '1', 'unknown')[i % 3]}" for i in range(12))]),
}


class Host:
    """Stands in for Elliptic's download. It cuts the first `cuts` downloads short, and raises `error` after them."""

    def __init__(self):
        self.calls, self.cuts, self.error = 0, 0, None

    def send(self, folder):
        self.calls += 1
        for name, text in RAW.items():
            cut = name == "classes" and self.calls <= self.cuts
            Path(folder, f"elliptic_txs_{name}.csv").write_text(text[:3] if cut else text)
        if self.error and self.calls <= self.cuts:
            raise self.error


@pytest.fixture
def host(monkeypatch):
    host = Host()
    monkeypatch.setattr(torch_geometric.datasets.EllipticBitcoinDataset, "download", lambda it: host.send(it.raw_dir))
    monkeypatch.setenv("GEARFLOW_OFFLINE", "0")
    return host


def test_reading_after_a_download_needs_no_network(host, tmp_path, monkeypatch):
    pyg.download(ELLIPTIC, tmp_path)
    pyg.download(ELLIPTIC, tmp_path)
    monkeypatch.setenv("GEARFLOW_OFFLINE", "1")
    assert pyg.read(ELLIPTIC, tmp_path, None).edges == 11
    shutil.rmtree(next(tmp_path.rglob("raw")))
    assert pyg.read(ELLIPTIC, tmp_path, None).edges == 11
    assert host.calls == 1


def test_a_label_past_the_datasets_classes_is_no_label(host, tmp_path):
    graph = pyg.read(ELLIPTIC, tmp_path, None)
    assert (graph.class_names, graph.labels.tolist()) == (["0", "1"], [0, 1, -1] * 4)
    assert any("has 2 classes: '2'" in note for note in graph.notes)
    for stated, classes in (([2], 2), ([], 3)):
        assert (
            pyg.read(Dataset("own", hints={**ELLIPTIC.hints, "unlabelled": stated}), tmp_path, None).classes == classes
        )


@pytest.mark.parametrize("error", [None, ConnectionResetError(), KeyboardInterrupt()])
def test_a_download_that_was_cut_short_is_not_kept(host, tmp_path, error):
    host.cuts, host.error = 1, error
    with pytest.raises(KeyboardInterrupt if isinstance(error, KeyboardInterrupt) else Unavailable) as caught:
        pyg.download(ELLIPTIC, tmp_path)
    assert "arguments" not in str(caught.value) and not list(tmp_path.rglob("*.csv"))
    assert pyg.read(ELLIPTIC, tmp_path, None).classes == 2


def test_a_truncated_file_on_disk_is_fetched_again(host, tmp_path, monkeypatch):
    pyg.download(ELLIPTIC, tmp_path)
    shutil.rmtree(next(tmp_path.rglob("processed")))
    damaged = next(tmp_path.rglob("*classes.csv"))
    damaged.write_text("txI")
    monkeypatch.setenv("GEARFLOW_OFFLINE", "1")
    with pytest.raises(Unavailable, match="may be cut short"):
        pyg.read(ELLIPTIC, tmp_path, None)
    assert damaged.read_text() == "txI"
    monkeypatch.setenv("GEARFLOW_OFFLINE", "0")
    assert (pyg.read(ELLIPTIC, tmp_path, None).classes, host.calls) == (2, 2)


def test_wrong_arguments_are_blamed_and_fetch_nothing(host, read):
    with pytest.raises(InputError, match="Check `arguments`"):
        read(**ELLIPTIC.hints, arguments={"colour": "red"})
    assert host.calls == 0


def test_a_generated_dataset_is_made_offline(read):
    arguments = {"block_sizes": [10, 10], "edge_probs": [[1, 0], [0, 1]]}
    graph = read(pyg="StochasticBlockModelDataset", arguments=arguments)
    assert (graph.nodes, graph.edges, graph.classes) == (20, 90, 2)


def test_a_pyg_class_by_name(read):
    graph = read(pyg="KarateClub")
    assert (graph.nodes, graph.edges, graph.classes, statistics(graph)["diameter"]) == (34, 78, 4, 5)
    with pytest.raises(InputError, match="Did you mean `KarateClub`"):
        read(pyg="Karateclub")


def test_a_pyg_collection(read):
    arguments = {"num_graphs": 9, "avg_num_nodes": 12, "num_channels": 3, "edge_dim": 2, "num_classes": 2}
    graph = read(pyg="FakeDataset", arguments=arguments)
    torch_geometric.seed_everything(0)
    batch = torch_geometric.data.Batch.from_data_list(list(torch_geometric.datasets.FakeDataset(**arguments)))
    for ours, theirs in [(graph.features, batch.x), (graph.labels, batch.y), (graph.membership, batch.batch)]:
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(graph.adjacency.nonzero(), batch.edge_index)
    upward = np.less(*graph.adjacency.nonzero())
    np.testing.assert_array_equal(graph.edge_features[upward], batch.edge_attr[upward])
    with pytest.raises(InputError, match="has 9 graphs, but not `edge_index` and one `y` for each"):
        read(pyg="FakeDataset", arguments=arguments | {"task": "node"})


@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_pyg_class_with_sparse_features(read, monkeypatch):
    class Sparse(torch_geometric.datasets.KarateClub):
        def get(self, index):
            data = super().get(index)
            return data.update({"x": data.x.to_sparse()})

    monkeypatch.setattr(torch_geometric.datasets, "Sparse", Sparse, raising=False)
    np.testing.assert_array_equal(read(pyg="Sparse").features.toarray(), np.eye(34))


def test_a_pyg_class_says_where_its_files_go_and_reads_them_there(read, public_data):
    entry = {"pyg": "Planetoid", "arguments": {"name": "Cora"}}
    with pytest.raises(Unavailable, match="Place the raw files") as caught:
        read(**entry)
    folder = str(caught.value).rpartition(" in ")[2].removesuffix(".")
    for file in (public_data / "planetoid").glob("ind.cora.*"):
        Path(folder, file.name).symlink_to(file)
    graph = read(**entry)
    assert (graph.edges, [len(part) for part in split_nodes(graph, "auto", 0)]) == (5278, [140, 500, 1000])
