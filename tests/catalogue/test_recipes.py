import json
from itertools import product

import pytest

from gearflow.catalogue.datasets import BUILTIN
from gearflow.catalogue.models import _rules, builtin_models
from gearflow.catalogue.options import OPTIONS, RECIPES
from gearflow.errors import InputError
from gearflow.spec.load import load_spec
from gearflow.spec.single_model import model_settings
from tests.small_graphs import NODE_MODELS


@pytest.mark.parametrize("model", builtin_models())
def test_every_recipe_resolves_on_every_dataset_and_keeps_the_model_what_it_is(model):
    defines, task = builtin_models()[model].defines, "nodes" if model in NODE_MODELS else "links"
    for recipe in RECIPES:
        for dataset in (*BUILTIN, "mine"):
            settings = model_settings(model, dataset=dataset, recipe=recipe, task=task)
            assert all(
                OPTIONS[name].kind.check(settings.options[name]) == settings.options[name]
                for name in settings.options.keys() & OPTIONS
            )
            assert all(settings.options[name] == value for name, value in defines.items() if name != "drop_edge")


def test_rules_name_real_models_and_datasets_and_options_that_those_models_have():
    for recipe in RECIPES:
        for rule in _rules(recipe):
            assert set(rule.datasets or ()) <= BUILTIN.keys()
            for model in rule.models or ():
                architecture = builtin_models()[model].architecture
                assert all(architecture in OPTIONS[name].architectures for name in rule.set), rule


@pytest.mark.parametrize(
    ("model", "dataset", "layers", "published"),
    [
        ("gcn", "cora", None, {"width": 16, "bias": False, "weight_decay_on": "first", "scaling": "row"}),
        ("gcn", "ogbn-arxiv", None, {"layers": 3, "width": 256, "norm": "batch", "weight_decay": 0}),
        ("gat", "citeseer", None, {"heads": 8, "width": 64, "dropout": 0.6, "activation": "elu"}),
        ("gcnii", "citeseer", None, {"layers": 32, "width": 256, "identity_strength": 0.6, "dropout": 0.7}),
        ("dropedge", "citeseer", None, {"drop_edge": 0.8}),
        ("dgn", "pubmed", 5, {"norm_scale": 0.001, "weight_decay": 1e-3}),
        ("dgn", "pubmed", 6, {"norm_scale": 0.01}),
        ("egnn", "cora", 16, {"energy_floor": 0.2}),
        ("egnn", "cora", None, {"layers": 64, "energy_floor": 0.15}),
        ("geargnn", "citeseer", None, {"decay": 10, "contrast_weight": 0.02, "optimizer": "rmsprop"}),
    ],
)
def test_the_authors_published_settings(model, dataset, layers, published):
    settings = model_settings(model, dataset=dataset, recipe="authors", **{"layers": layers} if layers else {})
    assert {name: settings.options[name] for name in published} == published


def test_the_papers_protocol_is_the_same_for_every_model():
    protocol = {
        "split": {"train": 0.03, "validation": 0.1},
        "width": 50,
        "dropout": 0.5,
        "optimizer": "rmsprop",
        "lr": 0.001,
        "weight_decay": 5e-4,
        "epochs": 1500,
    }
    for model in set(NODE_MODELS) - {"sgc", "label-propagation", "boosting"}:
        settings = model_settings(model, dataset="pubmed", recipe="geargnn-paper")
        assert {name: settings.options[name] for name in protocol} == protocol, model


# What any model could use, with the value that leaves it out.
ADDITIONS = {
    "self_training": 0,
    "pre_layers": 0,
    "post_layers": 0,
    "mlp_layers": 1,
    "class_weight": "none",
    "drop_edge": 0,
    "norm": "none",
    "skip": "none",
    "readout": "last",
    "contrast_weight": 0,
}


def is_part_of_the_method(option, model, dataset):
    if option == "contrast_weight" and model.startswith("geargnn"):
        return True
    if option == "norm" and dataset == "ogbn-arxiv" and model in ("gcn", "sage", "mlp"):
        return True  # OGB's reference models have a batch norm
    return option in builtin_models()[model].defines


@pytest.mark.parametrize("recipe", RECIPES)
def test_no_recipe_gives_a_model_an_addition(recipe):
    for model, dataset, layers in product(set(NODE_MODELS) - {"boosting"}, (*BUILTIN, "mine"), (2, 64)):
        options = model_settings(model, dataset=dataset, recipe=recipe, layers=layers).options
        added = [name for name, off in ADDITIONS.items() if options.get(name, off) != off]
        assert all(is_part_of_the_method(name, model, dataset) for name in added), (model, dataset, added)


@pytest.mark.parametrize("recipe", RECIPES)
def test_an_addition_that_the_spec_asks_for_reaches_every_trained_model(recipe, tmp_path):
    asked = {"self_training": 0.5, "pre_layers": 2, "post_layers": 1}
    spec = {"datasets": list(BUILTIN), "models": NODE_MODELS, "recipe": recipe, "seeds": 1} | asked
    (tmp_path / "spec.yaml").write_text(json.dumps(spec))
    runs = load_spec(tmp_path / "spec.yaml").runs
    assert len(runs) == len(BUILTIN) * len(NODE_MODELS)
    for run in runs:
        expected = {} if run.model in ("label-propagation", "boosting") else asked  # those have no gradient
        assert {name: run.options[name] for name in asked if name in run.options} == expected, (run.model, run.dataset)


def test_a_replaced_part_does_not_inherit_the_old_parts_recipe():
    assert model_settings("dgn", norm="pairnorm").depth.norm_scale == 1


def test_nonsense_is_refused_from_python_too():
    with pytest.raises(InputError, match=r"^`gcn` has no `heads`"):
        model_settings("gcn", heads=2)
