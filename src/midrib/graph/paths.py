"""The longest ways through a connected set of branches, as the ports by which each is entered."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

_FEW = 6  # branches, for which every trail can be tried


def longest_path(
    branches: list[int], ends: Sequence[Sequence[int]], lengths: Sequence[float]
) -> list[int]:
    """Between the two nodes that are furthest apart, by the shorter way round each loop.

    Two sweeps find it exactly in a tree.
    """
    if len(branches) < 2:
        return [2 * branch for branch in branches]
    leaving = _leaving(branches, ends)

    def sweep(origin: int) -> tuple[int, dict[int, int]]:
        arrivals: dict[int, int] = {}
        queue, furthest = [(0.0, origin, -1)], origin
        while queue:
            distance, node, port = heapq.heappop(queue)
            if node not in arrivals:
                arrivals[node], furthest = port, node
                for onward, other in leaving[node]:
                    if other not in arrivals:
                        heapq.heappush(queue, (distance + lengths[onward >> 1], other, onward))
        return furthest, arrivals

    origin = sweep(ends[branches[0]][0])[0]
    node, arrivals = sweep(origin)
    walk = []
    while node != origin:
        walk.append(port := arrivals[node])
        node = ends[port >> 1][port & 1]
    return walk[::-1]


def longest_trail(
    branches: list[int], ends: Sequence[Sequence[int]], lengths: Sequence[float]
) -> list[int]:
    """It may pass a node again, but no branch. Empty if there are more than a few branches."""
    if not 0 < len(branches) <= _FEW:
        return []
    leaving = _leaving(branches, ends)

    def onwards(node: int, used: frozenset[int]) -> tuple[float, list[int]]:
        best: tuple[float, list[int]] = 0, []
        for port, other in leaving[node]:
            if port >> 1 not in used:
                length, rest = onwards(other, used | {port >> 1})
                best = max(best, (length + lengths[port >> 1], [port, *rest]))
        return best

    return max(onwards(node, frozenset()) for node in leaving)[1]


def _leaving(
    branches: list[int], ends: Sequence[Sequence[int]]
) -> dict[int, list[tuple[int, int]]]:
    """For each node: its ports, and the node that each leads to."""
    leaving: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for branch in branches:
        start, end = ends[branch]
        leaving[start].append((2 * branch, end))
        leaving[end].append((2 * branch + 1, start))
    return leaving
