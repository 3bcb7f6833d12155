"""The non-links that validation and test links are ranked against. None is a known edge, or joins a node to itself."""

import numpy as np
from scipy.sparse import csr_array

from gearflow.common.seeds import stream
from gearflow.data.graph import Graph
from gearflow.errors import InputError
from gearflow.tasks.links.closeness import Closeness
from gearflow.tasks.links.pairs import NonLinks, links_of, second_kind_of
from gearflow.tasks.seams import Examples

HARD_FOR_EACH_END = 250
MOST_LINKS_WITH_HARD = 20_000


def uniform(graph: Graph, trained_on: csr_array, parts: list[np.ndarray], seed: int) -> list[Examples]:
    """Each part's links, and then as many non-links, which no other part has. A dense graph may have fewer to give."""
    non_links, sizes = NonLinks(links_of(graph.adjacency), second_kind_of(graph)), np.array(list(map(len, parts)))
    if non_links.count < sizes.sum():
        sizes = 1 + sizes * (non_links.count - len(parts)) // sizes.sum()
    drawn = non_links.draw_distinct(sizes.sum(), np.random.default_rng(stream(seed, "non-links")))
    return [
        Examples(np.concatenate([links, others]), np.repeat([1, 0], [len(links), len(others)]))
        for links, others in zip(parts, np.split(drawn, sizes.cumsum()[:-1]), strict=True)
    ]


def hard(graph: Graph, trained_on: csr_array, parts: list[np.ndarray], seed: int) -> list[Examples]:
    """After HeaRT (Li et al., 2023): each link is followed by non-links of its own, which keep one of its ends.

    The other end is among the closest by resource allocation, by personalised PageRank or by the features' cosine.
    """
    if (count := sum(map(len, parts))) > MOST_LINKS_WITH_HARD:
        raise InputError(
            f"negatives: hard ranks each of the {count:,} validation and test links against {2 * HARD_FOR_EACH_END} "
            f"pairs, and takes at most {MOST_LINKS_WITH_HARD:,} links. Raise the split's `train`, or use uniform."
        )
    closeness = Closeness(trained_on, graph.adjacency, second_kind_of(graph), HARD_FOR_EACH_END)
    measures = [closeness.by_common_neighbours(), closeness.by_walks()]
    if not graph.structural:  # as the data has them, since all models must meet the same negatives
        measures.append(closeness.by_cosine(graph.features))
    random, ends = np.random.default_rng(stream(seed, "non-links")), np.unique(np.concatenate(parts))
    found = closeness.closest(ends, measures, random.permutation(graph.nodes), random.permutation(graph.nodes))
    own = {end: np.column_stack([np.full(len(others), end), others]) for end, others in zip(ends, found, strict=True)}

    def examples(links: np.ndarray) -> Examples:
        groups = [np.concatenate([link[None], own[link[0]], own[link[1]]]) for link in links]
        truth = np.concatenate([np.arange(len(group)) == 0 for group in groups]).astype(np.int64)
        if truth.all():
            raise InputError("negatives: hard finds no node that the held-out links' ends lack a link to. Use uniform.")
        return Examples(np.sort(np.concatenate(groups)), truth)

    return list(map(examples, parts))
