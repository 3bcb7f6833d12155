"""Growing trees with scikit-learn's gradient boosting on histograms."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_selection import f_classif, f_regression
from threadpoolctl import threadpool_limits

from gearflow.catalogue.limits import most_tree_features
from gearflow.catalogue.settings import Settings
from gearflow.data.graph import label_type_of
from gearflow.data.matrices import Matrix
from gearflow.models.network import Inputs
from gearflow.models.trees.columns import Columns
from gearflow.models.trees.forest import LEAF, Forest

_MOST_BINS, _FEWEST_BINS, _BINS_IN_ALL = 255, 16, 2**15
_LEAF_PENALTY = 1.0  # without one, a leaf of a rare class divides by almost nothing
_ROUNDS_AHEAD = 10


class Grower:
    """Learns from the training nodes of `inputs`. Its rounds follow from those, the settings and the seed alone."""

    def __init__(self, inputs: Inputs, columns: Columns, settings: Settings, seed: int) -> None:
        train, self._labels, self._epochs = inputs.train, inputs.train_labels, settings.training.epochs
        most = most_tree_features(len(train), columns.hops, sparse=not isinstance(columns.features, np.ndarray))
        candidates = columns.made_from(_telling(columns.features[train], self._labels, most))

        # The library would find bins anew at each call, and with class weights that takes longer than the trees.
        bins = min(_MOST_BINS, max(_FEWEST_BINS, _BINS_IN_ALL // len(candidates)))
        thresholds, binned = {}, {}
        for number in candidates:
            values = columns.column(number)[train]
            thresholds[number] = _thresholds(values, bins)
            binned[number] = np.searchsorted(thresholds[number], values).astype(np.uint8)
        self._numbers = [number for number in candidates if len(thresholds[number])] or candidates[:1]
        self._thresholds = [thresholds[number] for number in self._numbers]
        self._table = np.stack([binned[number] for number in self._numbers]).T

        trees = settings.trees
        share = _usual_share(len(self._numbers)) if trees.tree_features == "auto" else float(trees.tree_features)
        shared = {
            "learning_rate": trees.tree_shrinkage,
            "max_leaf_nodes": trees.tree_leaves,
            "max_features": share,
            "l2_regularization": _LEAF_PENALTY,
            "max_bins": max(2, 1 + max(map(len, self._thresholds))),
            "early_stopping": False,
            "warm_start": True,
            "random_state": seed % 2**32,
        }
        by_column = self._labels.reshape(len(train), -1).T
        self._libraries = [(_library(labels, settings, shared), labels) for labels in by_column]
        self._grown = 0

    def round(self, number: int) -> Forest:
        """The trees of a round, counted from 1. The library runs ahead, as each call goes over all earlier trees."""
        while self._grown < number:
            self._grown = max(self._grown + 1, min(self._epochs, self._grown + _ROUNDS_AHEAD + self._grown // 4))
            with threadpool_limits(torch.get_num_threads(), "openmp"):
                for library, labels in self._libraries:
                    library.set_params(max_iter=self._grown).fit(self._table, labels)
        # The library has no public view of its trees. A test holds these arrays to its `predict_proba`.
        grown = [tree for library, _ in self._libraries for tree in library._predictors[number - 1]]
        starts = np.concatenate([library._baseline_prediction.ravel() for library, _ in self._libraries])
        if label_type_of(self._labels) == "class":
            rows = np.unique(self._labels)[-len(grown) :]  # of two classes, only the second has trees
        else:
            rows = np.arange(len(grown))
            # The library takes a lone class for the first, even where it is a label that every training node has.
            starts = np.where((self._labels == 1).all(axis=0), -starts, starts)
        return Forest.joined(
            [
                self._plain(tree.nodes, row, start if number == 1 else 0)
                for tree, row, start in zip(grown, rows, starts, strict=True)
            ]
        )

    def _plain(self, nodes: Any, label: int, start: float) -> Forest:
        """`start` is added to each leaf."""
        column, value = np.full(len(nodes), LEAF, np.int32), (nodes["value"] + start).astype(np.float32)
        for at in np.flatnonzero(nodes["is_leaf"] == 0):
            index, last_bin = nodes["feature_idx"][at], int(nodes["num_threshold"][at])
            column[at], value[at] = self._numbers[index], self._thresholds[index][last_bin]
        branches = np.column_stack([nodes["left"], nodes["right"]]).astype(np.int32)
        return Forest(np.zeros(1, np.int32), np.array([label], np.int32), column, value, branches)


def _library(labels: np.ndarray, settings: Settings, shared: dict[str, Any]) -> Any:
    """For one column of classes or numbers."""
    is_number = label_type_of(labels) == "number"
    if (leaf_size := settings.trees.tree_leaf_size) == "auto":
        leaf_size = min(20, max(1, len(labels) // (10 * (1 if is_number else len(np.unique(labels))))))
    if is_number:
        return HistGradientBoostingRegressor(min_samples_leaf=leaf_size, **shared)
    weights = "balanced" if settings.training.class_weight == "balanced" else None
    return HistGradientBoostingClassifier(min_samples_leaf=leaf_size, class_weight=weights, **shared)


def _telling(features: Matrix, labels: np.ndarray, most: int) -> np.ndarray:
    """All features, or of too many those with the highest F statistic: between the classes, or for any label."""
    if features.shape[1] <= most:
        return np.arange(features.shape[1])
    with warnings.catch_warnings(action="ignore"):  # of constant features, which come last
        test = f_regression if label_type_of(labels) == "number" else f_classif
        statistic = np.fmax.reduce([test(features, each)[0] for each in labels.reshape(len(labels), -1).T])
    return np.sort(np.argsort(-statistic, kind="stable")[:most])


def _thresholds(values: np.ndarray, bins: int) -> np.ndarray:
    """Midpoints between neighbouring values: all of them, or those that give bins of about equal counts."""
    distinct, counts = np.unique(values, return_counts=True)
    midpoints = distinct[:-1] / 2 + distinct[1:] / 2
    if len(distinct) <= bins:
        return midpoints
    # One common value, such as a sparse column's 0, would otherwise take all the bins.
    filled = np.minimum(counts, len(values) / bins).cumsum()
    ends = np.searchsorted(filled, np.arange(1, bins) * filled[-1] / bins)
    return midpoints[np.unique(np.minimum(ends, len(midpoints) - 1))]


def _usual_share(columns: int) -> float:
    return min(1.0, max(8, math.sqrt(columns)) / columns)
