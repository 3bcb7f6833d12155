import pytest

BASE = "datasets: [cora]\nmodels: [gcn, geargnn]\n"


def test_every_fault_is_reported_at_once_in_the_order_of_the_file(faults):
    assert faults("""
        datasets: [Cora, digits]
        models:
          - gcnn
          - use: gcn
            decay: 3
          - {use: gat, width: 50, recipe: authors}
        layers:
          - 2
          - 0
        dropuot: 0.1
    """) == [
        "spec.yaml:1: there is no built-in dataset `Cora`. Did you mean `cora`?",
        "spec.yaml:3: there is no model `gcnn`. Did you mean `gcn`?",
        "spec.yaml:5: `gcn` has no `decay`: it applies only where `skip` is gear. Set that too, or remove it.",
        "spec.yaml:6: `heads: 8` (recipe authors) with `width: 50` cannot work for `gat`: `heads` must divide `width`. "
        "Change `heads`, or make `width` 56.",
        "spec.yaml:9: `layers` must be a whole number from 1 to 10,000, not `0`.",
        "spec.yaml:10: there is no option `dropuot`. Did you mean `dropout`?",
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("learning_rate: 1", "Did you mean `lr`?"),
        ("architecture: sgc", "no option `architecture`"),
        ("optimizer: Adam", "Did you mean `adam`?"),
        ("backbone: GAT", "Did you mean `gat`?"),
        ("backbone: GATv2", "Did you mean `GATv2Conv`?"),
        ("norm: null", "Write `none`."),
        ("device: gpu", "Did you mean `cuda`?"),
        ("lr: 0,01", "decimals with a point"),
        ("lr: '0.01'", "without quotes"),
        ("lr: .nan", "above 0"),
        ("lr: 1e999", "above 0"),
        ("lr: true", "above 0"),
        ("layers: 2, 16", "`[a, b]`"),
        ("layers: 2.5", "whole number"),
        ("layers: []", "empty list"),
        ("layers: [[2, 4]]", "list inside a list"),
        ("missing: 50", "0.5 is 50%"),
        ("dropout: 1", "[0, 1)"),
        ("bias: no", "true or false"),
        ("decay:", "has no value"),
        ("seeds: 0", "as a count"),
        ("seeds: [-1]", "from 0 to"),
        ("seeds: {tune: [1, 2]}", "cannot be tuned"),
        ("missing: {tune: [0, 0.5]}", "cannot be tuned"),
        ("select_by: {tune: [loss, accuracy]}", "cannot be tuned"),
        ("recipe: {tune: [best, authors]}", "cannot be tuned"),
        ("device: [cpu, cuda]", "takes one value"),
        ("lr: {tuned: [1]}", "Did you mean `tune`?"),
        ("lr: {low: 1, high: 2}", "outside `tune`"),
        ("lr: [1, {tune: [2, 3]}]", "nests its forms wrongly"),
        ("lr: {tune: {low: 2, high: 1}}", "`low` below `high`"),
        ("lr: {tune: {low: 1}}", "both `low` and `high`"),
        ("dropout: {tune: {low: 0, high: 0.5, log: true}}", "above 0 on a `log` scale"),
        ("norm: {tune: {low: 1, high: 2}}", "not a number"),
        ("lr: {by_dataset: {coar: 1}}", "Did you mean `cora`?"),
        ("lr: {by_dataset: {cora: 1}, default: 2}", "Move it inside"),
        ("lr: {by_dataset: 1}", "a value for each dataset"),
        ("split: {train: 0.6, val: 0.2}", "Did you mean `validation`?"),
        ("split: {train: 0.6, validation: 0.2, test: 0.2}", "left over"),
        ("split: {train: 0.9, validation: 0.2}", "add up to 1.1"),
        ("split: {train: 0.8, validation: 0.2}", "none to test"),
        ("split: {train: 20, validation: 0.2}", "`train` that must be a number in (0, 1)"),
        ("split: {train: 0.5}", "No form has just"),
        ("split: {column: part}", "no columns"),
        ("split: {per_class: 400, validation: 500}", "only 2,708 nodes"),
        ("split: {train: 0.00001, validation: 0.1}", "none to train"),
        ("select_by: roc_auc", "the graph has 7"),
        ("teleport: 0.1", "an option of appnp or label-propagation"),
        ("heads: 2", "only where `backbone` is gat"),
        ("trials: 5", "budget of a search"),
        ("recipe: [best, geargnn-paper]", "State one `split`"),
        ("exclude: [{model: gat}]", "no model `gat` to exclude"),
        ("exclude: [{modle: gcn}]", "Did you mean `model`?"),
        ("exclude: [{layers: deep}]", "whole number"),
        ("exclude: [{}]", "exclude everything"),
        ("exclude: [{dataset: cora}]", "leaves nothing"),
        ("extends: absent.yaml", "no file absent.yaml"),
        ("extends: [a.yaml, b.yaml]", "one file"),
        ("quick: {extends: a.yaml}", "cannot go inside `quick`"),
        ("title: [a]", "must be text"),
        ("tables: {main: {rows: lyers}}", "layers"),
    ],
)
def test_a_bad_line_gives_one_message_with_its_fix(faults, line, words):
    [fault] = faults(BASE + line)
    assert fault.startswith("spec.yaml:3: ")
    assert words in fault


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{use: sgc, width: 8}", "`sgc` has no `width`"),
        ("{use: label-propagation, lr: 0.1}", "has no `lr`"),
        ("{use: mlp, drop_edge: 0.5}", "`backbone` is not linear"),
        ("{use: gat, aggregation: max}", "`backbone` is gcn, sage, set-pooling or two-way"),
        ("{use: geargnn-t, contrast_from: all}", "`contrast_weight` is above 0"),
        ("{use: revgcn, groups: 1}", "needs at least 2"),
        ("{use: revgcn, width: 9}", "`groups` must divide `width`"),
        ("{use: gat, heads: 8, width: {tune: {low: 8, high: 64}}}", "`heads` must divide `width`"),
        ("{use: geargnn, skip_span: 1, skip_every: 2}", "must span two"),
        ("{use: egnn, initial_weight: 0.9, energy_floor: 0.2}", "would be negative"),
        ("{use: gcn, skip: {tune: [none, gear]}, decay: [1, 2]}", "Tune `decay` too"),
        ("{use: gcn, skip: geer, decay: 2}", "Did you mean `gear`?"),
        ("{use: gat, width: wide, heads: 7}", "whole number"),
        ("{gcn: {lr: 0.1}}", "write `- use: gcn`"),
        ("{lr: 0.1}", "needs `use`"),
        ("gcn, gcn", "two models are called `gcn`"),
        ("net.py", "`file.py:Class`"),
    ],
)
def test_a_senseless_entry_gives_one_message_with_its_reason(faults, entry, words):
    [fault] = faults(f"datasets: [cora, citeseer]\nmodels: [{entry}]")
    assert fault.startswith("spec.yaml:2: ")
    assert words in fault


def test_a_top_level_option_that_only_defines_models(faults):
    [fault] = faults("datasets: [cora]\nmodels: [pairnorm]\nnorm: [pairnorm, pairnorm-si]")
    assert "it defines pairnorm. Set it in the model's entry" in fault


def test_an_empty_spec_asks_for_both_lists(faults):
    assert [fault.split(",")[0] for fault in faults("# nothing yet")] == [
        "spec.yaml:1: a spec needs `datasets`",
        "spec.yaml:1: a spec needs `models`",
    ]


def test_a_fault_in_a_protocol_names_that_file(write, faults):
    write("\n# note\nlr: -1", "_base.yaml")
    [fault] = faults(BASE + "extends: _base.yaml")
    assert fault.startswith("_base.yaml:2: `lr`")


def test_a_message_cannot_steer_the_terminal(faults):
    found = faults(BASE + '"\\e[2J": 1\noptimizer: "\\e[2J"\nsplit: {"\\e[2J": 1}\nextends: "\\e[2J"')
    found += faults(BASE + '"\\e[2J": 1\noptimizer: "\\e[2J"\nsplit: {"\\e[2J": 1}\nnorm: "\\e[2J.py:A"')
    assert len(found) == 4
    assert all(fault.isprintable() for fault in found)
