"""From a thin set of pixels to nodes and branches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from midrib.base.arrays import Array


@dataclass(frozen=True)
class Trace:
    """A graph over pixels, which are named by their index in the set."""

    clumps: list[list[int]]  # each node's pixels, its centre first
    ends: Array  # (B, 2): each branch's two nodes
    path: Array  # all branches end to end, each from one node's centre to the other's
    bounds: Array  # (B + 1,): branch b is path[bounds[b]:bounds[b + 1]]

    @cached_property
    def centres(self) -> Array:
        return np.array([clump[0] for clump in self.clumps], int)

    @cached_property
    def degrees(self) -> Array:
        return np.bincount(self.ends.ravel(), minlength=len(self.clumps))

    @cached_property
    def free(self) -> Array:
        """(B, 2): which ends of each branch are loose. A clump is not: it may enclose a hole."""
        single = np.array([len(clump) == 1 for clump in self.clumps], bool)
        return np.asarray((single & (self.degrees == 1))[self.ends])

    @cached_property
    def sizes(self) -> Array:
        """How many entries of `path` each branch has."""
        return np.asarray(self.bounds[1:] - self.bounds[:-1])

    @cached_property
    def branch_of(self) -> Array:
        """The branch of each entry of `path`."""
        return np.arange(len(self.ends)).repeat(self.sizes)

    @cached_property
    def node_pieces(self) -> Array:
        """The connected piece of each node, numbered from 0."""
        leaders = np.array(join(len(self.clumps), self.ends)[0], int)
        return np.asarray(((leaders == np.arange(len(leaders))).cumsum() - 1)[leaders])

    @cached_property
    def pixel_pieces(self) -> Array:
        """The connected piece of each pixel."""
        pixels = np.array([pixel for clump in self.clumps for pixel in clump], int)
        pieces = np.zeros(max(pixels.max(initial=-1), self.path.max(initial=-1)) + 1, int)
        pieces[pixels] = np.repeat(self.node_pieces, [len(clump) for clump in self.clumps])
        pieces[self.path] = self.node_pieces[self.ends[self.branch_of, 0]]
        return pieces


def join(nodes: int, edges: Array) -> tuple[list[int], list[bool]]:
    """Add edges in order: the lowest node of each node's piece, and which edges closed a loop."""
    leader = list(range(nodes))

    def find(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    closing = []
    for start, end in edges.tolist():
        low, high = sorted((find(start), find(end)))
        leader[high] = low
        closing.append(low == high)
    return [find(node) for node in range(nodes)], closing


def trace(table: Array) -> Trace:
    """Trace a neighbour table. Every pixel ends up in a node or on a branch.

    Touching junction pixels are one node. A lone pixel is a node with no branch, and a ring
    gets one node, at its first pixel. A branch that has one free end starts there.
    """
    count = table.shape[1]
    linked = table < count
    degree = linked.sum(axis=0)
    # Along a branch, the next pixel is the sum of both neighbours less the previous one.
    both = (table * linked).sum(axis=0).tolist()
    special = np.concatenate([(degree < 2).nonzero()[0], (degree > 2).nonzero()[0]])
    around = {
        pixel: [other for other in row if other < count]
        for pixel, row in zip(special.tolist(), table.take(special, 1).T.tolist(), strict=True)
    }
    clumps, node_of = _clumps(around)
    ends: list[tuple[int, int]] = []
    path: list[int] = []
    bounds = [0]
    arrivals: set[tuple[int, int]] = set()

    def walk(previous: int, pixel: int) -> None:
        start = node_of[previous]
        if previous != clumps[start][0]:
            path.append(clumps[start][0])
        path.append(previous)
        while pixel not in node_of:
            path.append(pixel)
            previous, pixel = pixel, both[pixel] - previous
        end = node_of[pixel]
        path.append(pixel)
        if pixel != clumps[end][0]:
            path.append(clumps[end][0])
        arrivals.add((pixel, previous))
        ends.append((start, end))
        bounds.append(len(path))

    for pixel, others in around.items():
        for other in others:
            if node_of.get(other) != node_of[pixel] and (pixel, other) not in arrivals:
                walk(pixel, other)

    on_ring = degree == 2
    on_ring[open_path := np.array(path, int)] = False
    for pixel in on_ring.nonzero()[0].tolist():
        if on_ring[pixel]:
            node_of[pixel] = len(clumps)
            clumps.append([pixel])
            walk(pixel, int(table[:, pixel].min()))
            on_ring[path[bounds[-2] :]] = False
    whole_path = np.concatenate([open_path, np.array(path[len(open_path) :], int)])
    return Trace(clumps, np.array(ends, int).reshape(-1, 2), whole_path, np.array(bounds))


def _clumps(around: dict[int, list[int]]) -> tuple[list[list[int]], dict[int, int]]:
    """Group the pixels that are not in mid-branch into nodes."""
    clumps: list[list[int]] = []
    node_of: dict[int, int] = {}
    for seed, others in around.items():
        if seed in node_of:
            continue
        node_of[seed] = len(clumps)
        clump = [seed]
        if len(others) > 2:
            for pixel in clump:  # grows while it is read
                for other in around[pixel]:
                    if other not in node_of and len(around.get(other, ())) > 2:
                        node_of[other] = len(clumps)
                        clump.append(other)
        if len(clump) > 2:
            inside = set(clump)
            clump.sort(key=lambda pixel: -len(inside.intersection(around[pixel])))
        clumps.append(clump)
    return clumps, node_of
