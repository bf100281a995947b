"""Each object as a tree that grows from its thickest part: Strahler orders and branching angles."""

import numpy as np

from midrib.base.arrays import Array
from midrib.graph.graph import Graph

_BODY = 1.7  # a junction so many times as wide as any of its branches is a cell body


def parents_and_orders(graph: Graph) -> tuple[Array, Array, list[int]]:
    """For each branch: the port by which it is entered, its parent's port there, and its order.

    A first branch has -1 for a parent. One that closes a loop counts as a tip.
    """
    nodes, count = graph.ends.ravel().tolist(), len(graph.branches)
    leaving: list[list[int]] = [[] for _ in range(len(graph.nodes))]
    for port, node in enumerate(nodes):
        leaving[node].append(port)
    entries, parents, grown = [-1] * count, [-1] * count, []
    arrivals = dict.fromkeys(queue := _roots(graph), -1)
    for node in queue:  # grows while it is read
        for port in leaving[node]:
            if entries[branch := port >> 1] < 0:
                entries[branch], parents[branch] = port, arrivals[node]
                grown.append(branch)
                if (far := nodes[port ^ 1]) not in arrivals:
                    arrivals[far] = port ^ 1
                    queue.append(far)
    orders, highest, ties = [1] * count, [0] * count, [0] * count
    for branch in grown[::-1]:
        orders[branch] = order = max(highest[branch] + (ties[branch] > 1), 1)
        if (parent := parents[branch] >> 1) >= 0 and order >= highest[parent]:
            ties[parent] = 1 + ties[parent] * (order == highest[parent])
            highest[parent] = order
    return np.array(entries, int), np.array(parents, int), orders


def _roots(graph: Graph) -> list[int]:
    """Each object's cell body, or else the free end of its thickest, then longest, branch."""
    branches, nodes = graph.branches, graph.ends.ravel()
    middles = branches.radii[(branches.firsts + branches.lasts) // 2].repeat(2)
    widest = np.zeros(len(graph.nodes))
    np.maximum.at(widest, nodes, middles)
    own = branches.radii[branches.outermost]
    body = (graph.degrees[nodes] > 2) & (own > _BODY * widest[nodes])
    free = graph.degrees[nodes] == 1
    # In steps of a fifth, so that a pixel's noise does not choose among equals.
    thickness = np.rint(5 * np.log(np.where(body, own, middles).clip(0.5)))
    ranked = np.lexsort((own, branches.lengths.repeat(2), thickness, body | free))
    best = zip(graph.node_objects[nodes[ranked]].tolist(), nodes[ranked].tolist(), strict=True)
    return list(dict(best).values())
