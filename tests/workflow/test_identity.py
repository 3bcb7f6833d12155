import os
import shutil
from pathlib import Path

import pytest

from gearflow.spec.recipes import model_settings
from gearflow.workflow import closure, digests
from gearflow.workflow.closure import plugin_closure
from gearflow.workflow.digests import Digests
from gearflow.workflow.identity import Identifier


def ids(project, name="study"):
    """Each run's id, by model and seed."""
    (plan,) = project.plan(name).plans.values()
    return {(planned.run.model, planned.run.seed): planned.id for planned in plan.runs}


def changed_models(before, after):
    return {model for (model, seed), run_id in before.items() if after[model, seed] != run_id}


def source_hash(tmp_path, text):
    (tmp_path / "module.py").write_text(text)
    return Digests().of_source(tmp_path / "module.py")[0]


def test_comments_docstrings_and_layout_do_not_count(tmp_path):
    plain = source_hash(tmp_path, "def f(x):\n    return x * 2\n")
    assert plain == source_hash(tmp_path, '"""Doubling."""\n\n\ndef f( x ):\n  """Twice."""\n  return (x * 2)  # so\n')


@pytest.mark.parametrize("body", ["x * 3", "x * 2.0", "x + 2", "x * '2'", "x * None", "2 * x"])
def test_any_change_of_formula_counts(tmp_path, body):
    assert source_hash(tmp_path, "def f(x): return x * 2") != source_hash(tmp_path, f"def f(x): return {body}")


def test_a_plugins_closure_has_its_local_imports_and_no_others(tmp_path):
    files = {
        "net.py": "import torch, near\nif TYPE_CHECKING:\n    import typed\ndef f():\n    from kit.inner import thing",
        "near.py": "import net",
        "typed.py": "",
        "unused.py": "",
        "kit/__init__.py": "from . import first",
        "kit/first.py": "",
        "kit/inner.py": "from .deep.deeper import other",
        "kit/deep/deeper.py": "from ..last import *",
        "kit/last.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    found = set(plugin_closure(tmp_path / "net.py", "use", Digests())) - {"the plug-in in `use`"}
    assert found == {"near", "net", "kit", "kit.first", "kit.inner", "kit.deep.deeper", "kit.last"}


def test_a_plugin_built_on_geargnn_depends_on_the_parts_that_it_loads_by_name(tmp_path):
    (tmp_path / "net.py").write_text("from gearflow.models import GearGNN")
    assert "gearflow.models.skips.gear" in plugin_closure(tmp_path / "net.py", "use", Digests())


def test_no_run_depends_on_the_code_around_it():
    for model in ("geargnn", "gcnii", "revgcn"):
        modules = Identifier().code(model_settings(model))
        assert {name.split(".")[1] for name in modules if "." in name}.isdisjoint(
            {"cli", "workflow", "report", "results"}
        )
        assert not {"gearflow", "gearflow.spec.options", "gearflow.graphs.download"} & set(modules)


def test_names_order_comments_and_place_do_not_count(project, monkeypatch):
    project.spec(
        "models: [gcn, {name: mine, use: 'troubled.py:Troubled'}]\nlr: 0.01\nsplit: {train: 0.3, validation: 0.2}"
    )
    before = ids(project)
    moved = project.folder.rename(project.folder.with_name("élsewhere now"))
    project.folder = moved
    monkeypatch.chdir(moved)
    Path("specs/troubled.py").rename("specs/renamed.py")
    Path("data/nodes.csv").rename("data/items.csv")
    project.spec(
        """
        split: {validation: 0.2, train: 0.3}  # a comment
        lr: 1e-2
        device: cpu
        diagnostics: true
        models: [{use: 'renamed.py:Troubled', name: yours}, {name: plain, use: gcn}]
        datasets: [{label: kind, id: sku, nodes: ../data/items.csv, edges: ../data/edges.csv, name: store}]
        """,
        "other",
    )
    assert set(ids(project, "other").values()) == set(before.values())


def test_a_setting_changes_only_the_runs_that_have_it(project):
    project.spec("models: [gcn, geargnn, label-propagation]\nlr: 0.01\ndecay: 5")
    before = ids(project)
    project.spec("models: [gcn, geargnn, label-propagation]\nlr: 0.02\ndecay: 5")
    assert changed_models(before, ids(project)) == {"gcn", "geargnn"}
    project.spec("models: [gcn, geargnn, label-propagation]\nlr: 0.01\ndecay: 6")
    assert changed_models(before, ids(project)) == {"geargnn"}


def test_a_formula_changes_only_the_runs_that_use_it(project, tmp_path, monkeypatch):
    copy = shutil.copytree(closure.PACKAGE, tmp_path / "gearflow", ignore=shutil.ignore_patterns("__pycache__"))
    project.spec("models: [gcn, geargnn]")
    before = ids(project)
    monkeypatch.setattr(closure, "PACKAGE", copy)

    def append(file, text):
        (copy / file).write_text((copy / file).read_text(encoding="utf-8") + text, encoding="utf-8")
        return changed_models(before, ids(project))

    assert append("models/skips/gear.py", "# a remark\n") == set()
    assert append("report/build.py", "SCALE = 2\n") == set()
    assert append("models/skips/gear.py", "SCALE = 2\n") == {"geargnn"}
    assert append("ops/aggregate.py", "SCALE = 2\n") == {"gcn", "geargnn"}


def test_a_module_that_a_plugin_imports_changes_only_its_runs(project):
    Path("specs/troubled.py").write_text("import helper\n" + Path("specs/troubled.py").read_text())
    Path("specs/helper.py").write_text("RATE = 1")
    project.spec("models: [gcn, {name: mine, use: 'troubled.py:Troubled'}]")
    before = ids(project)
    Path("specs/helper.py").write_text("RATE = 2")
    assert changed_models(before, ids(project)) == {"mine"}


def test_an_edit_that_keeps_size_and_date_is_noticed(project, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_NS", -(10**9))
    project.spec("models: [gcn]")
    before = ids(project)
    nodes = Path("data/nodes.csv")
    assert str(nodes.resolve()) in Path(".gearflow/digests.json").read_text()
    status = nodes.stat()
    project.wait_for(lambda: Path("tick").touch() or Path("tick").stat().st_ctime_ns > status.st_ctime_ns)
    nodes.write_text(nodes.read_text().replace("book", "tool", 1))
    os.utime(nodes, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert changed_models(before, ids(project)) == {"gcn"}
