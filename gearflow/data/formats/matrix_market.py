"""Matrix Market files, which SciPy reads once their stated sizes are known to be sound."""

import io
from pathlib import Path

import scipy.io
from scipy import sparse

from gearflow.catalogue.limits import MAX_ENTRIES
from gearflow.data.formats.opening import read_bytes, reading
from gearflow.errors import InputError

SUFFIXES = (".mtx", ".mm")


def read_matrix_market(path: Path) -> sparse.coo_array:
    """Indices count from 0, and a symmetric matrix has both halves. Nothing is allocated by its shape."""
    # The Network Repository writes the banner with one per cent sign.
    data = b"%%" + read_bytes(path).lstrip(b"\xef\xbb\xbf \r\n%").rstrip() + b"\n"
    if b"\0" in data:  # which crashes SciPy's parser
        raise InputError(f"{path} is not plain text, as a Matrix Market file is. Export it again.")
    with reading(path, "Matrix Market"):
        rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if field == "complex":
            raise InputError(f"{path} holds complex numbers. Save their real parts or their sizes.")
        if not 0 < min(rows, columns) <= max(rows, columns) <= MAX_ENTRIES:
            raise InputError(f"{path} states a size of {rows:,} × {columns:,}. A side may be 1 to {MAX_ENTRIES:,}.")
        if symmetry != "general" and rows != columns:
            raise InputError(f"{path} is {symmetry}, and states a size of {rows:,} × {columns:,}. Mend its size line.")
        if (entries if layout == "coordinate" else rows * columns // 2) > len(data):
            raise InputError(f"{path} states {entries:,} entries, and is too short to hold them. Copy it again.")
        return sparse.coo_array(scipy.io.mmread(io.BytesIO(data)))
