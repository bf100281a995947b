"""The graph itself, in pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from midrib.base.arrays import Array, Mask, Shape, rescaled
from midrib.geometry import pixels
from midrib.geometry.pose import Pose
from midrib.geometry.regions import Region
from midrib.geometry.spine import Spine
from midrib.graph import paths, strands
from midrib.graph.chains import Chains
from midrib.graph.contacts import contacts
from midrib.graph.ports import Ports

Walk = list[int]  # the ports by which it enters one branch after another


class Strands(NamedTuple):
    chains: Chains
    objects: Array  # by index
    reaches: Array  # (K, 2)
    courses: Array  # the one that each is, or is a part of


class Issued(NamedTuple):
    """The highest numbers so far. None is ever given twice."""

    nodes: int
    branches: int
    objects: int


@dataclass(frozen=True, eq=False)
class Graph:
    """Arrays with an entry for each node or branch. Both are in the order of their numbers."""

    nodes: Chains  # the pixels of each, its centre first
    node_numbers: Array
    owners: Array  # each node's object, by number
    reaches: (
        Array  # from an end to the outline ahead of it; from a junction, to where its arms part
    )
    flat: Mask  # whether that outline is square
    branches: Chains  # from the centre of one node to that of another
    branch_numbers: Array
    ends: Array  # (B, 2): each branch's nodes, by index
    regions: Mapping[int, Region]  # by object number, in order
    issued: Issued
    # A pixel's height over its width when it was traced. Radii count in their geometric mean.
    aspect: float = 1

    @classmethod
    def traced(cls, spine: Spine, regions: list[Region] | None = None) -> Self:
        """With no regions, each connected piece is an object, numbered from the top."""
        trace = spine.trace
        if regions is None:
            pieces = trace.pixel_pieces
            numbers = pixels.distinct(pieces).argsort().argsort() + 1
            owners, regions = numbers[trace.node_pieces], [Region(None, None, False)] * len(numbers)
        else:
            owners = spine.regions[trace.centres] + 1
        members = np.array([pixel for clump in trace.clumps for pixel in clump], int)
        bounds = np.cumsum([0, *map(len, trace.clumps)])
        nodes = Chains(spine.points.take(members, axis=0), spine.radii[members], bounds)
        path = spine.points.take(trace.path, axis=0), spine.radii[trace.path]
        return cls(
            nodes,
            np.arange(1, len(nodes) + 1),
            owners,
            spine.radii[trace.centres].astype(float).round(2),
            np.zeros(len(nodes), bool),
            Chains(*path, trace.bounds),
            np.arange(1, len(trace.ends) + 1),
            trace.ends,
            dict(enumerate(regions, 1)),
            Issued(len(nodes), len(trace.ends), len(regions)),
        )

    def out_of(self, pose: Pose, shape: Shape) -> Self:
        """Back in the picture, from the pose in which it was traced."""
        nodes, branches = (
            replace(each, points=pose.undone(each.points, shape))
            for each in (self.nodes, self.branches)
        )
        return replace(self, nodes=nodes, branches=branches)

    def squeezed(self, before: Shape, after: Shape) -> Self:
        """Back on oblong pixels, from a copy of the picture that was stretched to square them."""
        shares = np.divide(after, before)
        shrink = float(shares.prod()) ** 0.5

        def moved(chains: Chains) -> Chains:
            points = np.rint(rescaled(chains.points, before, after)).astype(int)
            kept = np.ones(len(points), bool)
            kept[1:] = (points[1:] != points[:-1]).any(axis=1)
            kept[chains.firsts] = True
            kept[chains.lasts] |= chains.sums(kept.astype(int)) < np.minimum(chains.sizes, 2)
            radii = (shrink * chains.radii[kept].astype(float)).round(2).astype(np.float32)
            return Chains(points[kept], radii, np.r_[0, kept.cumsum()][chains.bounds])

        regions = {
            number: each._replace(area=each.area and each.area * shrink**2)
            for number, each in self.regions.items()
        }
        return replace(
            self,
            nodes=moved(self.nodes),
            branches=moved(self.branches),
            reaches=(shrink * self.reaches).round(2),
            regions=regions,
            aspect=float(shares[1] / shares[0]),
        )

    @cached_property
    def degrees(self) -> Array:
        return np.bincount(self.ends.ravel(), minlength=len(self.nodes))

    @cached_property
    def centres(self) -> Array:
        return self.nodes.points.take(self.nodes.firsts, axis=0)

    @cached_property
    def object_numbers(self) -> Array:
        return np.array(list(self.regions), int)

    @cached_property
    def node_objects(self) -> Array:
        """Each node's object, by index."""
        return self.object_numbers.searchsorted(self.owners)

    @cached_property
    def branch_objects(self) -> Array:
        return np.asarray(self.node_objects[self.ends[:, 0]])

    @cached_property
    def holes(self) -> Array:
        """How many each node's own pixels enclose."""
        holes = np.zeros(len(self.nodes), int)
        # An end that a merged crossing or an edit left beside its centre is no piece of its own.
        [large] = (self.nodes.sizes[self.nodes.chain_of] >= 4).nonzero()
        if len(large):
            owners = self.nodes.chain_of[large]
            spine = Spine.of(self.nodes.points[large], self.nodes.radii[large], owners)
            euler = np.bincount(spine.regions, pixels.euler_shares(spine.table), len(holes))
            holes[owners] = (1 - euler[owners]).clip(0)
        return holes

    @cached_property
    def loops(self) -> Array:
        """Of each object."""
        count = len(self.regions)
        per_node = self.degrees / 2 - 1 + self.holes
        return np.rint(1 + np.bincount(self.node_objects, per_node, count)).astype(int).clip(0)

    @cached_property
    def discs(self) -> tuple[Array, Array]:
        """The point and radius of each of its pixels, once, in reading order."""
        both = self.nodes.followed_by(self.branches)
        order = pixels.reading_order(both.points)
        return both.points.take(order, axis=0), both.radii[order]

    @cached_property
    def ports(self) -> Ports:
        return Ports.of(self.branches, self.ends, self.degrees, self.reaches)

    @cached_property
    def courses(self) -> list[Walk]:
        """Its lines, followed through crossings: by object, and then from the longest down."""
        if self.degrees.max(initial=0) > 2:
            walks = strands.follow(self.branches, self.ports)
        else:
            walks = [[2 * branch] for branch in range(len(self.branches))]
        objects = self.branch_objects.tolist()
        return sorted(walks, key=lambda walk: (objects[walk[0] >> 1], -self._length(walk)))

    @cached_property
    def strands(self) -> Strands:
        """The courses, parted where two individuals touch."""
        whole, ends = self.branches.walked(self.courses), self.terminals(self.courses)
        cuts = contacts(whole)
        starts, stops = (
            np.sort(np.concatenate([each, cuts])) for each in (whole.firsts, whole.lasts)
        )
        courses = whole.chain_of[starts]
        outer = np.column_stack([starts == whole.firsts[courses], stops == whole.lasts[courses]])
        objects = self.node_objects[ends[courses, 0]]
        chains = whole.spliced(starts, stops, np.ones(len(starts), int)) if len(cuts) else whole
        return Strands(chains, objects, self.reaches_at(ends)[courses] * outer, courses)

    def reaches_at(self, nodes: Array) -> Array:
        """A curve that ends on another reaches no further."""
        return np.asarray(self.reaches[nodes] * (self.degrees[nodes] < 2))

    def _longest_walks(self) -> list[Walk]:
        """For each object; empty for one that is a point."""
        ends, lengths = self.ends.tolist(), self._lengths
        own: list[list[int]] = [[] for _ in self.regions]
        for branch, owner in enumerate(self.branch_objects.tolist()):
            own[owner].append(branch)
        axes = [paths.longest_path(each, ends, lengths) for each in own]
        [looped] = self.loops.nonzero()
        if len(looped):  # the shorter way round a coil would cut it short
            longest = {self.branch_objects[walk[0] >> 1]: walk for walk in self.courses[::-1]}
            for owner in looped.tolist():
                others = longest.get(owner, []), paths.longest_trail(own[owner], ends, lengths)
                axes[owner] = max(*others, axes[owner], key=lambda w: round(self._length(w), 6))
        return axes

    def terminals(self, walks: list[Walk]) -> Array:
        """(K, 2): the nodes at which each starts and ends."""
        ports = np.array([(walk[0], walk[-1] ^ 1) for walk in walks], int).reshape(-1, 2)
        return np.asarray(self.ends.ravel()[ports])

    @cached_property
    def main_axes(self) -> tuple[Chains, Array]:
        """Of each object: the pixels of its longest way, or its one point, and both reaches."""
        walks = self._longest_walks()
        if all(walks):
            return self.branches.walked(walks), self.reaches_at(self.terminals(walks))
        lone = pixels.distinct(self.node_objects)
        centres = self.nodes.firsts[lone]
        points = self.nodes.spliced(centres, centres, [1] * len(lone))
        ends = np.c_[lone, lone]
        ends[list(map(bool, walks))] = self.terminals(list(filter(None, walks)))
        walks = [walk or [2 * (len(self.branches) + k)] for k, walk in enumerate(walks)]
        return self.branches.followed_by(points).walked(walks), self.reaches_at(ends)

    @cached_property
    def _lengths(self) -> list[float]:
        return list(self.branches.lengths.tolist())

    def _length(self, walk: Walk) -> float:
        lengths = self._lengths
        return sum([lengths[port >> 1] for port in walk])
