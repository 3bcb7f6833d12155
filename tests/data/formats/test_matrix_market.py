import gzip

import pytest

from gearflow.data.formats.matrix_market import read_matrix_market
from gearflow.errors import InputError

BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BANNER + "% a note\n2 3 2\n1 3 0.5\n2 1 4", [[0, 0, 0.5], [4, 0, 0]]),
        ("%MatrixMarket matrix coordinate pattern symmetric\r\n2 2 1\r\n2 1\r\n", [[0, 1], [1, 0]]),
        ("%%MatrixMarket matrix array integer general\n2 2\n1\n2\n3\n4\n", [[1, 3], [2, 4]]),
    ],
)
def test_kinds_of_matrix(tmp_path, text, expected):
    (path := tmp_path / "m.mtx.gz").write_bytes(gzip.compress(text.encode()))
    assert read_matrix_market(path).toarray().tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BANNER + "2 2 99999999999\n1 1 1\n", "too short to hold them"),
        (BANNER + "99999999999 2 1\n1 1 1\n", "A side may be"),
        ("%%MatrixMarket matrix array real general\n900000 900000\n1\n", "too short to hold them"),
        ("%%MatrixMarket matrix array real symmetric\n1 3\n1\n2\n3\n", "Mend its size line"),
        (BANNER + "2 2 1\n3 1 1\n", "Line 3"),
        (BANNER + "2 2 2\n1 1 1\n", "cut short"),
        (BANNER.replace("real", "complex") + "2 2 1\n1 1 1 1\n", "complex numbers"),
    ],
)
def test_sizes_are_checked(tmp_path, text, message):
    (path := tmp_path / "m.mtx").write_text(text)
    with pytest.raises(InputError, match=message):
        read_matrix_market(path)
