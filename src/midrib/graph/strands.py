"""Following each line through its crossings and forks."""

import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.graph.chains import Chains
from midrib.graph.ports import Ports

# Two lines can share a branch between junctions: a short one, or a longer one that is too wide
# for one line. Lengths are in the radii of its junctions.
_SHORT, _ALONGSIDE, _WIDE = 5, 16, 1.25
_MOST_SHARED = 3  # branches in a row
# In the units of a bend. Any line goes on below the first; below the second, one at each fork does.
_SMOOTH, _FORK = 1.5, 2.0
_EACH_SHARED, _SHARED_PORT = 0.03, 0.15
# A side strand is a bump if it is no longer than so many radii of its junction, or of its own.
_STUB, _STUMP = 3.5, 8


def follow(branches: Chains, ports: Ports) -> list[list[int]]:
    """Each strand, as the ports by which it enters its branches."""
    shared = _shareable(branches, ports)
    onward, crossed = _pair(*_candidates(ports, shared), ports.nodes.tolist(), shared.tolist())
    count = len(branches)
    seen = [branch in crossed for branch in range(count)]
    walks = []
    loose = [port for port, route in enumerate(onward) if not route]
    for start in (*loose, *range(0, 2 * count, 2)):  # what the loose ends leave are rings
        if not seen[start >> 1]:
            walk = [port := start]
            seen[port >> 1] = True
            while route := onward[port ^ 1]:
                walk += route
                if (port := route[-1]) == start:
                    walk.pop()
                    break
                seen[port >> 1] = True
            walks.append(walk)
    at_junction = ports.degrees[ports.nodes].reshape(-1, 2) > 2
    blobs = (ports.node_radii.reshape(-1, 2) * at_junction).sum(axis=1)
    own = branches.sums(branches.radii) / branches.sizes * (blobs > 0)
    stubs = (branches.lengths <= np.maximum(_STUB * blobs, _STUMP * own)).tolist()
    return [walk for walk in walks if len(walk) > 1 or not stubs[walk[0] >> 1] or onward[walk[0]]]


def _shareable(branches: Chains, ports: Ports) -> Mask:
    nodes = ports.nodes.reshape(-1, 2)
    between = (ports.degrees[nodes] > 2).all(axis=1) & (nodes[:, 0] != nodes[:, 1])
    lengths = (branches.lengths - 4) / ports.node_radii.reshape(-1, 2).max(axis=1).clip(0.5)
    # At both of its ends, against the widest of the others there.
    which, others = ports.beside(np.arange(len(ports.nodes)))
    rivals = np.zeros(len(ports.nodes))
    np.maximum.at(rivals, which, ports.radii[others])
    wide = branches.sums(branches.radii) / branches.sizes > _WIDE * rivals.reshape(-1, 2).max(
        axis=1
    )
    return np.asarray(between & (lengths < np.where(wide, _ALONGSIDE, _SHORT)))


def _candidates(ports: Ports, shared: Mask) -> tuple[list[float], list[list[int]]]:
    """The ways from one port to another, best first: that port, and those that the way enters."""
    routes = np.arange(len(ports.nodes))[:, None]
    arrivals, found = routes[:, 0], []
    for _ in range(_MOST_SHARED + 1):
        which, others = ports.beside(arrivals)
        routes = np.column_stack([routes[which], others])
        routes = routes[(routes[:, 1:-1] >> 1 != others[:, None] >> 1).all(axis=1)]
        found.append(routes[routes[:, 0] < routes[:, -1]])
        routes = routes[shared[routes[:, -1] >> 1] & (routes[:, -1] >> 1 != routes[:, 0] >> 1)]
        if not len(routes):
            break
        arrivals = routes[:, -1] ^ 1
    ones, others = (np.concatenate([each[:, k] for each in found]) for k in (0, -1))
    costs: Array = ports.bends(ones, others)
    costs += _EACH_SHARED * np.arange(len(found)).repeat(list(map(len, found)))
    # A line that runs right through a short branch says more than that branch's own direction.
    costs += _SHARED_PORT * (shared[ones >> 1] | shared[others >> 1])
    fair = np.split(costs < _FORK, np.cumsum(list(map(len, found[:-1])), dtype=int))
    ways = [way for each, kept in zip(found, fair, strict=True) for way in each[kept].tolist()]
    costs = costs[costs < _FORK]
    order = costs.argsort(kind="stable")
    return costs[order].tolist(), [ways[k] for k in order.tolist()]


def _pair(
    costs: list[float], ways: list[list[int]], nodes: list[int], shared: list[bool]
) -> tuple[list[tuple[int, ...]], set[int]]:
    """For each port, the ports that a line enters next if it leaves there; and what lines cross."""
    onward: list[tuple[int, ...]] = [()] * len(nodes)
    crossed: set[int] = set()
    passed: set[int] = set()  # nodes
    for cost, way in zip(costs, ways, strict=True):
        one, other = way[0], way[-1]
        if onward[one] or onward[other] or one >> 1 in crossed or other >> 1 in crossed:
            continue
        between = way[1:-1]
        if cost > _SMOOTH and (between or nodes[one] in passed):
            continue
        if between:
            # Else a trunk with close side branches could be followed twice, in alternate steps.
            taken = any(onward[port] or onward[port ^ 1] for port in between)
            if taken and (shared[one >> 1] or shared[other >> 1]):
                continue
            crossed.update(port >> 1 for port in between if not onward[port] + onward[port ^ 1])
        onward[one] = tuple(way[1:])
        onward[other] = (*(port ^ 1 for port in between[::-1]), one)
        passed.update([nodes[port] for port in way])
    return onward, crossed
