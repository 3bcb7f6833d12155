"""How much of a graph a step takes. This follows from the settings and the graph, and never from the machine."""

import math

from gearflow.catalogue.parts import choices
from gearflow.catalogue.settings import Settings

USUAL_CENTRES = 1024
FEWEST_GRAPHS, USUAL_GRAPHS = 8, 64
USUAL_STEPS = 10
USUAL_CLUSTER_NODES = 20_000
USUAL_LINK_STEPS, USUAL_LINKS = 3, 32_768


def batch_nodes(settings: Settings, nodes: int) -> int:
    """`batch_size`, of a graph with so many nodes."""
    if settings.training.batch_size != "auto":
        return min(settings.training.batch_size, nodes)
    if settings.batching == "neighbours":
        return min(USUAL_CENTRES, nodes)
    return min(math.ceil(nodes / USUAL_STEPS), USUAL_CLUSTER_NODES)


def batch_graphs(settings: Settings, graphs: int) -> int:
    """`batch_size`, for so many training graphs. A few get small batches, so that an epoch still has some steps."""
    if settings.training.batch_size != "auto":
        return settings.training.batch_size
    return min(max(graphs // USUAL_STEPS, FEWEST_GRAPHS), USUAL_GRAPHS)


def batch_links(settings: Settings, links: int) -> int:
    """`batch_size`, for so many training links. A step hides its own, so one with all of them would see no graph."""
    if settings.training.batch_size != "auto":
        return min(settings.training.batch_size, math.ceil(links / 2))
    return min(math.ceil(links / USUAL_LINK_STEPS), USUAL_LINKS)


def fan_outs(settings: Settings) -> list[int]:
    """One for each hop, and none for a model that reads no edges."""
    depth, fan_out = settings.depth, settings.training.fan_out
    built_in = depth.norm in ("none", *choices("norm")) and depth.skip in ("none", *choices("skip"))
    if settings.layer.backbone == "linear" and built_in:
        return []
    return fan_out if isinstance(fan_out, list) else [fan_out] * settings.size.layers


def expected_reach(settings: Settings, nodes: int, edges: int) -> list[int]:
    """About how many nodes lie within no hop of a batch, within one, and so on. It errs high on clustered graphs.

    A node at the end of an edge often has more edges than the mean, so it is taken to draw up to twice that.
    """
    reach = [ring := batch_nodes(settings, nodes)]
    for fan_out in fan_outs(settings):
        draws = ring * min(fan_out, 4 * edges / nodes)
        reach.append(reach[-1] + (ring := math.ceil((nodes - reach[-1]) * -math.expm1(-draws / nodes))))
    return reach
