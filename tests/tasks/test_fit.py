"""What training may not see changes nothing that it learns."""

import numpy as np
import pandas as pd
import pytest

from gearflow.catalogue.options import Data
from gearflow.catalogue.settings import Settings
from gearflow.data import storage
from gearflow.data.matrices import dense
from gearflow.errors import InputError
from gearflow.tasks.fit import Fit
from gearflow.tasks.nodes import NodeTask
from gearflow.training.loop import train

NODES = 120
WORDS = np.array(["oak", "elm", "ash", "yew", "fir", "pine", "lime", "birch", "beech", "alder", "larch", "cedar"])


def orders(seed=0):
    """Every kind of column. The first 60 nodes train, and the next 30 validate."""
    random = np.random.default_rng(seed)
    label = random.choice(["late", "lost", "fine"], NODES)
    return pd.DataFrame(
        {
            "part": np.repeat(["train", "val", "test"], [60, 30, 30]),
            "grams": np.where(random.random(NODES) < 0.2, np.nan, random.normal(50 + 9 * (label == "lost"), 9)),
            "depot": random.choice([f"d{seed}", "north", "south", ""], NODES),
            "note": [" ".join(random.choice(WORDS[seed:], 6)) + f" w{seed}" for _ in range(NODES)],
            "tags": [str(random.choice(5 + 9 * seed, random.integers(1, 4), False).tolist()) for _ in range(NODES)],
            "label": label,
        }
    )


def trained(graph, seed=0, **options):
    settings = Settings.of({"architecture": "stack", "width": 8, "epochs": 4, "fill": "mean"} | options)
    task = NodeTask.split(graph, settings, seed, 5)
    return task, train(task, settings, seed)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (None, {"norm": "batch", "self_training": 1.0, "missing": 0.2, "fill": "propagation"}),
        (None, {"skip": "gear", "layers": 4, "contrast_weight": 1.0, "contrast_from": "all", "scaling": "standard"}),
        (["part", "label"], {}),
    ],
)
def test_an_inductive_run_learns_nothing_from_later_nodes_or_their_edges(read_frame, columns, options):
    def curves(changed_from, **more):
        frame = pd.concat([orders()[:changed_from], orders(1)[changed_from:]])
        edges = [(node, (node * 5 + 2) % NODES) for node in range(NODES)]
        edges += [(node, node - changed_from) for node in range(changed_from, NODES)]
        outcome = trained(read_frame(frame[columns or frame.columns], edges), **options, **more)[1]
        return outcome.curve["train_loss"], outcome.metrics["val_loss"]

    same, other_test, other_validation = (curves(start, inductive=True) for start in (NODES, 90, 60))
    assert other_test == same
    assert other_validation[0] == same[0] and other_validation[1] != same[1]
    assert curves(90)[0] != curves(NODES)[0]


def test_inductive_training_equals_training_on_a_graph_of_the_training_nodes(read_frame, tmp_path):
    frame, edges = orders(), [(node, (node * 5 + 2) % NODES) for node in range(NODES)]
    task, _ = trained(read_frame(frame, edges), inductive=True)
    alone = read_frame(frame[:60].drop(columns="part"), [pair for pair in edges if max(pair) < 60])
    expected, _ = trained(alone)
    storage.save(task, tmp_path / "task.npz")
    view = storage.load(NodeTask, tmp_path / "task.npz").views["train"]
    assert np.array_equal(dense(view["adjacency"]), dense(expected.adjacency))
    np.testing.assert_allclose(dense(view["features"]), dense(expected.features), atol=1e-6)
    known = frame.grams[:60]
    np.testing.assert_allclose(
        dense(task.features)[:, 0], ((frame.grams - known.mean()) / known.std(ddof=0)).fillna(0), atol=1e-5
    )


def test_the_weights_of_hidden_edges_do_not_scale_the_others(read):
    nodes = "id,part,label\na,train,p\nb,train,q\nc,train,p\nd,val,q\ne,test,p\n"
    task, _ = trained(read(edges="from,to,weight\na,b,1\nb,c,3\nc,d,50\nd,e,900\n", nodes=nodes), inductive=True)
    np.testing.assert_allclose(task.views["train"]["adjacency"].data, [0.5, 0.5, 1.5, 1.5], rtol=1e-6)


def test_a_copy_of_the_label_is_told_from_training_labels_alone(read_frame):
    frame = orders()[["part", "grams", "label"]]
    copy = frame.label.map({"late": "A", "lost": "B", "fine": "C"})
    copy[[3, 40]] = "D"
    copy[7] = copy[copy != copy[7]].iloc[0]
    without = trained(read_frame(frame))[1]
    task, outcome = trained(read_frame(frame.assign(code=copy)))
    assert task.left_out == "code" and outcome.metrics == without.metrics
    assert trained(read_frame(frame.assign(code=copy, label=[*frame.label[:60], *["fine"] * 60])))[0].left_out == "code"
    only_later = [*np.resize(["A", "B", "C"], 60), *copy[60:]]
    assert trained(read_frame(frame.assign(code=only_later)))[0].left_out == ""
    assert trained(read_frame(frame.assign(code=copy), keep=["code"]))[0].features.shape[1] == 6


@pytest.mark.parametrize("split", ["random", {"folds": 3}, {"per_class": 5, "validation": 20}])
@pytest.mark.parametrize(
    "options", [{"label_noise": 0.2, "contrast_weight": 1.0}, {"architecture": "label-propagation"}]
)
def test_renaming_classes_changes_no_score(read_frame, split, options):
    frame = orders()[["grams", "label"]]
    names = {"fine": "z", "late": "x", "lost": "y"}
    graphs = read_frame(frame), read_frame(frame.replace({"label": names}))
    (task, first), (_, second) = (trained(graph, seed=1, split=split, **options) for graph in graphs)
    assert (first.metrics, first.curve, first.best_epoch) == (second.metrics, second.curve, second.best_epoch)
    by_name = [
        {(graph.class_names[true], graph.class_names[guess]): count for true, guess, count in outcome.confusion}
        for graph, outcome in zip(graphs, (first, second), strict=True)
    ]
    assert {(names[true], names[guess]): count for (true, guess), count in by_name[0].items()} == by_name[1]
    for name, count in frame.label[task.test].value_counts().items():
        assert sum(found for (true, _), found in by_name[0].items() if true == name) == count


@pytest.mark.parametrize(("hints", "positive"), [({}, "broken"), ({"positive": "whole"}, "whole")])
def test_the_rarer_of_two_classes_is_the_positive_one_and_users_see_their_own_order(read_frame, hints, positive):
    graph = read_frame({"label": np.where(np.arange(NODES) % 5, "whole", "broken")}, **hints)
    task, _ = trained(graph)
    assert {graph.class_names[number] for number in graph.labels[task.labels == 1]} == {positive}
    certain = np.eye(2)[task.labels]
    predictions, truth = task.target.for_users(certain, task.labels)
    assert np.array_equal(truth, graph.labels) and np.array_equal(predictions.argmax(axis=1), graph.labels)
    columns = task.target.columns(predictions, truth, graph)
    assert (columns["predicted"][0], columns["label"][0], columns["p_broken"][0]) == ("broken", "broken", 1)
    with pytest.raises(InputError, match="`positive` is 'cracked', and the classes are 'broken', 'whole'"):
        read_frame({"label": np.where(np.arange(NODES) % 5, "whole", "broken")}, positive="cracked")


def test_later_nodes_look_no_later_than_the_last_training_node(read_frame):
    days = pd.date_range("2024-01-01", periods=NODES + 50)
    frame = {"placed": days[:NODES], "label": orders().label}
    graph = read_frame(frame)
    newer = read_frame(frame | {"placed": days[50:]}, like=graph)
    placed = Fit(graph, Data(), 0).applied(newer)[1].ravel()
    assert (np.diff(placed[:22]) > 0).all() and np.ptp(placed[21:]) == 0  # the 72nd day is the last of training
    months = read_frame(frame | {"placed": [f"2024-{node // 10 + 1:02}" for node in range(NODES)], "x": orders().grams})
    assert trained(months)[0].features.shape[1] == 2


def test_a_newer_graph_needs_only_the_columns_that_were_used(read_frame):
    frame = orders()[["grams", "depot", "label"]]
    old = read_frame(frame.assign(code=frame.label.str.upper()))
    fit = Fit(old, Data(), 0)
    assert np.array_equal(dense(fit.applied(read_frame(frame, like=old))[1]), dense(fit.applied(old)[1]))
    with pytest.raises(InputError, match="has no column 'depot', which the model was trained on"):
        fit.applied(read_frame(frame.drop(columns="depot"), like=old))


def test_a_newer_column_that_is_emptier_or_in_another_unit_is_named(read_frame):
    old, new = read_frame(orders()[["grams", "depot", "label"]]), orders(1)[["grams", "depot"]]
    assert "check" not in str(read_frame(new, like=old).notes)
    notes = str(read_frame(new.assign(grams=new.grams / 1000, depot=""), like=old).notes)
    assert "check 'grams' and its unit: 100% of its values" in notes and "'depot': it is empty for 100%" in notes
