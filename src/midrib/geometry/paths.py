"""The longest path through a graph of branches."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

Edge = tuple[int, int, float]  # two nodes, and a length
Step = tuple[int, bool]  # an edge, and whether it is walked from its first node


def longest_path(edges: Sequence[Edge]) -> list[Step]:
    """The path between the two nodes that are furthest apart in a connected graph.

    Two sweeps find it exactly in a tree. With loops it takes the shorter way round each, unless
    one edge alone, such as a ring, is longer than all of it.
    """
    leaving: dict[int, list[tuple[int, float, Step]]] = defaultdict(list)
    for number, (start, end, length) in enumerate(edges):
        leaving[start].append((end, length, (number, True)))
        leaving[end].append((start, length, (number, False)))

    def sweep(origin: int) -> tuple[int, float, dict[int, Step]]:
        arrivals: dict[int, Step] = {}
        queue, furthest = [(0.0, origin, (-1, True))], (origin, 0.0)
        while queue:
            distance, node, step = heapq.heappop(queue)
            if node not in arrivals:
                arrivals[node], furthest = step, (node, distance)
                for other, length, onward in leaving[node]:
                    if other not in arrivals:
                        heapq.heappush(queue, (distance + length, other, onward))
        return *furthest, arrivals

    origin = sweep(edges[0][0])[0]
    node, distance, arrivals = sweep(origin)
    longest = max(range(len(edges)), key=lambda number: edges[number][2])
    if edges[longest][2] >= distance:
        return [(longest, True)]
    path = []
    while node != origin:
        path.append(arrivals[node])
        number, forwards = path[-1]
        node = edges[number][0] if forwards else edges[number][1]
    return path[::-1]
