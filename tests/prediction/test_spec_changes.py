from pathlib import Path

import pandas as pd
import pytest

from tests.fixtures.links import csv_text, ring_edges


def test_weights_are_refused_where_the_entry_asks_for_something_else(project, cli):
    table = pd.read_csv("data/nodes.csv", dtype=str)
    table.assign(label=["u", "v"] * 45, A=range(90)).to_csv("data/nodes.csv", index=False)

    def state(keys):
        entry = f"{{name: shop, edges: ../data/edges.csv, nodes: ../data/nodes.csv, id: sku, {keys}}}"
        project.spec(f"datasets: [{entry}]\nmodels: [mlp]\nseeds: 1\nepochs: 1")

    state("label: kind, ignore: [label, A]")
    project.build()
    other_label = "its `label` is now `label`, but the weights were trained to predict `kind`"
    for keys, words in {
        "label: label, ignore: [kind]": other_label,
        "label: 6": other_label,
        "ignore: [A]": other_label,
        "ignore: [kind]": "`kind` is now listed under `ignore`",
        "label: kind, ignore: [B]": "`b` is now listed under `ignore`",
        "label: kind, categorical: [c]": "`c` is now listed under `categorical`",
        "label: kind, text: [c]": "`c` is now listed under `text`",
        "label: kind, unlabelled: [toy]": "`toy` is now listed under `unlabelled`",
    }.items():
        state(keys)
        assert words in cli("predict", "study", "-o", "out.csv", status=2), keys
    for keys in ("label: KIND, ignore: [label, A]", "label: 2", "label: kind"):
        state(keys)
        cli("predict", "study", "-o", "out.csv")


def test_a_collection_whose_entry_has_changed(project, cli):
    pytest.importorskip("rdkit")
    rows = "".join(f"M{size},{'C' * size}O,{size}.5,{size % 2}\n" for size in range(1, 31))
    Path("data/mols.csv").write_text(f"code,smiles,mass,odd\n{rows}")
    Path("new.csv").write_text("code,smiles\nA,CCN\nB,C((\n")

    def state(keys):
        entry = f"{{name: mols, graphs: ../data/mols.csv, {keys}}}"
        project.spec(f"task: graphs\ndatasets: [{entry}]\nmodels: [gin]\nseeds: 1\nepochs: 1")

    trained = "label: mass, label_scale: log"
    state(trained)
    project.build()
    state(f"{trained}, bad_smiles: drop, id: code")
    assert "on the log scale, turned back" in cli("predict", "study", "--graphs", "new.csv", "-o", "out.csv")
    assert pd.read_csv("out.csv").id.tolist() == ["A"]
    for keys, words in {
        "label: odd, label_scale: log": "its `label` is now `odd`",
        "label: mass, label_type: number": "its `label_scale` has changed",
        f"{trained}, ignore: [bond type]": "`bond type` is now listed under `ignore`",
    }.items():
        state(keys)
        assert words in cli("predict", "study", "-o", "out.csv", status=2), keys


def test_an_edge_list_may_rename_its_ends_and_not_take_others(project, cli):
    rows = [(f"u{u}", f"i{v}", f"s{(u + v) % 15}") for u, v in ring_edges()]

    def state(header, target):
        Path("data/orders.csv").write_text(csv_text(header, rows))
        entry = f"{{name: orders, edges: ../data/orders.csv, source: user, target: {target}}}"
        project.spec(f"datasets: [{entry}]\nmodels: [gae]\nseeds: 1\nepochs: 1\nwidth: 8")

    state("user,item,shop", "item")
    project.build()
    state("user,item,shop", "shop")
    assert "its edges now join `user` and `shop`" in cli("predict", "study", "-o", "out.csv", status=2)
    for header, target in (("user,item,shop", "2"), ("user,article,shop", "article")):
        state(header, target)
        cli("predict", "study", "-o", "out.csv")
