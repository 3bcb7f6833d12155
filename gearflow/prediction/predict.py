"""Applying the stored weights of a spec's best setting, in the way that its task calls for."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from gearflow.errors import InputError
from gearflow.prediction import labels, links
from gearflow.prediction.job import Job, Request
from gearflow.prediction.stored import Chosen


def predict(request: Request, output: Path | None, tell: Callable[[str], None]) -> tuple[pd.DataFrame, str]:
    """The predictions of the chosen setting, averaged over its seeds, and in words what the table holds."""
    chosen = Chosen(request.spec, request.dataset, request.model, request.named)
    inputs = [
        request.spec,
        *chosen.source.dataset.files.values(),
        *request.newer_files.values(),
        *filter(None, [request.pairs]),
    ]
    if output and output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"--output: {output} is one of the input files. Choose another name.")
    job = Job.of(request, chosen, tell)
    if chosen.task == "links":
        return links.predict_links(job)
    if request.top or request.pairs:
        raise InputError(f"--top and --pairs are for `task: links`, and {request.spec} predicts labels.")
    table = labels.predict_labels(job)
    return table, labels.summary(table, job.graph)
