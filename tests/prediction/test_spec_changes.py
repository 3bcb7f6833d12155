import pandas as pd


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
