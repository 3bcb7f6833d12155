"""Refusing a data file that is too large to read, before anything reads or hashes it whole. Quick to import."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path

from gearflow.catalogue.limits import MAX_DATA_BYTES
from gearflow.common.host import memory_bytes
from gearflow.errors import InputError

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}

_MEMORY_PER_BYTE = {
    ".npy": 1,
    ".npz": 2,
    ".parquet": 2,
    ".pq": 2,
    ".xlsx": 2,
    ".xlsm": 2,
    ".graphml": 10,
    ".xml": 10,
    ".gml": 10,
    ".gexf": 10,
    ".cyjs": 5,
    ".mat": 2,
}
"""Memory for each unpacked byte. These lie at the low end of what reading takes, so what would fit is not refused."""
_MEMORY_PER_BYTE_OF_TEXT = 3
_SAMPLE_BYTES = 2**23
_MOST_SAMPLES = 8


def format_suffix(path: Path) -> str:
    """The suffix beneath any compression."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def require_readable_size(path: Path) -> None:
    """A file that is absent or damaged passes, since its reader has more to say about it."""
    size = 0
    with suppress(Exception):  # parsers fail on damaged files with errors of every type
        size = path.stat().st_size
        if size <= largest_unpacked(path):
            size = _unpacked(path, size)
    if size > largest_unpacked(path):
        raise too_large(path, size)


def largest_unpacked(path: Path) -> int:
    """How many bytes a file of this kind may hold, on this machine."""
    return min(MAX_DATA_BYTES, memory_bytes() // _memory_per_byte(path))


def too_large(path: Path, size: int) -> InputError:
    if size > MAX_DATA_BYTES:
        limit = f"The limit for one file is {_gigabytes(MAX_DATA_BYTES)}. Use a part of the graph."
    else:
        limit = f"This machine has {_gigabytes(memory_bytes())}. Use a part of the graph, or a larger machine."
    return InputError(
        f"{path} is too large: it holds about {_gigabytes(size)} of data, and reading that takes "
        f"{_gigabytes(size * _memory_per_byte(path))} of memory or more. {limit}"
    )


def _memory_per_byte(path: Path) -> int:
    return _MEMORY_PER_BYTE.get(format_suffix(path), _MEMORY_PER_BYTE_OF_TEXT)


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"


def _unpacked(path: Path, size: int) -> int:
    suffix = path.suffix.lower()
    if suffix in COMPRESSIONS:
        return _extrapolated(path, size)
    if suffix in (".npz", ".xlsx", ".xlsm", ".zip"):
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    if suffix in (".parquet", ".pq"):
        import pyarrow.parquet

        facts = pyarrow.parquet.read_metadata(path)
        encoded = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        return max(encoded, 4 * facts.num_rows * facts.num_columns)  # repeated values are encoded in almost nothing
    return size


class _Trickle(io.FileIO):
    """Gives a decompressor little at a time, so that `tell` shows how much it has used."""

    def read(self, size: int | None = -1, /) -> bytes:
        little = 64 + self.tell() // 32
        return super().read(little if size is None or size < 0 else min(size, little))


def _extrapolated(path: Path, size: int) -> int:
    """A compressed stream does not state its length, so this scales up what its beginning unpacks to."""
    import pyarrow as pa

    unpacked = 0
    with _Trickle(path) as packed, pa.CompressedInputStream(packed, COMPRESSIONS[path.suffix.lower()]) as stream:
        for _ in range(_MOST_SAMPLES):
            unpacked += len(stream.read(_SAMPLE_BYTES))
            estimate = unpacked * size // packed.tell()
            if estimate <= largest_unpacked(path):
                break
    return estimate
