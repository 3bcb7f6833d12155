"""Graphs and tasks on disk: one NumPy archive each, checked by its CRCs, with no pickle.

A large matrix is checked like the rest, and then mapped where it lies in the archive.
"""

import json
import struct
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from gearflow.common.files import atomic
from gearflow.data.on_disk import mapped_npy

FORMAT = 1
_CSR_PARTS = ("data", "indices", "indptr")
_ALIGNMENT = 64
_HEADER = struct.Struct("<26xHH")
"""What precedes a zip member's name and extra fields, and ends in the lengths of both."""
_EXTRA = struct.Struct("<HH")
"""An extra field's kind and length."""
_PADDING, _ZIP64_BYTES = 0xD935, 20
_CHECKED_AT_ONCE = 2**20

Stored = TypeVar("Stored")


class CorruptFile(Exception):
    """A stored file is cut short or damaged. Computing it again is the cure."""


def save(value: Any, path: Path) -> None:
    """`value` is a dataclass of arrays, sparse matrices, mappings and JSON values."""
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray) -> str:
        key = f"array{len(arrays)}"
        arrays[key] = array
        return key

    def pack(item: Any) -> dict[str, Any]:
        if isinstance(item, np.ndarray):
            return {"dense": set_aside(item)}
        if isinstance(item, csr_array):
            return {"sparse": [set_aside(getattr(item, part)) for part in _CSR_PARTS], "shape": item.shape}
        if isinstance(item, Mapping):
            return {"mapping": {key: pack(inner) for key, inner in item.items()}}
        return {"plain": item.item() if isinstance(item, np.generic) else item}

    contents = {"format": FORMAT, "fields": pack({field.name: getattr(value, field.name) for field in fields(value)})}
    arrays["contents"] = np.frombuffer(json.dumps(contents).encode(), np.uint8)
    with atomic(path) as scratch, scratch.open("wb") as file:
        _write_arrays(file, arrays)


def load(kind: type[Stored], path: Path, needed: Collection[str] = ()) -> Stored:
    """A field that the file lacks gets its default, unless it is `needed`: then the file counts as damaged."""
    arrays: dict[str, np.ndarray]

    def unpack(entry: dict[str, Any]) -> Any:
        if "dense" in entry:
            return arrays[entry["dense"]]
        if "sparse" in entry:
            return csr_array(tuple(arrays[key] for key in entry["sparse"]), shape=tuple(entry["shape"]))
        if "mapping" in entry:
            return {key: unpack(inner) for key, inner in entry["mapping"].items()}
        return entry["plain"]

    with path.open("rb") as file:
        try:
            arrays = _read_arrays(file)
            found = unpack(json.loads(arrays["contents"].tobytes())["fields"])
            return kind(**found | {name: found[name] for name in needed})
        except MemoryError:
            raise
        except Exception as error:  # a flipped byte can surface as nearly any error of zipfile or NumPy
            raise CorruptFile(f"{path} is damaged: {error}") from error


def _write_arrays(file: IO[bytes], arrays: Mapping[str, np.ndarray]) -> None:
    """As `np.savez` does, but with each array aligned in the file."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            gap = -(file.tell() + _HEADER.size + len(entry.filename) + _EXTRA.size + _ZIP64_BYTES) % _ALIGNMENT
            entry.extra = _EXTRA.pack(_PADDING, gap) + bytes(gap)
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array)


def _read_arrays(file: IO[bytes]) -> dict[str, np.ndarray]:
    archive, arrays = zipfile.ZipFile(file), {}
    for entry in archive.infolist():
        file.seek(entry.header_offset)
        start = entry.header_offset + _HEADER.size + sum(_HEADER.unpack(file.read(_HEADER.size)))
        array = mapped_npy(file, start) if entry.compress_type == zipfile.ZIP_STORED else None
        with archive.open(entry) as member:
            if array is None:
                array = np.lib.format.read_array(member, allow_pickle=False)
            while member.read(_CHECKED_AT_ONCE):  # the CRC is checked at the member's end
                pass
        arrays[entry.filename.removesuffix(".npy")] = array
    return arrays
