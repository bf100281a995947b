"""A graph while it is being edited. Whatever is not touched keeps its number."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from midrib.base.arrays import Array, Shape
from midrib.geometry import curves
from midrib.geometry.regions import Region
from midrib.geometry.tracing import join
from midrib.graph.chains import Chains
from midrib.graph.graph import Graph, Issued

_CUT_REACH = 0.5  # so that the two sides of a cut add up to the whole


@dataclass(slots=True)
class DraftNode:
    points: Array
    radii: Array
    owner: int
    reach: float
    flat: bool = False
    hollow: bool = False


@dataclass(slots=True)
class DraftBranch:
    start: int
    end: int
    points: Array
    radii: Array

    def leaving(self, node: int) -> "DraftBranch":
        if self.start == node:
            return self
        return DraftBranch(self.end, self.start, self.points[::-1], self.radii[::-1])


class Draft:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._nodes_issued, self._branches_issued, self._objects_issued = graph.issued
        columns = graph.node_numbers, graph.owners, graph.reaches, graph.flat, graph.holes > 0
        self.nodes = {
            number: DraftNode(*own, *rest)
            for own, (number, *rest) in zip(
                _parts(graph.nodes), zip(*(c.tolist() for c in columns), strict=True), strict=True
            )
        }
        self.branches: dict[int, DraftBranch] = {}
        self.at: dict[int, list[int]] = defaultdict(
            list
        )  # a node's branches; a loop is there twice
        ends = graph.node_numbers[graph.ends].tolist()
        numbers = graph.branch_numbers.tolist()
        for number, (start, end), own in zip(numbers, ends, _parts(graph.branches), strict=True):
            self._put(number, DraftBranch(start, end, *own))
        self.clipped: set[int] = set()  # nodes at which a region has cut the skeleton off
        self._touched: set[int] = set()
        self._changed: set[int] = set()  # objects

    def add_node(self, point: Array, radius: float, owner: int) -> int:
        self._nodes_issued += 1
        node = DraftNode(point[None], np.array([radius]), owner, _CUT_REACH)
        self.nodes[self._nodes_issued] = node
        return self._nodes_issued

    def add_branch(self, branch: DraftBranch, number: int | None = None) -> None:
        if number is None:
            number = self._branches_issued = self._branches_issued + 1
        self._put(number, branch)
        self._touch(branch)

    def remove_branch(self, number: int) -> DraftBranch:
        branch = self.branches.pop(number)
        self.at[branch.start].remove(number)
        self.at[branch.end].remove(number)
        self._touch(branch)
        return branch

    def remove_node(self, number: int) -> None:
        for branch in set(self.at[number]):
            self.remove_branch(branch)
        self._changed.add(self.nodes.pop(number).owner)

    def keep_stretches(self, number: int, stretches: list[tuple[int, int]]) -> list[int]:
        """Keep only those parts of a branch, the longest by its number. Returns the new nodes."""
        branch, made = self.remove_branch(number), dict[int, int]()
        owner, last = self.nodes[branch.start].owner, len(branch.radii) - 1
        known = {0: branch.start, last: branch.end}
        stretches = sorted((s for s in stretches if s[1] > s[0]), key=lambda s: s[0] - s[1])
        for rank, (first, stop) in enumerate(stretches):
            for index in {first, stop} - known.keys() - made.keys():
                made[index] = self.add_node(branch.points[index], branch.radii[index], owner)
            part, nodes = slice(first, stop + 1), known | made
            piece = DraftBranch(nodes[first], nodes[stop], branch.points[part], branch.radii[part])
            self.add_branch(piece, None if rank else number)
        return list(made.values())

    def link(self, one: int, other: int) -> None:
        """Add a straight branch between two nodes."""
        ends = [np.append(self.nodes[n].points[0], self.nodes[n].radii[0]) for n in (one, other)]
        line = curves.rasterise(ends[0][None], ends[1][None])
        points = np.rint(line[:, :2]).astype(int)
        kept = np.r_[True, (points[1:] != points[:-1]).any(axis=1)]
        kept[-1] |= kept.sum() == 1
        self.add_branch(DraftBranch(one, other, points[kept], line[kept, 2]))

    def finished(self, shape: Shape | None) -> Graph:
        """With no `shape`, the objects' areas and contacts with the border stay as they were."""
        for number in sorted(self._touched & self.nodes.keys()):
            self._settle(number)
        regions = dict(self.graph.regions) if shape is None else self._regroup(shape)
        node_numbers, branch_numbers = sorted(self.nodes), sorted(self.branches)
        nodes = [self.nodes[number] for number in node_numbers]
        branches = [self.branches[number] for number in branch_numbers]
        ends = np.array([(each.start, each.end) for each in branches], int).reshape(-1, 2)
        return replace(
            self.graph,
            nodes=Chains.of([n.points for n in nodes], [n.radii for n in nodes]),
            node_numbers=np.array(node_numbers, int),
            owners=np.array([each.owner for each in nodes], int),
            reaches=np.array([each.reach for each in nodes], float).round(2),
            flat=np.array([each.flat for each in nodes], bool),
            branches=Chains.of([b.points for b in branches], [b.radii for b in branches]),
            branch_numbers=np.array(branch_numbers, int),
            ends=np.searchsorted(node_numbers, ends),
            regions=dict(sorted(regions.items())),
            issued=Issued(self._nodes_issued, self._branches_issued, self._objects_issued),
        )

    def _put(self, number: int, branch: DraftBranch) -> None:
        self.branches[number] = branch
        self.at[branch.start].append(number)
        self.at[branch.end].append(number)

    def _touch(self, branch: DraftBranch) -> None:
        self._touched |= {branch.start, branch.end}
        self._changed |= {self.nodes[branch.start].owner, self.nodes[branch.end].owner}

    def _settle(self, number: int) -> None:
        """A node with no branch goes, and the two branches of one become one."""
        node, own = self.nodes[number], self.at[number]
        if node.hollow and own:
            return
        if len(set(own)) == len(own) == 2:
            longer, shorter = sorted(own, key=lambda each: (-len(self.branches[each].radii), each))
            forwards = self.branches[longer].end == number
            back, on = (self.remove_branch(each).leaving(number) for each in (longer, shorter))
            whole = DraftBranch(back.end, on.end, *_through(node, back, on))
            if not forwards:
                whole = DraftBranch(whole.end, whole.start, whole.points[::-1], whole.radii[::-1])
            self.add_branch(whole, longer)
        if not self.at[number]:
            del self.nodes[number]
        elif len(own) == 1 and len(node.radii) > 1:
            node.points, node.radii = node.points[:1], node.radii[:1]
            node.reach = min(node.reach, float(node.radii[0]))

    def _regroup(self, shape: Shape) -> dict[int, Region]:
        """Each connected piece is an object. The largest heir of an old one keeps its number."""
        before = self.graph
        regions = {n: each for n, each in before.regions.items() if n not in self._changed}
        members = [n for n, node in self.nodes.items() if node.owner in self._changed]
        places = {number: place for place, number in enumerate(members)}
        edges = [
            (places[b.start], places[b.end]) for b in self.branches.values() if b.start in places
        ]
        pieces: dict[int, list[int]] = defaultdict(list)
        for number, leader in zip(
            members, join(len(members), np.array(edges, int))[0], strict=True
        ):
            pieces[leader].append(number)
        # A mask's area is shared out by the ribbons that the branches cover.
        ribbons = np.bincount(
            before.branch_objects, before.branches.sums(before.branches.radii), len(before.regions)
        )
        whole = dict(zip(before.regions, ribbons.tolist(), strict=True))
        heirs = [(self._ribbons(nodes), nodes) for nodes in pieces.values()]
        for shares, nodes in sorted(heirs, key=lambda heir: -sum(heir[0].values())):
            eldest = max(shares, key=lambda owner: (shares[owner], -owner))
            if (number := eldest) in regions:
                number = self._objects_issued = self._objects_issued + 1
            area = before.regions[eldest].area and sum(
                (before.regions[owner].area or 0) * (share / whole[owner] if whole[owner] else 1)
                for owner, share in shares.items()
            )
            cut_off = not self.clipped.isdisjoint(nodes) or (
                any(before.regions[owner].touches_border for owner in shares)
                and self._nears_border(nodes, shape)
            )
            regions[number] = Region(before.regions[eldest].label, area, cut_off)
            for each in nodes:
                self.nodes[each].owner = number
        return regions

    def _ribbons(self, nodes: list[int]) -> dict[int, float]:
        """How much of the piece each old object gave."""
        shares: dict[int, float] = defaultdict(float)
        for number in nodes:
            halves = (float(self.branches[each].radii.sum()) / 2 for each in self.at[number])
            shares[self.nodes[number].owner] += sum(halves)
        return shares

    def _nears_border(self, nodes: list[int], shape: Shape) -> bool:
        parts = [self.nodes[n] for n in nodes] + [
            self.branches[b] for n in nodes for b in self.at[n]
        ]
        points = np.concatenate([each.points for each in parts])
        inset = np.minimum(points, np.subtract(shape, 1) - points).min(axis=1)
        return bool((inset <= 1.5 * np.concatenate([each.radii for each in parts]) + 1).any())


def _parts(chains: Chains) -> list[tuple[Array, Array]]:
    return [(chains.points[a:b], chains.radii[a:b]) for a, b in pairwise(chains.bounds.tolist())]


def _through(node: DraftNode, back: DraftBranch, on: DraftBranch) -> tuple[Array, Array]:
    """From the far end of one to that of the other, by the shortest way through their node."""
    near = len(node.radii) + 2  # only so many pixels of either can lie in the node, or beside it
    sides = [np.column_stack([each.points, each.radii]) for each in (back, on)]
    heads = [side[: min(near, len(side) - 1) + 1] for side in sides]
    local = np.concatenate([*heads, np.column_stack([node.points, node.radii])]).tolist()
    radii = {(row, column): radius for row, column, radius in local}
    start, goal = (tuple(head[-1, :2].tolist()) for head in heads)
    routes, queue = {start: [start]}, [start]
    for row, column in queue:  # grows while it is read
        for step in np.ndindex(3, 3):
            if (
                pixel := (row + step[0] - 1, column + step[1] - 1)
            ) in radii and pixel not in routes:
                routes[pixel] = [*routes[row, column], pixel]
                queue.append(pixel)
    if goal in routes and goal != start and back.end != on.end:
        middle = np.array([(*pixel, radii[pixel]) for pixel in routes[goal]])
        whole = np.concatenate([sides[0][len(heads[0]) :][::-1], middle, sides[1][len(heads[1]) :]])
    else:  # a small loop would shrink to nothing
        whole = np.concatenate([sides[0][::-1], sides[1][1:]])
    return whole[:, :2].astype(int), whole[:, 2]
