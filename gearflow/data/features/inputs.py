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
from gearflow.data.matrices import Matrix, column_means, compact, dense, row_of_entries, side_by_side, stored
from gearflow.errors import InputError

_COLUMNS_AT_ONCE = 64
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
        values = np.ascontiguousarray(dense(self.by_column[:, columns]))
        absent = np.isnan(values) | self.mask.block(columns) | gaps_in(self.empty, self.mask.nodes, columns)
        values[absent] = 0
        return values, absent


def _refuse_huge(features: Matrix, graph: Graph, method: str) -> None:
    values = stored(features).ravel()
    huge = np.flatnonzero((values > _LARGEST) | (values < -_LARGEST))
    if len(huge):
        column = huge[0] % features.shape[1] if isinstance(features, np.ndarray) else features.indices[huge[0]]
        raise InputError(
            f"the feature {graph.feature_names[column]} reaches {values[huge[0]]:.0e} under scaling: {method}, and "
            f"training overflows beyond {_LARGEST:.0e}. Use scaling: standard, or divide the column yourself."
        )


def _hidden(features: Matrix, mask: Mask) -> Matrix:
    """A copy with NaN for every stored value that is hidden, so that no later step can read one."""
    if isinstance(features, np.ndarray):
        return np.where(mask.block(np.arange(mask.width)), np.float32("nan"), features)
    features = features.copy()
    features.data[mask.at(row_of_entries(features), features.indices)] = np.nan
    return features


def _hidden_zeros(features: Matrix, empty: EmptyCells, mask: Mask, columns: np.ndarray) -> np.ndarray:
    """How many zeros of each of these columns are hidden but not stored, and so not marked by NaN."""
    counts = np.zeros(mask.width, np.int64)
    if not isinstance(features, np.ndarray) and mask.rate:
        marked = features.indices[mask.at(row_of_entries(features), features.indices)]
        for block in _blocks(columns):
            counts[block] = (mask.block(block) & ~gaps_in(empty, mask.nodes, block)).sum(axis=0)
        counts[columns] -= np.bincount(marked, minlength=mask.width)[columns]
    return counts


def _filled(scaled: _Scaled, graph: Graph, method: str, first: _Scaled) -> Matrix:
    features, mask = scaled.features, scaled.mask
    gaps = np.isnan(stored(features))
    if method == "zero" or mask.rate == 1 or not (mask.rate or graph.empty_cells or gaps.any()):
        stored(features)[gaps] = 0
        return compact(features)

    if mask.rate:
        patchy = np.arange(mask.width)
    else:
        patchy = np.flatnonzero(gaps.any(0)) if isinstance(features, np.ndarray) else np.unique(features.indices[gaps])
        patchy = np.union1d(patchy, np.flatnonzero(gaps_by_feature(graph.empty_cells, mask.width)))
    if mask.nodes * len(patchy) > MAX_ENTRIES:
        raise InputError(
            f"fill: {method} would fill a table of {mask.nodes:,} nodes by {len(patchy):,} features, and the limit is "
            f"{MAX_ENTRIES:,} entries. Use fill: zero, which keeps sparse features sparse."
        )
    fill = part("fill", method)(graph.adjacency)
    whole = np.setdiff1d(np.arange(mask.width), patchy)
    blocks = [scaled.by_column[:, whole]]
    for block in _blocks(patchy):
        values, absent = scaled.block(block)
        if method == "mean" and scaled is not first:  # the other fills learn nothing: they read a node's neighbours
            blocks.append(compact(np.where(absent, column_means(*first.block(block)), values)))
        else:
            blocks.append(compact(fill(values, absent)))
    filled = side_by_side(blocks)
    return compact(filled[:, np.argsort(np.concatenate([whole, patchy]))]) if len(whole) else filled


def _blocks(columns: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        yield columns[start : start + _COLUMNS_AT_ONCE]
