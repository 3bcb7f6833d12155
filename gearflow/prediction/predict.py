"""Labelling every node with the stored weights of a spec's best setting."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gearflow.catalogue.datasets import Dataset
from gearflow.common import host
from gearflow.common.files import write_bytes
from gearflow.common.folders import DOWNLOADS
from gearflow.common.text import count
from gearflow.data.graph import Graph
from gearflow.data.prepare import prepare
from gearflow.errors import InputError
from gearflow.prediction.decision import LIKELIEST, against_shares
from gearflow.prediction.explanation import explain, find_nodes
from gearflow.prediction.member import Member
from gearflow.prediction.occlusion import DRAWS
from gearflow.prediction.spec_changes import require_same_question
from gearflow.prediction.stored import Chosen, StoredRun
from gearflow.prediction.table import prediction_table
from gearflow.prediction.threshold import Goal, threshold_rule
from gearflow.runs.identity import Source
from gearflow.runs.prepared import make_task
from gearflow.runs.store import Damaged, read_history, read_weights, run_file
from gearflow.tasks.calibration import Calibration
from gearflow.tasks.seams import Task


@dataclass(frozen=True)
class Request:
    spec: Path
    dataset: str | None = None
    model: str | None = None
    named: Mapping[str, str] = field(default_factory=dict)
    newer_files: Mapping[str, Path] = field(default_factory=dict)
    """Files that replace the dataset's own, by role."""
    refit: bool = False
    embeddings: bool = False
    goal: Goal | None = None
    explain: Sequence[str] = ()
    """The ids of the nodes to explain."""


def predict(request: Request, output: Path | None, tell: Callable[[str], None]) -> pd.DataFrame:
    """The predictions of the chosen setting, averaged over its seeds, as a table with a row per example."""
    chosen = Chosen(request.spec, request.dataset, request.model, request.named)
    inputs = [request.spec, *chosen.source.dataset.files.values(), *request.newer_files.values()]
    if output and output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"--output: {output} is one of the input files. Choose another name.")

    old, diameter = chosen.graph()
    graph, graph_id = _graph_to_predict(request, chosen, old, tell)
    explained = find_nodes(graph, request.explain)
    for reason in chosen.out_of_date():
        tell(f"Out of date: {reason}")
    tell(chosen.in_words())
    calibrations = chosen.calibrations()
    tell(_calibration_in_words(request, chosen, calibrations))
    # On a newer graph, and for a refit, every known label is a training label.
    split = graph is old and not request.refit
    rule = threshold_rule(request.goal, chosen, old, diameter, tell) if request.goal else None
    if rule and not split:
        tell("  These figures are those of the stored weights, on the graph that they were trained on.")

    from gearflow.training.infer import infer

    total, embeddings, members = np.zeros(()), None, list[Member]()
    balanced = np.zeros(graph.classes)  # the classes' sizes, as the seeds with balanced weights know them
    for run in chosen.runs():
        chosen.require_as_scored(run, old, diameter)
        task = make_task(graph, run.settings, run.seed, diameter, split=split)
        if not run.weights and not len(task.labelled_nodes().keys):
            raise InputError(f"{run.row.model} spreads known labels, and this graph has none. Choose another --model.")
        with chosen.applying(run):
            applied = replace(run, weights=_refitted(run, task, graph_id)) if request.refit else run
            predictions, embedded = infer(task, run.settings, applied.weights, seed=run.seed)
        member = Member(applied, task, calibrations.get(run.row.run_id), relearned=request.refit or not run.weights)
        total = total + member.calibrated(predictions)
        if member.calibration and member.calibration.balanced:
            balanced += member.in_graph_order(np.add(member.calibration.trained, member.calibration.validated))
        # Each seed learns a space of its own, so embeddings cannot be averaged.
        embeddings = embedded if embeddings is None else embeddings
        if explained and len(members) < DRAWS:
            members.append(member)

    probabilities = total / len(chosen.rows)
    rule = rule or (against_shares(balanced, graph.class_names) if balanced.any() else LIKELIEST)
    predicted = rule.decide(probabilities)
    tell(f"`predicted` is {rule.words}.")
    transformed = any(_has_other_features(each, graph, split) for each in members)
    for node in explained:
        lines = explain(members, graph, node, predicted[node], probabilities[node, predicted[node]], transformed)
        tell("\n".join(["", *lines]))
    return prediction_table(task, graph, probabilities, predicted, embeddings if request.embeddings else None)


def _graph_to_predict(request: Request, chosen: Chosen, old: Graph, tell: Callable[[str], None]) -> tuple[Graph, str]:
    """With its id."""
    if not request.newer_files and chosen.same_data:
        return old, chosen.trained_on.id
    if not chosen.same_data:
        require_same_question(chosen.source, old, chosen.build)
    dataset = _with_files(chosen.source, request.newer_files)
    graph = prepare(dataset, DOWNLOADS, like=old)
    tell(f"Applying weights that were trained on {old.nodes:,} nodes to a newer graph of {graph.nodes:,}.")
    for note in sorted(set(graph.notes) - set(old.notes)):
        tell(f"  {note}")
    return graph, chosen.identifier.graph_id(dataset)


def _calibration_in_words(request: Request, chosen: Chosen, calibrations: Mapping[str, Calibration]) -> str:
    if not calibrations:
        return f"The probabilities are not calibrated. {chosen.how_to_calibrate()}"
    nodes = min(sum(calibration.validated) for calibration in calibrations.values())
    words = f"Each seed's probabilities are calibrated on its own {count(nodes, 'validation node')}."
    return words + (" The refit has trained on those, and keeps the calibration from before." if request.refit else "")


def _has_other_features(member: Member, graph: Graph, split: bool) -> bool:
    """Whether the spec's `transforms` have changed the features, and not only the edges."""
    run, task = member.run, member.task
    if not run.settings.data.transforms:
        return False
    before = make_task(graph, run.settings.changed(transforms=[]), run.seed, task.diameter, split=split).features
    return task.features.shape != before.shape or bool(abs(task.features - before).max())


def _with_files(source: Source, files: Mapping[str, Path]) -> Dataset:
    dataset = source.dataset
    for role in files.keys() - dataset.files.keys():
        has = ", ".join(f"--{name}" for name in dataset.files) or "no files of its own"
        raise InputError(f"--{role}: dataset {dataset.name} has no such file to replace. It has {has}.")
    return replace(dataset, files={**dataset.files, **{role: path.absolute() for role, path in files.items()}})


def _refitted(run: StoredRun, task: Task, graph_id: str) -> dict[str, Any]:
    """Weights trained on all labels, for as many epochs as the run took to reach its best. Kept beside the run."""
    from safetensors.numpy import save

    from gearflow.training.loop import train

    row, settings, name = run.row, run.settings, f"refit-{graph_id}.safetensors"
    if not run.changed_code:
        with suppress(FileNotFoundError, Damaged):
            return read_weights(row.run_id, name)
    if not len(task.examples("train").keys):
        raise InputError("--refit: this version of the graph has no labels to train on.")
    scores = read_history(row.run_id)["curve"]["val_score"][: int(row.best_epoch)]
    threads = min(int(row.threads), host.cores())
    outcome = train(task, settings, run.seed, threads=threads, refit=True, earlier_scores=scores)
    if outcome.status != "ok":
        raise InputError(f"--refit: seed {row.seed} diverged on all labels. Leave --refit out, or lower `lr`.")
    if not run.changed_code:
        write_bytes(run_file(row.run_id, name), save(outcome.weights))
    return outcome.weights
