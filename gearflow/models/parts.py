"""Where each architecture and part lives.

Parts are imported by name, so that a run's id covers the source of those that it uses and of no others.
"""

import importlib
from collections.abc import Mapping
from typing import Any

_OWN = "external:External"
_CLASSES = {
    "architecture": {
        "stack": "stack:Stack",
        "gcnii": "gcnii:GCNII",
        "egnn": "egnn:EGNN",
        "revgcn": "revgcn:RevGCN",
        "appnp": "appnp:APPNP",
        "sgc": "sgc:SGC",
        "label-propagation": "label_propagation:LabelPropagation",
        "plugin": "plugin:PlugIn",
    },
    "backbone": {
        "gcn": "backbones.gcn:GCN",
        "gat": "backbones.gat:GAT",
        "sage": "backbones.sage:SAGE",
        "linear": "backbones.linear:Linear",
        "set-pooling": "backbones.set_pooling:SetPooling",
        "janossy": "backbones.janossy:Janossy",
    },
    "norm": {
        "batch": "norms.batch:BatchNorm",
        "layer": "norms.layer:LayerNorm",
        "pairnorm": "norms.pairnorm:PairNorm",
        "pairnorm-si": "norms.pairnorm:ScaleIndividually",
        "pairnorm-scs": "norms.pairnorm:ScaleAndCentre",
        "dgn": "norms.dgn:GroupNorm",
        "contranorm": "norms.contranorm:ContraNorm",
    },
    "skip": {
        "residual": "skips.residual:Residual",
        "initial": "skips.initial:Initial",
        "concat": "skips.concat:Concat",
        "gate": "skips.gate:Gate",
        "gear": "skips.gear:Gear",
    },
    "readout": {"cat": "readouts:Concatenate", "max": "readouts:Maximum", "lstm": "readouts:Recurrent"},
}
_SWITCHED = {
    "drop_edge": "sampling:DropEdges",
    "neighbours": "sampling:SampleNeighbours",
    "contrast_weight": "contrast:Contrast",
    "self_training": "self_training:SelfTraining",
}


def _place(option: str, settings: Mapping[str, Any]) -> str | None:
    value = settings.get(option)
    if not value or value in ("none", "last"):
        return None
    return "gearflow.models." + (_SWITCHED.get(option) or _CLASSES[option].get(value, f"{option}s.{_OWN}"))


def part(option: str, settings: Mapping[str, Any]) -> Any:
    """The class that `option` selects, or None where it is switched off."""
    if place := _place(option, settings):
        module, name = place.split(":")
        return getattr(importlib.import_module(module), name)
    return None


def modules_used(settings: Mapping[str, Any]) -> list[str]:
    places = (_place(option, settings) for option in (*_CLASSES, *_SWITCHED))
    return sorted({place.partition(":")[0] for place in places if place})
