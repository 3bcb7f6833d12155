"""The HTML pages. They load nothing and run no script, so one file is all that a reader needs."""

import base64
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gearflow.common.text import count
from gearflow.report.claims.verdicts import Verdict
from gearflow.report.contents import Contents
from gearflow.report.figures.plot import Plot
from gearflow.report.wording import completeness


def study_page(contents: Contents, folder: Path) -> str:
    return _render("study.html", study=_view(contents, folder, "study"))


def overview_page(title: str, studies: Mapping[Path, Contents], absent: Sequence[str]) -> str:
    views = [_view(contents, folder, f"study-{i}") for i, (folder, contents) in enumerate(studies.items(), 1)]
    judgements = [judgement for contents in studies.values() for judgement in contents.judgements]
    parts = {part: Counter(getattr(each, part) for each in judgements) for part in ("direction", "size")}
    tallies = {part: {verdict: own[verdict] for verdict in Verdict if own[verdict]} for part, own in parts.items()}
    scales = list(dict.fromkeys(view["scale"] for view in views))
    return _render("overview.html", title=title, studies=views, absent=absent, tallies=tallies, scales=scales)


def _view(contents: Contents, folder: Path, anchor: str) -> dict[str, Any]:
    study, summary, runs = contents.results.study, contents.results.summary, contents.results.runs
    finished = [count(len(study["datasets"]), "dataset"), count(len(study["models"]), "model")]
    finished.append(completeness(summary))
    finished.append(count(runs.run_id.nunique(), "run"))
    if study["only_datasets"]:
        finished.append(f"narrowed to {', '.join(study['datasets'])}")

    def picture(plot: Plot) -> str:
        return base64.b64encode((folder / "figures" / f"{plot.name}.png").read_bytes()).decode()

    return {
        **vars(contents),
        "anchor": anchor,
        "title": study["title"],
        "name": study["name"],
        "scale": study["scale"],
        "out_of_date": study.get("out_of_date") or [],
        "finished": finished,
        "picture": picture,
    }


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("gearflow.report.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
