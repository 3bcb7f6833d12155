"""The results of `transforms`, kept by what went into them, so that seeds, models and builds share them."""

import hashlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from scipy.sparse import csr_array

from gearflow.catalogue.settings import Settings
from gearflow.common.folders import PREPARED
from gearflow.common.hashing import digest
from gearflow.data import storage
from gearflow.data.matrices import Matrix
from gearflow.data.storage import CorruptFile
from gearflow.plugins.references import nameless
from gearflow.runs.identity import Edited, Identifier
from gearflow.tasks.seams import with_each_graph
from gearflow.tasks.transforms import Transformed, transformed
from gearflow.training.process import running_on

FOLDER = PREPARED / "transformed"


def with_transforms(task: Any, settings: Settings, seed: int) -> Any:
    """The task with its edges and features transformed."""
    return with_each_graph(task, partial(_transformed, settings=settings, seed=seed, sizes=task.sizes))


def _transformed(
    adjacency: csr_array, features: Matrix, settings: Settings, seed: int, sizes: np.ndarray | None
) -> Transformed:
    """A result that drew random numbers serves only its own seed."""
    transforms, directed = settings.data.transforms, settings.data.directed
    options = {"transforms": transforms}
    code = Identifier().transforms_code(options)
    form = ["directed"] if directed else [] if sizes is None else sizes.tolist()
    key = digest([_content(adjacency), _content(features), nameless(options), code, *form])
    for_all, for_seed = FOLDER / f"{key}.npz", FOLDER / f"{key}.{seed}.npz"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / f"{key}.lock"):
        result = _stored(for_all) or _stored(for_seed)
        if result is None:
            with running_on("cpu", threads=1):
                result = transformed(adjacency, features, transforms, seed, directed, sizes)
            if Identifier().transforms_code(options) != code:
                raise Edited("the code of a transform, or a file of it, changed while it ran. Run again.")
            storage.save(result, for_seed if result.drew else for_all)
    return result


def _stored(path: Path) -> Transformed | None:
    with suppress(FileNotFoundError, CorruptFile):
        return storage.load(Transformed, path)
    return None


def _content(matrix: Matrix) -> list[Any]:
    arrays = [matrix] if isinstance(matrix, np.ndarray) else [matrix.data, matrix.indices, matrix.indptr]
    return [matrix.shape, *(hashlib.sha256(np.ascontiguousarray(array).data).hexdigest() for array in arrays)]
