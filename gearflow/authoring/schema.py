"""The JSON Schema that gives editors completion, made from the declarations of the options."""

import json
from pathlib import Path
from typing import Any

from gearflow.authoring.purposes import purpose
from gearflow.catalogue.datasets import BUILTIN
from gearflow.catalogue.declaration import Option
from gearflow.catalogue.kinds import PLUG_IN, Kind, Number, record
from gearflow.catalogue.models import builtin_models
from gearflow.catalogue.options import OPTIONS
from gearflow.plugins.references import DEPENDS
from gearflow.spec.design import KEYS
from gearflow.spec.parsing.inherit import SMALL_SCALES
from gearflow.spec.sections.datasets import FILES, HINTS
from gearflow.spec.sections.report import report_schema
from gearflow.spec.sections.seeds import COUNT, SEEDS

SCHEMA_FILE = Path(__file__).with_name("schema.json")

Schema = dict[str, Any]
TEXT = {"type": ["string", "number"]}


def schema_text() -> str:
    """One definition a line, so that a changed option is a small difference."""
    lines = [f"  {json.dumps(name)}: {json.dumps(body, ensure_ascii=False)}" for name, body in _definitions().items()]
    head = '{"$schema": "http://json-schema.org/draft-07/schema#", "allOf": [{"$ref": "#/definitions/spec"}],'
    return head + '\n "definitions": {\n' + ",\n".join(lines) + "\n}}\n"


def _definitions() -> dict[str, Schema]:
    options = {name: _ref(f"option.{name}") for name in ("seeds", *OPTIONS)}
    about = [f"{each.about}. Tasks: {purpose(each)}." for each in builtin_models().values()]
    model = {
        "anyOf": [{"enum": list(builtin_models()), "enumDescriptions": about}, {"type": "string", "pattern": PLUG_IN}]
    }
    files = {role: {"description": help, **TEXT} for role, help in FILES.items()}
    hints = {key: {"description": hint.help, **hint.schema} for key, hint in HINTS.items()}
    entry = {"name": TEXT, "use": _ref("model"), DEPENDS: _one_or_more({"type": "string"})}
    rule = {"model": _one_or_more(TEXT), "dataset": _one_or_more(TEXT)}
    structure = {
        "title": TEXT,
        "datasets": _one_or_more(_any({"enum": list(BUILTIN)}, record({"name": TEXT, **files, **hints}, ["name"]))),
        "models": _one_or_more(_any(_ref("model"), _closed_unless_plugged(entry | options))),
        "exclude": _one_or_more({"type": "object", "properties": rule | options}),
        "extends": {"type": "string"},
        **dict.fromkeys(SMALL_SCALES, _any(_ref("spec"))),
    }
    described = {key: {"description": KEYS[key], **body} for key, body in structure.items()}
    seeds = _any(COUNT.schema(), _list_of(SEEDS.kind.schema()))
    return {
        "spec": _closed_unless_plugged(described | report_schema() | options),
        "model": model,
        "plugged": _any(
            {"type": "string", "pattern": r"\w:\w|Conv$"},
            {"type": "array", "contains": _ref("plugged")},
            {"type": "object", "not": {"additionalProperties": {"not": _ref("plugged")}}},
        ),
        "option.seeds": {"description": SEEDS.help, **_any(seeds, _by_dataset(seeds))},
        **_options(),
    }


def _options() -> dict[str, Schema]:
    """Options of one kind share their definitions, which bear the name of the first."""
    first: dict[tuple[Kind, str], str] = {}
    definitions: dict[str, Schema] = {}
    for option in OPTIONS.values():
        name = first.setdefault((option.kind, option.varies), option.name)
        case = _ref(f"case.{name}")
        definitions[f"value.{name}"] = option.kind.schema()
        definitions[f"case.{name}"] = _forms(option, _ref(f"value.{name}"))
        definitions[f"forms.{name}"] = _any(case, _by_dataset(case))
        definitions[f"option.{option.name}"] = {"description": option.help, "allOf": [_ref(f"forms.{name}")]}
    return definitions


def _forms(option: Option, value: Schema) -> Schema:
    forms = [value, record({"value": value}, ["value"])]
    if option.varies != "never":
        forms.append(_list_of(value))
    if option.varies == "tune":
        span = record({"low": value, "high": value, "log": {"type": "boolean"}}, ["low", "high"])
        spans = [span] if isinstance(option.kind, Number) else []
        candidates = _any(value, _list_of(value), *spans)
        forms.append(record({"tune": candidates}, ["tune"]))
    return _any(*forms)


def _closed_unless_plugged(properties: Schema) -> Schema:
    """Other keys are faults, unless a plug-in is named somewhere inside, whose options no schema can know."""
    closed = {"propertyNames": {"enum": list(properties)}}
    return {"type": "object", "properties": properties, "if": _ref("plugged"), "else": closed}


def _by_dataset(case: Schema) -> Schema:
    return record({"by_dataset": {"type": "object", "additionalProperties": case}}, ["by_dataset"])


def _one_or_more(item: Schema) -> Schema:
    return _any({"type": "array", "items": item}, item)


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item, "minItems": 1}


def _any(*forms: Schema) -> Schema:
    return {"anyOf": list(forms)}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}
