"""Seeded properties of expansion, on random specs."""

import itertools
import json
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gearflow.catalogue.options import OPTIONS
from gearflow.spec.design import KEYS
from gearflow.spec.load import load_spec, load_with_design
from gearflow.spec.parsing.problems import SpecError
from gearflow.spec.sections.report import REPORT_KEYS
from tests.small_graphs import NODE_MODELS

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)

VALUES = {
    "layers": [2, 8, 64],
    "width": [8, 16],
    "lr": [0.1, 0.01],
    "missing": [0, 0.5, 1],
    "fill": ["zero", "mean"],
    "backbone": ["gcn", "sage", "gat", "linear"],
    "heads": [1, 2],
    "drop_edge": [0, 0.5],
    "norm": ["none", "dgn", "pairnorm"],
    "norm_scale": [0.5, 1],
    "skip": ["none", "residual", "gear"],
    "skip_span": [1, 2],
    "decay": [5, "auto", None],
    "contrast_weight": [0, 1],
    "contrast_from": ["train", "all"],
    "teleport": [0.1, 0.2],
}


def some(values, most=2):
    return st.lists(st.sampled_from(list(values)), min_size=1, max_size=most, unique=True)


sweeps = some(VALUES, most=5).flatmap(lambda names: st.fixed_dictionaries({name: some(VALUES[name]) for name in names}))
lists = st.fixed_dictionaries(
    {"datasets": some(["cora", "pubmed", "digits"]), "models": some(NODE_MODELS, 3), "seeds": some(range(4))}
)


def with_files(read, spec, protocol):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "_protocol.yaml").write_text(json.dumps(protocol))
        Path(folder, "spec.yaml").write_text(json.dumps({"extends": "_protocol.yaml", **spec}))
        return read(Path(folder, "spec.yaml"))


def runs_of(spec, options):
    """The options go into a protocol, where one that no model has is no fault."""
    runs = with_files(load_spec, spec, options).runs
    return [(run.dataset, run.model, run.seed, json.dumps(run.options, sort_keys=True)) for run in runs]


@seeded
@given(lists, sweeps)
def test_a_sweep_is_the_union_of_its_single_values_with_no_run_twice(spec, options):
    singles = [dict(zip(options, values, strict=True)) for values in itertools.product(*options.values())]
    assert sorted(runs_of(spec, options)) == sorted({run for single in singles for run in runs_of(spec, single)})


@seeded
@given(lists, sweeps)
def test_the_count_behind_the_limit_is_exact_and_cells_tell_runs_apart(spec, options):
    study, design = with_files(load_with_design, spec, options)
    assert sum(block.size() for block in design.blocks) == len(study.runs)
    cells = {(run.dataset, run.model, run.seed, json.dumps(run.swept, sort_keys=True)) for run in study.runs}
    assert len(cells) == len(study.runs)


@seeded
@given(lists, sweeps)
def test_order_changes_nothing(spec, options):
    def backwards(mapping):
        return {key: mapping[key][::-1] for key in reversed(mapping)}

    assert set(runs_of(spec, options)) == set(runs_of(backwards(spec), backwards(options)))


@seeded
@given(lists, sweeps)
def test_tune_and_by_dataset_make_the_same_runs_as_a_list(spec, options):
    options.pop("missing", None)
    tuned = {name: {"by_dataset": {"default": {"tune": values}}} for name, values in options.items()}
    assert sorted(runs_of(spec, tuned)) == sorted(runs_of(spec, options))


@seeded
@given(lists, sweeps)
def test_exclude_takes_out_just_what_it_names(spec, options):
    options["layers"] = [2, 8]
    model = spec["models"][0]
    kept = [run for run in runs_of(spec, options) if (run[1], json.loads(run[3])["layers"]) != (model, 8)]
    assert runs_of(spec | {"exclude": [{"model": model, "layers": 8}]}, options) == kept


WORDS = st.sampled_from(
    [
        *("tune", "by_dataset", "value", "low", "high", "log", "default", "name", "use", "model", "dataset", "file"),
        *("cora", "gcn", "layers", "seeds", "split", "train", "column", "header", "a.py:B", "Conv", "", "<<", "\0"),
    ]
)
junk = st.recursive(
    WORDS | st.sampled_from([None, True, 0, 1, -1, 0.5, 10**30]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
junk_keys = st.sampled_from([*KEYS, *REPORT_KEYS, "seeds", "split"]) | st.sampled_from(list(OPTIONS))


@settings(seeded, max_examples=400)
@given(st.dictionaries(junk_keys, junk, max_size=3))
def test_any_spec_gives_runs_or_faults_with_their_lines(keys):
    try:
        assert runs_of({"datasets": ["cora"], "models": ["geargnn"]} | keys, {})
    except SpecError as error:
        assert all("spec.yaml:1: " in problem for problem in error.problems)
