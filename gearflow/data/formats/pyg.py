"""Any dataset of PyTorch Geometric with labels on its nodes or its graphs, by the name of its class."""

import hashlib
import inspect
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch_geometric
from torch_geometric.data import Data

from gearflow.catalogue.datasets import Dataset
from gearflow.common.suggestions import did_you_mean
from gearflow.data.builtin.download import Unavailable, offline
from gearflow.data.columns.assemble import assemble
from gearflow.data.columns.column import listed
from gearflow.data.formats.arrays import from_arrays
from gearflow.data.formats.collections.batched import from_pyg
from gearflow.data.formats.collections.union import united
from gearflow.data.graph import Graph
from gearflow.errors import InputError


class _Absent(Exception):
    """PyG wants to download into `args[0]`."""


def download(dataset: Dataset, downloads: Path) -> None:
    """Fetch a dataset's files unless they are there, so that `read` needs no network."""
    _construct(dataset, downloads)


def read(dataset: Dataset, downloads: Path, like: Graph | None) -> Graph:
    name, hints = dataset.hints["pyg"], dataset.hints
    graphs = _construct(dataset, downloads)
    data = graphs[0]
    if not isinstance(data, Data):
        raise InputError(f"pyg: {name} has several types of node. Choose a dataset with one type of node.")
    if len(graphs) > 1:
        return united(from_pyg(graphs, name), hints, like)
    arrays, notes = _arrays(data), []
    y = arrays.get("y")
    if y is not None and y.dtype.kind == "i" and y.size == len(y) and "unlabelled" not in hints:
        # Some datasets, such as Elliptic, code "unknown" as a number past their last class.
        beyond = y >= graphs.num_classes
        if beyond.any():
            arrays["y"] = np.where(beyond, -1, y)
            codes = listed(map(str, np.unique(y[beyond])))
            notes.append(f"read as having no label, since {name} has {graphs.num_classes} classes: {codes}")
    raw = from_arrays(arrays, Path(name), hints)
    raw.notes += notes
    return assemble(raw, hints, like)


def _arrays(data: Data) -> dict[str, np.ndarray]:
    """The graph as an .npz would hold it. Sparse features stay sparse."""
    tensors = {key: value for key, value in data.items() if isinstance(value, torch.Tensor)}
    if "x" in tensors and tensors["x"].layout != torch.strided:
        x = tensors.pop("x").to_sparse_csr()
        parts = {
            "data": x.values(),
            "indices": x.col_indices(),
            "indptr": x.crow_indices(),
            "shape": torch.tensor(x.shape),
        }
        tensors |= {f"attr_{part}": value for part, value in parts.items()}
    return {key: value.numpy() for key, value in tensors.items() if value.layout == torch.strided}


def _construct(dataset: Dataset, downloads: Path) -> Any:
    name, arguments = dataset.hints["pyg"], dict(dataset.hints.get("arguments") or {})
    classes = {key: value for key, value in vars(torch_geometric.datasets).items() if inspect.isclass(value)}
    if name not in classes:
        raise InputError(f"pyg: torch_geometric.datasets has no class {name}. {did_you_mean(name, classes)}".strip())
    kind = classes[name]
    # PyG keeps what it processed whatever the arguments, so each set of arguments has a folder of its own.
    root = (
        downloads / "pyg" / f"{name}-{hashlib.sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()[:8]}"
    )
    try:
        if "root" not in inspect.signature(kind).parameters:
            return _seeded(kind, arguments)
        return _from_folder(kind, arguments, root)
    except InputError:
        raise
    except OSError as error:
        raise Unavailable(f"pyg: {name} cannot get its files into {root}: {error}") from error
    except Exception as error:
        raise InputError(f"pyg: {name} fails with {error!r}. Check `arguments` against PyG's documentation.") from error


def _from_folder(kind: type, arguments: dict[str, Any], root: Path) -> Any:
    """The dataset from the files in `root`, which are fetched first if they are absent or cannot be read."""
    name, downloaded = kind.__name__, _has_download(kind)
    local = type(name, (kind,), {"download": _require_processed}) if downloaded else kind
    try:
        return _seeded(local, arguments | {"root": str(root)})
    except _Absent as absent:
        if offline():
            raise Unavailable(
                f"pyg: GEARFLOW_OFFLINE forbids downloads. Place the raw files of {name} in {absent}."
            ) from None
    except Exception as error:
        if not _files(root):
            raise
        if offline() and downloaded:
            raise Unavailable(
                f"pyg: {name} cannot read its files ({error!r}), and GEARFLOW_OFFLINE forbids fetching them again. "
                f"One may be cut short: replace the files in {root}."
            ) from error
    _fetch(kind, arguments, root)
    return _seeded(local, arguments | {"root": str(root)})


def _fetch(kind: type, arguments: dict[str, Any], root: Path) -> None:
    """PyG writes in place and trusts any file that exists, so files reach `root` only once it has read them."""
    with tempfile.TemporaryDirectory(prefix=".fetching-", dir=root.parent) as scratch:
        try:
            _seeded(kind, arguments | {"root": scratch})
        except Exception as error:
            reason = repr(error).replace(scratch, str(root))  # some datasets say where to put files by hand
            raise Unavailable(
                f"pyg: {kind.__name__} cannot get whole files: {reason}. Run again, or place its raw files in {root}."
            ) from error
        for file in _files(Path(scratch)):
            place = root / file.relative_to(scratch)
            place.parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)


def _seeded(kind: type, arguments: dict[str, Any]) -> Any:
    torch_geometric.seed_everything(0)  # some datasets draw their graph or their split
    return kind(**arguments)


def _has_download(kind: type) -> bool:
    inherited = torch_geometric.data.Dataset.download
    return getattr(kind, "download", inherited) is not inherited


def _require_processed(self: Any) -> None:
    """Stands in for `download`, which some datasets call on every use."""
    if not (self.has_process and all(Path(path).exists() for path in self.processed_paths)):
        raise _Absent(self.raw_dir)


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]
