"""Text cut into cells."""

import pytest

from gearflow.data.formats.grid import Ragged
from gearflow.data.formats.opening import open_rows, open_table


@pytest.mark.parametrize(
    "text",
    [
        "# friends\na b  c\n\nb\tc # since May\n d\n",
        "% friends\r\na,b,c\r\n\r\nb, c,\r\nd,,",
        '# "friends\n"a" "b" c\n\nb "c"\nd\n',
    ],
)
def test_lines_of_any_length(tmp_path, text):
    (path := tmp_path / "lists.txt").write_bytes(text.encode())
    cells, rows, _ = open_rows(path, {})
    assert (cells.to_pylist(), rows.tolist()) == ([["a", "b", "c"], [], ["b", "c"], ["d"]], [2, 3, 4, 5])


def test_rows_of_differing_widths_are_told_from_other_faults(tmp_path):
    (path := tmp_path / "lists.txt").write_text("a b\nb c d\nc d\n")
    with pytest.raises(Ragged, match="row 2"):
        open_table(path, "edges", {})
