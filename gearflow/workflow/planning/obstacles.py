"""What kept the latest build from some of its work, left by its jobs for the tables and the closing summary."""

import sys
from dataclasses import asdict, dataclass

from gearflow.common.files import read_json, write_json
from gearflow.common.folders import PROBLEMS
from gearflow.common.hashing import digest

_REMARKS = PROBLEMS / "remarks"


@dataclass(frozen=True)
class Problem:
    message: str
    bad_input: bool
    """The user's files are at fault, so that trying again cannot help."""


def note_problem(subject: str, problem: Problem) -> None:
    """`subject` is the id of a graph, a task, a run or some code, or the name of a job."""
    write_json(PROBLEMS / f"{subject}.json", asdict(problem))


def read_problems() -> dict[str, Problem]:
    found = {path.stem: read_json(path) for path in sorted(PROBLEMS.glob("[!.]*.json"))}
    return {subject: Problem(**problem) for subject, problem in found.items() if problem}


def note_remark(message: str, subject: str = "") -> None:
    """Tell the user of something that is no failure. It is said once, and so is whatever concerns one `subject`."""
    if not (file := _REMARKS / f"{digest(subject or message)}.json").exists():
        write_json(file, message)
        print(message, file=sys.stderr)


def read_remarks() -> list[str]:
    return sorted(filter(None, map(read_json, _REMARKS.glob("[!.]*.json"))))
