"""Where two lines cross aslant, thinning leaves two junctions and a link. This makes them one."""

from dataclasses import replace

import numpy as np

from midrib.base.arrays import Array
from midrib.graph.chains import Chains
from midrib.graph.graph import Graph

_LINK_RADII, _LINK_PIXELS = 6.5, 8  # the longest link: that of lines which cross at 20 degrees
_STRAIGHT = 0.75  # the bend that each line may have


def merge_crossings(graph: Graph) -> Graph:
    """For a graph fresh from tracing: its numbers are given anew."""
    links = _links(graph)
    if not len(links):
        return graph
    branches, (kept, gone) = graph.branches, graph.ends[links].T
    middles = (branches.firsts[links] + branches.lasts[links]) // 2
    # Each of the four arms runs on along the link, to its middle.
    stubs = np.full((len(graph.nodes), 2), -1)
    stubs[kept] = np.column_stack([branches.firsts[links], middles])
    stubs[gone] = np.column_stack([branches.lasts[links], middles])
    arms = np.delete(np.arange(len(branches)), links)
    own = branches.outermost.reshape(-1, 2)[arms]
    stretches = np.stack(
        [stubs[graph.ends[arms, 0], ::-1], own, stubs[graph.ends[arms, 1]]], axis=1
    )
    present = stretches[..., 0] >= 0
    starts, stops = stretches[present].T
    longer = branches.spliced(starts, stops, present.sum(axis=1))

    merged = np.arange(len(graph.nodes))
    merged[gone] = kept
    left = merged == np.arange(len(merged))
    places = (left.cumsum() - 1)[merged]
    ranks = np.concatenate([places[kept], places[graph.nodes.chain_of]])
    points = np.concatenate([branches.points[middles], graph.nodes.points])
    radii = np.concatenate([branches.radii[middles], graph.nodes.radii])
    fresh = np.ones(len(ranks), bool)
    centres = np.full((len(merged), 2), -1)
    centres[places[kept]] = points[: len(links)]
    fresh[len(links) :] = (points != centres[ranks])[len(links) :].any(axis=1)
    order = fresh.nonzero()[0][ranks[fresh].argsort(kind="stable")]
    nodes = Chains(points[order], radii[order], np.r_[0, np.bincount(ranks[fresh]).cumsum()])
    reaches = graph.reaches.copy()
    reaches[kept] += branches.sizes[links] // 2
    return replace(
        graph,
        nodes=nodes,
        node_numbers=np.arange(1, len(nodes) + 1),
        owners=graph.owners[left],
        reaches=reaches[left].round(2),
        flat=graph.flat[left],
        branches=longer,
        branch_numbers=np.arange(1, len(arms) + 1),
        ends=places[graph.ends[arms]],
        issued=graph.issued._replace(nodes=len(nodes), branches=len(arms)),
    )


def _links(graph: Graph) -> Array:
    """The short branches across which four arms make two straight lines; no two at one node."""
    ends, branches = graph.ends, graph.branches
    forks = (graph.degrees[ends] == 3).all(axis=1) & (ends[:, 0] != ends[:, 1])
    longest = _LINK_RADII * branches.radii[branches.firsts] + _LINK_PIXELS
    [links] = (forks & (branches.sizes <= longest)).nonzero()
    if not len(links):
        return np.zeros(0, int)
    ports = graph.ports
    here, there = (ports.beside(2 * links + side)[1].reshape(-1, 2) for side in (0, 1))
    bends = ports.bends(here[:, [0, 1, 0, 1]], there[:, [0, 1, 1, 0]])
    worst = bends.reshape(-1, 2, 2).max(axis=2).min(axis=1)
    longest = _LINK_RADII * ports.radii[np.hstack([here, there])].mean(axis=1) + _LINK_PIXELS
    alone = (ports.nodes[here ^ 1] != ends[links, 1:]).all(axis=1)  # else they close a small loop
    good = (worst < _STRAIGHT) & (branches.sizes[links] <= longest) & alone
    chosen, taken = [], set[int]()
    for link in links[good][worst[good].argsort()].tolist():
        if taken.isdisjoint(nodes := ends[link].tolist()):
            taken.update(nodes)
            chosen.append(link)
    return np.array(chosen, int)
