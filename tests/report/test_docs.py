import re
from pathlib import Path

from gearflow.catalogue.report_keys import FIGURES, KEYS, TABLES, VALUES
from gearflow.spec.load import load_spec
from gearflow.spec.sections.reference import read_reference

PAGE = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")


def test_the_examples_are_valid(tmp_path):
    declared = set()
    for example in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / "example.yaml").write_text(example, encoding="utf-8")
        declared |= set(load_spec(tmp_path / "example.yaml").report)
    assert declared == {"tables", "figures", "claims", "display_names", "report_style"}
    (tmp_path / "published.csv").write_text(re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1])
    assert len(read_reference(tmp_path / "published.csv", ["layers", "split"])) == 2


def test_every_word_of_the_format_is_explained():
    words = [*TABLES, *FIGURES, *KEYS, *(value for value in VALUES if not value.startswith(("val_", "holdout_")))]
    assert [word for word in words if f"`{word}`" not in PAGE and f"{word}:" not in PAGE] == []
