"""Users' files of any size, made up. Each writer fills the working folder, and returns the dataset's entry."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd


def tables(nodes: int, categories: int = 100, classes: int = 10) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Ten random edges a node, eight columns of numbers, and one of text that is empty in every second row."""
    random, ids = np.random.default_rng(0), np.arange(nodes)
    text = np.where(ids % 2, "", np.char.add("v", random.integers(categories, size=nodes).astype(str)))
    table = pd.DataFrame(random.normal(size=(nodes, 8)).round(3)).add_prefix("x")
    table = table.assign(id=ids, text=text, label=np.char.add("c", random.permutation(ids % classes).astype(str)))
    return table, pd.DataFrame(random.integers(nodes, size=(10 * nodes, 2)), columns=["source", "target"])


def classes(nodes: int, ending: str = "csv", **sizes: int) -> dict:
    for name, table in zip(("nodes", "edges"), tables(nodes, **sizes), strict=True):
        if ending == "jsonl":
            table.to_json(f"{name}.jsonl", orient="records", lines=True)
        else:
            write = {"csv": table.to_csv, "parquet": table.to_parquet, "xlsx": table.to_excel}[ending]
            write(f"{name}.{ending}", index=False)
    return {"edges": f"edges.{ending}", "nodes": f"nodes.{ending}", "label": "label"}


def one_file(nodes: int, ending: str) -> dict:
    table, edges = tables(nodes)
    name = f"graph.{ending}"
    if ending == "npz":
        np.savez(name, edge_index=edges.to_numpy().T, x=table.filter(regex="^x"), y=table.label.factorize()[0])
        return {"file": name}
    graph = nx.Graph()
    graph.add_nodes_from(table.rename(columns={"label": "kind"}).set_index("id").to_dict("index").items())
    graph.add_edges_from(edges.to_numpy().tolist())
    if ending == "json":
        Path(name).write_text(json.dumps(nx.node_link_data(graph)))
    else:
        getattr(nx, f"write_{ending}")(graph, name)
    return {"file": name, "label": "kind"}


def numbers(nodes: int) -> dict:
    return _relabelled(nodes, np.random.default_rng(1).normal(size=nodes).round(3))


def several_labels(nodes: int) -> dict:
    sets = ["folk", "jazz", "rock", "folk;jazz", "rock;folk", "jazz;rock;soul", "soul"]
    return _relabelled(nodes, np.random.default_rng(1).choice(sets, nodes))


def _relabelled(nodes: int, labels: np.ndarray) -> dict:
    dataset = classes(nodes)
    pd.read_csv("nodes.csv").assign(label=labels).to_csv("nodes.csv", index=False)
    return dataset


def links(nodes: int) -> dict:
    return {"edges": classes(nodes)["edges"]}


def collection(graphs: int) -> dict:
    """Of 30 nodes and 33 edges each."""
    random, owners = np.random.default_rng(0), np.arange(graphs)
    labels = {"graph_id": owners, "label": random.choice(["a", "b"], graphs)}
    nodes = {"graph_id": owners.repeat(30), "id": np.tile(np.arange(30), graphs)}
    pd.DataFrame(labels).to_csv("graphs.csv", index=False)
    pd.DataFrame(nodes).assign(kind=random.choice(list("pqrst"), 30 * graphs)).to_csv("nodes.csv", index=False)
    edges = pd.DataFrame(random.integers(30, size=(33 * graphs, 2)), columns=["source", "target"])
    edges.assign(graph_id=owners.repeat(33)).to_csv("edges.csv", index=False)
    return {role: f"{role}.csv" for role in ("graphs", "nodes", "edges")}


def molecules(count: int) -> dict:
    """Chains of eight pieces, of about 24 atoms."""
    random, pieces = np.random.default_rng(0), ["C", "N", "CO", "C(=O)", "c1ccccc1", "C1CCNCC1", "C(Cl)"]
    smiles = list(map("".join, random.choice(pieces, (count, 8))))
    pd.DataFrame({"smiles": smiles, "label": random.normal(size=count).round(3)}).to_csv("graphs.csv", index=False)
    return {"graphs": "graphs.csv"}
