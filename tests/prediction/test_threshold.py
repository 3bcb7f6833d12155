import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_curve, precision_score, recall_score, roc_auc_score

from gearflow.errors import InputError
from gearflow.prediction.threshold import Goal, Scored, choose_threshold
from gearflow.runs.store import HISTORY, WEIGHTS, read_history, read_record, run_file, write_record

VALVES = "datasets: [{name: valves, edges: ../data/edges.csv, nodes: ../data/nodes.csv, label: state}]\n"
BALANCED = VALVES + "models: [mlp]\nclass_weight: balanced\nselect_by: roc_auc\n"


def scored(probability, positive):
    return Scored(np.array(probability), np.array(positive, bool), np.ones(len(positive)))


@pytest.mark.parametrize(
    "goal", [Goal("precision", 0.6), Goal("precision", 0.9), Goal("recall", 0.8), Goal("recall", 1)]
)
def test_the_threshold_is_the_point_of_scikit_learns_curve(goal):
    random = np.random.default_rng(0)
    probability = random.random(400).round(2)  # with ties
    positive = random.random(400) < probability**2
    precision, recall, thresholds = precision_recall_curve(positive, probability)
    meets = recall >= goal.least if goal.measure == "recall" else recall == recall[precision >= goal.least].max()
    expected = probability >= thresholds[np.flatnonzero(meets)[-1]]
    assert list(probability >= choose_threshold(scored(probability, positive), goal)) == list(expected)


def test_a_lucky_first_node_is_no_precision():
    nodes = scored(np.linspace(0.9, 0.1, 12), [1, 0, 1, 0, 1, 1, 0, 0, 0, 1, 0, 0])
    with pytest.raises(InputError, match=r"cannot be reached.* 0\.66 \(4 of 6\), at a recall of 0\.80"):
        choose_threshold(nodes, Goal("precision", 0.9))
    with pytest.raises(InputError, match="have 2 of the positive class"):
        choose_threshold(scored([0.9, 0.8, 0.1], [1, 1, 0]), Goal("recall", 0.5))


@pytest.fixture
def valves(project):
    """A tenth are faulty, and those read higher. The last third have no label."""
    random = np.random.default_rng(0)
    faulty = random.random(1_500) < 0.1
    table = pd.DataFrame({"id": range(1_500), "reading": random.normal(2.0 * faulty), "other": random.random(1_500)})
    table["state"] = np.where(table.id < 1_000, np.where(faulty, "faulty", "sound"), "")
    table["part"] = np.array(["train", "train", "validation", "test"])[table.id % 4]
    table.to_csv("data/nodes.csv", index=False)
    pd.DataFrame({"source": table.id, "target": np.roll(table.id, 1)}).to_csv("data/edges.csv", index=False)
    return table.assign(faulty=faulty)


def predictions(cli, *flags):
    said = cli("predict", "study", "-o", "out.parquet", *flags)
    return pd.read_parquet("out.parquet"), said


def test_balanced_weights_give_real_rates_and_still_find_the_rare_class(project, cli, valves):
    project.spec(BALANCED + "split: {train: 0.6, validation: 0.2}")
    project.build()
    new = valves.state == ""
    for flags in ([], ["--refit"]):
        table, said = predictions(cli, *flags)
        assert table.p_faulty[new].mean() == pytest.approx(0.1, abs=0.03)
        assert roc_auc_score(valves.faulty[new], table.p_faulty[new]) > 0.88
        assert recall_score(valves.faulty[new], table.predicted[new] == "faulty") > 0.75
        share = float(re.search(r"faulty above ([\d.]+\d)", said)[1])
        assert table.p_faulty[table.predicted == "faulty"].min() == pytest.approx(share, abs=0.005)
        assert list(table.confidence) == list(table.p_faulty.where(table.predicted == "faulty", table.p_sound))
    assert "keeps the calibration from before" in said


def test_the_figures_are_those_of_the_file_and_test_labels_choose_nothing(project, cli, valves):
    project.spec(BALANCED)
    project.build()
    table, said = predictions(cli, "--precision", "0.7")
    for part in ("validation", "test"):
        nodes = (valves.part == part) & (valves.state != "")
        truth, flagged = valves.faulty[nodes], table.predicted[nodes] == "faulty"
        precision, recall = precision_score(truth, flagged), recall_score(truth, flagged)
        assert re.search(rf"On the {part} nodes.*: precision {precision:.2f} .* recall {recall:.2f} ", said)
        assert precision >= 0.7 or part == "test"

    tested = (valves.part == "test") & (valves.state != "")
    valves.loc[tested, "state"] = np.roll(valves.state[tested], 1)
    valves.drop(columns="faulty").to_csv("data/nodes.csv", index=False)
    project.build()
    again, _ = predictions(cli, "--precision", "0.7")
    assert again.drop(columns="label").equals(table.drop(columns="label"))


def test_one_run_from_an_earlier_release_leaves_all_uncalibrated(project, cli, valves):
    project.spec(BALANCED + "split: {train: 0.6, validation: 0.2}")
    project.build()
    assert "applied to the mean of all 2" in cli("predict", "study", "--recall", "0.8")
    run_id = project.results().runs.run_id[0]
    history = json.dumps({name: read_history(run_id)[name] for name in ("curve", "pairs")}).encode()
    write_record(run_id, read_record(run_id), {HISTORY: history, WEIGHTS: run_file(run_id, WEIGHTS).read_bytes()})
    table, said = predictions(cli)
    assert "not calibrated" in said and "--force --model mlp" in said
    assert table.p_faulty.mean() > 0.2 and list(table.predicted == "faulty") == list(table.p_faulty > 0.5)
    assert "needs calibrated probabilities" in cli("predict", "study", "--recall", "0.8", status=2)


def test_flags_that_cannot_be_met_write_nothing(project, cli):
    project.spec("models: [mlp]\nseeds: 1\nepochs: 1")
    project.build()
    for flags, words in {
        "--recall 0.8": "needs two classes, and there are 3",
        "--precision 90": "a share above 0 and up to 1",
        "--recall nan": "a share above 0 and up to 1",
        "--recall 0.8 --precision 0.9": "Give one of them",
        "--explain 7": "no node has the id `7`. The ids begin with `000`",
    }.items():
        assert words in cli("predict", "study", "-o", "out.csv", *flags.split(), status=2)
    assert "--output" in cli("predict", "study", status=2)
    assert not Path("out.csv").exists()
