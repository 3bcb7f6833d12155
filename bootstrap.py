#!/usr/bin/env python3
"""Set up .venv with the tested versions, then run the quickstart or the tests. Needs only Python 3.11 or newer.

python3 bootstrap.py quickstart
python3 bootstrap.py test [PYTEST ARGUMENTS]
python3 bootstrap.py install
"""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
TASKS = {"quickstart": ["snakemake", "--cores", "8", "all"], "test": ["pytest", "-n", "auto"], "install": []}


def run(*module_and_arguments: str) -> None:
    if status := subprocess.run([VENV / "bin" / "python", "-m", *module_and_arguments], cwd=ROOT).returncode:
        sys.exit(status)


def install() -> None:
    """Install again only when the requirements have changed, or the folder has moved."""
    requirements = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    wanted, stamp = hashlib.sha256(requirements + bytes(ROOT)).hexdigest(), VENV / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv. The first time takes a few minutes.", flush=True)
    venv.create(VENV, with_pip=True, symlinks=True)
    run("pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", ".[dev]")
    stamp.write_text(wanted)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"gearflow needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    install()
    if task := TASKS[sys.argv[1]]:
        run(*task, *sys.argv[2:])


if __name__ == "__main__":
    main()
