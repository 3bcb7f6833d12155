"""gearflow as users install it. The dependencies are this environment's, so nothing is downloaded."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SOURCES = ("gearflow", "pipelines", "profiles", "Snakefile", "pyproject.toml", "README.md")


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    return str(next(source.glob("dist/*.whl")))


def as_git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Test", cwd=source)
    return f"git+{source.as_uri()}"


def install(form, tmp_path):
    """The `bin` folder of a new environment that has its own gearflow and sees this one's libraries."""
    source, environment = tmp_path / "source", tmp_path / "an environment"
    source.mkdir()
    for name in SOURCES:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, source / name)
    venv.create(environment, symlinks=True)
    libraries = next(environment.glob("lib/*/site-packages"))
    (libraries / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(environment / "bin/python", "-m", "pip", "install", *options, form(source), cwd=tmp_path)
    shutil.rmtree(source)
    snakefile = run(environment / "bin/python", "-c", "import gearflow; print(gearflow.SNAKEFILE)", cwd=tmp_path)
    assert Path(snakefile.strip()).is_relative_to(libraries.resolve())
    return environment / "bin"


@pytest.mark.parametrize("form", [as_wheel, pytest.param(as_git_url, marks=pytest.mark.slow)])
def test_an_installed_copy_builds_a_new_spec_in_an_empty_folder(form, tmp_path):
    programs = install(form, tmp_path)
    folder = tmp_path / "empty"
    folder.mkdir()
    run(programs / "gearflow", "new-spec", "demo", cwd=folder)
    assert "results/demo/report.html" in run(programs / "gearflow", "run", "--scale", "smoke", cwd=folder)
    assert (folder / "results/demo/summary.parquet").exists()
    run(programs / "gearflow", "init", cwd=folder)
    output = run(programs / "python", "-m", "snakemake", "--cores", "8", "all", "--config", "scale=smoke", cwd=folder)
    assert "Nothing has changed" in output
