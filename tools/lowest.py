"""`python3 tools/lowest.py [PYTEST ARGUMENTS]`: test on the lowest versions that pyproject.toml allows.

They go into .venv-lowest. torch keeps its tested version, since each other one is a download of gigabytes, so its
lower bound is not checked. Old releases have wheels only for old Pythons: use the lowest that gearflow supports.
"""

import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv-lowest"
AS_TESTED = ("torch", "pytest", "pytest-xdist", "hypothesis", "jsonschema")


def pins() -> list[str]:
    tested = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line.split("==")[0] in AS_TESTED]
    lowest, project = [], tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in project["dependencies"] + project["optional-dependencies"]["molecules"]:
        bound = re.match(r"([\w.-]+)(?:\[.*\])?>=([^,]+)", requirement)
        if not bound:
            sys.exit(f"pyproject.toml: give {requirement} a lower bound, as in name>=1.2.")
        if bound[1] not in AS_TESTED:
            lowest.append(f"{bound[1]}=={bound[2]}")
    return tested + lowest


def run(*module_and_arguments: str) -> None:
    if status := subprocess.run([VENV / "bin" / "python", "-m", *module_and_arguments], cwd=ROOT).returncode:
        sys.exit(status)


def main() -> None:
    wanted = pins()
    print("Testing on the lowest versions, but on the tested torch:", *wanted, flush=True)
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    run("pip", "install", "--quiet", "--no-compile", "--editable", ".", *wanted)
    run("pytest", *sys.argv[1:])


if __name__ == "__main__":
    main()
