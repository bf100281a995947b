"""From a traced axis to measured nodes, branches and objects."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from midrib.arrays import Array, Shape
from midrib.geometry import discs, pixels
from midrib.geometry.axis import Axis
from midrib.geometry.paths import longest_path
from midrib.geometry.regions import Region
from midrib.skeleton.parts import Branch, Curve, Node, Object

_KINDS: tuple[Literal["point", "end", "loop", "junction"], ...] = "point", "end", "loop", "junction"


def nodes_of(axis: Axis) -> list[Node]:
    trace = axis.trace
    members = [pixel for clump in trace.clumps for pixel in clump]
    points, radii = axis.points[members], axis.radii[members]
    bounds = np.cumsum([0, *map(len, trace.clumps)]).tolist()
    kinds = trace.degrees.clip(max=3).tolist()
    return [
        Node(number, _KINDS[kind], points[low:high], radii[low:high])
        for number, (kind, (low, high)) in enumerate(zip(kinds, pairwise(bounds), strict=True), 1)
    ]


def branches_of(axis: Axis, pixel_size: float) -> list[Branch]:
    trace = axis.trace
    points, radii = axis.points.take(trace.path, axis=0), axis.radii[trace.path]
    curves = _measure(points, radii, axis.steps * pixel_size, trace.bounds, pixel_size)
    numbers = np.column_stack([np.arange(len(trace.ends)), trace.ends]) + 1
    return [Branch(*curve, *own) for curve, own in zip(curves, numbers.tolist(), strict=True)]


def objects_of(
    axis: Axis, regions: Sequence[Region], nodes: list[Node], branches: list[Branch], size: float
) -> list[Object]:
    owners = axis.regions[axis.trace.centres].tolist()
    grouped: list[tuple[list[Node], list[Branch]]] = [([], []) for _ in regions]
    for node, owner in zip(nodes, owners, strict=True):
        grouped[owner][0].append(node)
    for branch in branches:
        grouped[owners[branch.start - 1]][1].append(branch)
    # Counted on the pixels, since a node can hide a hole of one pixel.
    loops = 1 - np.bincount(axis.regions, pixels.euler_shares(axis.table), len(regions))
    objects: list[Object] = []
    main_axes = _MainAxes(grouped, size)
    for region, (own_nodes, own_branches), holes in zip(
        regions, grouped, loops.tolist(), strict=True
    ):
        kinds = [node.kind for node in own_nodes]
        objects.append(
            Object(
                number=len(objects) + 1,
                label=len(objects) + 1 if region.label is None else region.label,
                nodes=own_nodes,
                branches=own_branches,
                length=math.fsum(branch.length for branch in own_branches),
                area=region.area * size**2,
                ends=kinds.count("end"),
                junctions=kinds.count("junction"),
                loops=round(holes),
                touches_border=region.touches_border,
                _main_axes=main_axes,
            )
        )
    return objects


def regions_of_discs(axis: Axis, shape: Shape) -> list[Region]:
    """Where there is no mask, an object is what its discs cover."""
    order = np.argsort(axis.regions, kind="stable")
    regions = []
    for low, high in pairwise([0, *np.bincount(axis.regions).cumsum()]):
        points, radii = axis.points[order[low:high]], axis.radii[order[low:high]]
        first = np.ceil(points - radii[:, None]).min(axis=0).clip(0).astype(int)
        stop = np.minimum((points + radii[:, None]).max(axis=0).astype(int) + 1, shape)
        area = np.count_nonzero(discs.union(tuple(stop - first), points - first, radii))
        regions.append(Region(None, int(area), bool((first == 0).any() or (stop == shape).any())))
    return regions


@dataclass
class _MainAxes:
    grouped: list[tuple[list[Node], list[Branch]]]
    pixel_size: float

    @cached_property
    def curves(self) -> list[Curve]:
        points, radii, steps = [np.zeros((0, 2), int)], [np.zeros(0, np.float32)], [np.zeros(0)]
        bounds = [0]
        for nodes, branches in self.grouped:
            edges = [(branch.start, branch.end, branch.length) for branch in branches]
            path = longest_path(edges) if edges else []
            walks = [(branches[number], 1 if forwards else -1) for number, forwards in path]
            origin = walks[0][0] if walks else nodes[0]
            first = [-1 if walks and walks[0][1] < 0 else 0]
            points += [origin.points[first], *(branch.points[::way][1:] for branch, way in walks)]
            radii += [origin.radii[first], *(branch.radii[::way][1:] for branch, way in walks)]
            steps += [np.zeros(1), *(np.diff(branch.distances)[::way] for branch, way in walks)]
            bounds.append(bounds[-1] + 1 + sum(len(branch.radii) - 1 for branch, _ in walks))
        joined = np.concatenate(points), np.concatenate(radii), np.concatenate(steps)
        return [Curve(*curve) for curve in _measure(*joined, np.array(bounds), self.pixel_size)]


def _measure(
    points: Array, radii: Array, steps: Array, bounds: Array, pixel_size: float
) -> Iterator[tuple[Any, ...]]:
    """The fields of a `Curve`, for each of several that lie end to end."""
    starts, lasts, counts = bounds[:-1], bounds[1:] - 1, np.diff(bounds)
    curve = np.repeat(np.arange(len(counts)), counts)
    widths = radii.astype(float) * (2 * pixel_size)
    distances = steps.cumsum()
    distances -= distances[starts][curve]
    down, right = (points[lasts] - points[starts]).T
    ranked = widths[np.lexsort((widths, curve))]
    columns = (
        starts,
        lasts + 1,
        distances[lasts],
        np.hypot(down, right) * pixel_size,
        np.degrees(np.arctan2(-down, right)) % 180,
        np.add.reduceat(widths, starts) / counts,
        (ranked[(starts + lasts) // 2] + ranked[(starts + lasts + 1) // 2]) / 2,
        ranked[starts],
        ranked[lasts],
    )
    for low, high, length, chord, angle, *spread in zip(
        *(c.tolist() for c in columns), strict=True
    ):
        arrays = points[low:high], radii[low:high], widths[low:high], distances[low:high]
        course = (max(length / chord, 1.0), angle) if chord else (None, None)
        yield *arrays, length, chord, *course, *spread
