from dataclasses import fields

import numpy as np
import pytest
from scipy.sparse import csr_array

from gearflow.graphs.storage import CorruptFile, load_graph, load_task, save_graph, save_task
from gearflow.graphs.tasks import make_task

NODES = 'id,age,city,part,label\n007,3,Köln,train,é\n7,,Bonn,val,é\n"a""b",5,Köln,test,b\nd,6,Bonn,train,b\n'


@pytest.fixture
def graph(read):
    return read(edges="source,target\n007,7\n7,d\n", nodes=NODES)


def plain(value):
    if isinstance(value, csr_array | np.ndarray):
        return (
            type(value),
            value.dtype,
            value.shape,
            (value.toarray() if isinstance(value, csr_array) else value).tobytes(),
        )
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    return list(value) if isinstance(value, tuple) else value


def contents(value):
    return {field.name: plain(getattr(value, field.name)) for field in fields(value)}


def test_graphs_and_tasks_come_back_the_same(graph, tmp_path):
    task = make_task(graph, {"missing": 0.9}, 0, diameter=2)
    save_graph(graph, tmp_path / "graph.npz")
    save_task(task, tmp_path / "task.npz")
    assert contents(load_graph(tmp_path / "graph.npz")) == contents(graph)
    assert contents(load_task(tmp_path / "task.npz")) == contents(task)


def test_a_file_cut_anywhere_is_corrupt(graph, tmp_path):
    save_graph(graph, path := tmp_path / "graph.npz")
    whole = path.read_bytes()
    for size in range(0, len(whole), 37):
        path.write_bytes(whole[:size])
        with pytest.raises(CorruptFile, match=r"graph\.npz"):
            load_graph(path)


def test_a_flipped_bit_never_gives_another_graph(graph, tmp_path):
    save_graph(graph, path := tmp_path / "graph.npz")
    whole, caught = path.read_bytes(), 0
    for position in range(0, len(whole), 11):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        try:
            assert contents(load_graph(path)) == contents(graph)
        except CorruptFile:
            caught += 1
    assert caught > len(whole) / 22
