"""The features that a model is given: hidden, then scaled, then filled."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gearflow.catalogue.limits import MAX_ENTRIES
from gearflow.catalogue.options import Data
from gearflow.catalogue.parts import part
from gearflow.data.empty_cells import EmptyCells, gaps_by_feature, gaps_in
from gearflow.data.features import scaling
from gearflow.data.features.masks import Mask
from gearflow.data.graph import Graph
from gearflow.data.matrices import (
    Matrix,
    column_means,
    columns_of,
    compact,
    dense,
    row_of_entries,
    side_by_side,
    stored,
)
from gearflow.data.on_disk import built, changed, column_counts, summed
from gearflow.errors import InputError

_COLUMNS_AT_ONCE = 64
_COLUMNS_OF_MANY_NODES, _MANY_NODES = 16, 500_000  # a fill holds several copies of the columns that it works on
_LARGEST = 1e15  # optimisers and norms add up squares, and float32 ends at 3e38


class FeatureMaker:
    """The first graph that it is given fixes the scaling and the means, for all that follow. No label counts."""

    def __init__(self, options: Data, seed: int) -> None:
        self._options, self._seed = options, seed
        self._standardisation: np.ndarray | None = None
        self._first: _Scaled | None = None

    def of(self, graph: Graph, nodes_in_whole: int | None = None) -> Matrix:
        """A part of a graph has the entries hidden that the whole has."""
        options, (nodes, width) = self._options, graph.features.shape
        mask = Mask((nodes_in_whole or nodes, width), options.missing, options.missing_pattern, self._seed)
        if graph.in_whole is not None:
            mask = mask.among(graph.in_whole)
        scaled = _Scaled(self._scaled(_hidden(graph.features, mask), graph, mask), graph.empty_cells, mask)
        _refuse_huge(scaled.features, graph, options.scaling)
        self._first = self._first or scaled
        return _filled(scaled, graph, options.fill, self._first)

    def _scaled(self, features: Matrix, graph: Graph, mask: Mask) -> Matrix:
        method = self._options.scaling
        if method == "row":
            return scaling.by_row(features)
        chosen = np.ones(mask.width, bool) if method == "standard" else graph.uneven
        if method == "none" or chosen is None or not chosen.any():
            return features
        if self._standardisation is None:
            self._standardisation = graph.standardisation
        if self._standardisation is None:
            hidden_zeros = _hidden_zeros(features, graph.empty_cells, mask, np.flatnonzero(chosen))
            self._standardisation = scaling.standardisation(graph, features, hidden_zeros)
        offset, divisor = self._standardisation
        features = scaling.by_column(graph, features, np.where(chosen, offset, 0), np.where(chosen, divisor, 1))
        return _hidden(features, mask)  # an offset gives values to a sparse matrix's hidden zeros


@dataclass
class _Scaled:
    """Features before their fill."""

    features: Matrix
    empty: EmptyCells
    mask: Mask

    @cached_property
    def by_column(self) -> Matrix:
        return self.features if isinstance(self.features, np.ndarray) else self.features.tocsc()

    def block(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These columns, with 0 for each entry that is absent, and flags for those."""
        values = np.ascontiguousarray(dense(columns_of(self.by_column, columns)))
        absent = np.isnan(values) | self.mask.block(columns) | gaps_in(self.empty, self.mask.nodes, columns)
        return np.where(absent, 0, values), absent


def _refuse_huge(features: Matrix, graph: Graph, method: str) -> None:
    if summed(stored(features), lambda values: (np.abs(values) > _LARGEST).sum()):
        values = stored(features).ravel()
        huge = np.flatnonzero(np.abs(values) > _LARGEST)
        column = huge[0] % features.shape[1] if isinstance(features, np.ndarray) else features.indices[huge[0]]
        raise InputError(
            f"the feature {graph.feature_names[column]} reaches {values[huge[0]]:.0e} under scaling: {method}, and "
            f"training overflows beyond {_LARGEST:.0e}. Use scaling: standard, or divide the column yourself."
        )


def _hidden(features: Matrix, mask: Mask) -> Matrix:
    """With NaN for every stored value that is hidden, so that no later step can read one."""
    if not mask.rate:
        return features
    if isinstance(features, np.ndarray):
        columns = np.arange(mask.width)
        return built(features.shape, lambda rows: np.where(mask.block(columns, rows), np.nan, features[rows]))
    features = features.copy()
    features.data[mask.at(row_of_entries(features), features.indices)] = np.nan
    return features


def _hidden_zeros(features: Matrix, empty: EmptyCells, mask: Mask, columns: np.ndarray) -> np.ndarray:
    """How many zeros of each of these columns are hidden but not stored, and so not marked by NaN."""
    counts = np.zeros(mask.width, np.int64)
    if not isinstance(features, np.ndarray) and mask.rate:
        marked = features.indices[mask.at(row_of_entries(features), features.indices)]
        for block in _blocks(columns, mask.nodes):
            counts[block] = (mask.block(block) & ~gaps_in(empty, mask.nodes, block)).sum(axis=0)
        counts[columns] -= np.bincount(marked, minlength=mask.width)[columns]
    return counts


def _filled(scaled: _Scaled, graph: Graph, method: str, first: _Scaled) -> Matrix:
    features, mask = scaled.features, scaled.mask
    if method == "zero" or mask.rate == 1 or not len(patchy := _with_gaps(scaled)):
        return compact(_zeros_for_gaps(features))
    if mask.nodes * len(patchy) > MAX_ENTRIES:
        raise InputError(
            f"fill: {method} would fill a table of {mask.nodes:,} nodes by {len(patchy):,} features, and the limit is "
            f"{MAX_ENTRIES:,} entries. Use fill: zero, which keeps sparse features sparse."
        )
    fill = part("fill", method)(graph.adjacency)
    whole = np.setdiff1d(np.arange(mask.width), patchy)
    blocks = [columns_of(scaled.by_column, whole)]
    for block in _blocks(patchy, mask.nodes):
        values, absent = scaled.block(block)
        if method == "mean" and scaled is not first:  # the other fills learn nothing: they read a node's neighbours
            values = np.where(absent, column_means(*first.block(block)), values)
        else:
            values = fill(values, absent)
        blocks.append(compact(built(values.shape, values.__getitem__)))
    filled = side_by_side(blocks)
    return compact(columns_of(filled, np.argsort(np.concatenate([whole, patchy])))) if len(whole) else filled


def _with_gaps(scaled: _Scaled) -> np.ndarray:
    """The columns that may have an absent entry."""
    features, width = scaled.features, scaled.mask.width
    if scaled.mask.rate:
        return np.arange(width)
    if isinstance(features, np.ndarray):
        marked = column_counts(features, np.isnan)
    else:
        marked = np.bincount(features.indices[np.isnan(features.data)], minlength=width)
    return np.flatnonzero(marked + gaps_by_feature(scaled.empty, width))


def _zeros_for_gaps(features: Matrix) -> Matrix:
    if isinstance(features, np.ndarray):
        return changed(features, lambda x: np.where(np.isnan(x), 0, x))
    features = features.copy()
    features.data[np.isnan(features.data)] = 0
    return features


def _blocks(columns: np.ndarray, nodes: int) -> Iterator[np.ndarray]:
    step = _COLUMNS_AT_ONCE if nodes < _MANY_NODES else _COLUMNS_OF_MANY_NODES
    for start in range(0, len(columns), step):
        yield columns[start : start + step]
