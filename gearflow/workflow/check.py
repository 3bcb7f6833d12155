"""Trying a study's foreign code before any training."""

from gearflow.spec.options import BACKBONES
from gearflow.spec.plugins import references
from gearflow.spec.problems import SpecError
from gearflow.spec.study import Study
from gearflow.workflow.cost import largest


def check_study(study: Study) -> None:
    """Take one step on a tiny graph with each plug-in or PyG layer. Built-in parts were checked by the spec's rules."""
    faults: dict[str, str] = {}
    tried = set()
    for run in study.runs:
        if not references(run.settings) and run.settings.get("backbone", "gcn") in BACKBONES:
            continue
        settings = largest(run)
        key = repr(settings)
        if run.model not in faults and key not in tried:
            from gearflow.training.trial import try_model

            tried.add(key)
            if reason := try_model(settings):
                faults[run.model] = f"{study.path}: model {run.model} cannot be trained: {reason}"
    if faults:
        raise SpecError(faults.values())
