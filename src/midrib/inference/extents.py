"""Giving each object of a graph its outline, and with that its area and its tips."""

from dataclasses import replace

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask, Shape, rescaled
from midrib.geometry import outlines, pixels
from midrib.geometry.regions import Region, grown
from midrib.graph.graph import Graph
from midrib.graph.tips import headings

_SEAM = 2  # pixels; half of a barrier between two bodies
_MOST_COMPARED = 150  # points of one skeleton
_RIM = 2  # cells; an extent fades that near the picture's edge


def with_extents(graph: Graph, shape: Shape, pieces: Array, inside: Mask) -> Graph:
    """`pieces` numbers the areas in which the objects were traced; `inside` is what they cover."""
    both = graph.nodes.followed_by(graph.branches)
    objects = np.concatenate([graph.node_objects, graph.branch_objects])[both.chain_of]
    places = (
        np.rint(rescaled(both.points, shape, pieces.shape))
        .astype(int)
        .clip(0, np.subtract(pieces.shape, 1))
    )
    votes = np.zeros((pieces.max() + 1, len(graph.regions) + 1), int)
    np.add.at(votes, (pixels.values_at(pieces, places), objects + 1), 1)
    votes[0] = 0
    nearest, distance = grown(pieces)  # each side of a barrier takes back its half
    owners = votes.argmax(axis=1).astype(np.uint16)[nearest] * (distance <= _SEAM)
    owners = cv2.resize(owners, inside.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) * inside
    regions, reaches, (ends, ahead) = {}, graph.reaches.copy(), headings(graph)
    for index, (number, region) in enumerate(graph.regions.items()):
        traced = outlines.of_mask(owners == index + 1)
        rings = tuple(rescaled(ring, inside.shape, shape).round(1) for ring in traced)
        if not rings:
            regions[number] = region
            continue
        corners = np.concatenate(traced)
        at_edge = ((corners < _RIM) | (corners > np.subtract(inside.shape, 1 + _RIM))).any()
        regions[number] = Region(None, round(outlines.area(rings), 1), bool(at_edge), rings)
        rim, own = np.concatenate(rings) @ (1j, 1), both.points[objects == index] @ (1j, 1)
        mine = graph.node_objects[ends] == index
        if mine.any():
            tips = graph.centres[ends[mine]] @ (1j, 1)
            beyond = _beyond(rim, own[:: len(own) // _MOST_COMPARED + 1], tips, ahead[mine])
            reaches[ends[mine]] = np.where(beyond > 0, beyond, reaches[ends[mine]])
        elif len(own) == 1:
            reaches[graph.node_objects == index] = np.abs(rim[:, None] - rim).max() / 2
    return replace(graph, regions=regions, reaches=reaches.round(2))


def _beyond(rim: Array, skeleton: Array, tips: Array, ahead: Array) -> Array:
    """How far ahead of each tip the outline goes, where no other part of the skeleton is nearer."""
    offsets = rim[:, None] - tips
    distances = np.abs(offsets)
    nearest = np.minimum(np.abs(rim[:, None] - skeleton).min(axis=1), distances.min(axis=1))
    return np.asarray(((offsets / ahead).real * (distances <= 1.1 * nearest[:, None])).max(axis=0))
