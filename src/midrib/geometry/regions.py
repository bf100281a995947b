"""The regions of a mask or label image, and the medial axis of each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.geometry import pixels
from midrib.geometry.medial import medial_axis
from midrib.geometry.pose import AS_IT_IS, Pose
from midrib.geometry.spine import Spine


class Region(NamedTuple):
    """What the mask itself says of one connected object."""

    label: int | None  # None in a binary mask
    area: float | None  # in pixels; None where there is no mask
    touches_border: bool
    outline: tuple[Array, ...] = ()  # where a model has told it, and no edit has changed the object


def spine_of_regions(
    labels: Array, min_size: float, pose: Pose = AS_IT_IS
) -> tuple[Spine, list[Region]]:
    """The axis of a bool mask, or of an integer image whose background is 0.

    Specks that fit in a square of side `min_size` go, as do holes of less area and spurs that
    reach less far. Regions come in the order of their labels, and then from the top. Only the
    axis is in the pose.
    """
    shape, labels = (labels.shape[0], labels.shape[1]), pose.taken_by(labels)
    spines, firsts = [], []
    regions: list[Region] = []
    for layer in _layers(labels):
        left, top, across, down = cv2.boundingRect(layer.view(np.uint8))
        across, down = max(across, 1), max(down, 1)  # an empty layer takes the same way
        box = np.s_[top : top + down, left : left + across]
        mask = np.zeros((down + 2, across + 2), bool)
        mask[1:-1, 1:-1] = layer[box]
        if min_size > 1:
            fill_pinholes(mask, min_size, None if labels.dtype == bool else labels[box])
        corner = np.array([top - 1, left - 1])
        pieces = cv2.connectedComponents(mask.view(np.uint8))[1]
        low, high, first, areas = _survey(mask, pieces, pose)
        large = (high - low).max(axis=1) >= min_size
        at_edge = ((low + corner == 0) | (high + corner == labels.shape)).any(axis=1)[large]
        first = first[large] + corner  # never in a filled hole, so it holds the label
        names = (
            [None] * len(first)
            if labels.dtype == bool
            else pixels.values_at(labels, first).tolist()
        )

        spine = medial_axis(mask, min_size)
        piece = pixels.values_at(pieces, spine.points) - 1
        owners = len(regions) - 1 + large.cumsum()[piece]
        spine = replace(spine, points=spine.points + corner, regions=owners)
        spines.append(spine if large.all() else spine.only(large[piece]))
        regions += map(Region, names, areas[large].tolist(), at_edge.tolist())
        firsts += pose.undone(first, shape).tolist()
    order = sorted(range(len(regions)), key=lambda k: (regions[k].label or 0, firsts[k]))
    spine = spines[0] if len(spines) == 1 else Spine.joined(spines)
    return replace(spine, regions=np.argsort(order)[spine.regions]), [regions[k] for k in order]


def meeting(labels: Array) -> Mask:
    """Where two different labels of a uint16 picture lie within a pixel."""
    square = np.ones((3, 3), np.uint8)
    lowest = cv2.erode(labels - 1, square) + 1  # the background wraps round to the highest number
    return np.asarray(lowest != cv2.dilate(labels, square))


def grown(labels: Array) -> tuple[Array, Array]:
    """For each pixel, the nearest label as uint16, and the distance to it. No two may touch."""
    distance, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3
    )
    nearest, own = nearest.astype(int), np.zeros(int(nearest.max()) + 1, np.uint16)
    own[nearest[labels > 0]] = labels[labels > 0]
    return np.asarray(own.take(nearest)), distance


def _survey(mask: Mask, pieces: Array, pose: Pose) -> tuple[Array, Array, Array, Array]:
    """Each piece's two corners, first pixel in the picture, and area. By runs, which are few."""
    flat = mask.ravel()
    starts, stops = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2).T
    owners = pieces.ravel()[starts]
    order = np.argsort(owners, kind="stable")
    heads = np.flatnonzero(np.diff(owners[order], prepend=0))
    lengths = (stops - starts)[order]
    begins = np.stack(np.divmod(starts[order], mask.shape[1]), axis=1)
    ends = begins + np.stack([np.ones_like(lengths), lengths], axis=1)
    corners = np.minimum.reduceat(begins, heads), np.maximum.reduceat(ends, heads)
    tips = begins if pose.along > 0 else ends - 1
    reading = np.lexsort((*pose.undone(tips, (0, 0)).T[::-1], owners[order]))
    return *corners, tips[reading[heads]], np.add.reduceat(lengths, heads)


def fill_pinholes(mask: Mask, min_size: float, labels: Array | None = None) -> None:
    """Those of less area than a square of that side; in place. Only `mask` has a blank rim."""
    outlines, nesting = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    for hole in np.flatnonzero(nesting[0, :, 3] >= 0).tolist() if outlines else ():
        outline = outlines[hole]  # runs through the pixels around the hole
        if cv2.contourArea(outline) - cv2.arcLength(outline, True) / 2 >= min_size**2:
            continue
        x, y, w, h = cv2.boundingRect(outline)
        window = mask[y : y + h, x : x + w]
        gap = (cv2.fillPoly(np.zeros((h, w), np.uint8), [outline - (x, y)], (1,)) > 0) & ~window
        # A hole that holds another label stays: two objects never share a pixel.
        taken = labels is not None and labels[y - 1 : y + h - 1, x - 1 : x + w - 1][gap].any()
        if np.count_nonzero(gap) < min_size**2 and not taken:
            window |= gap


def _layers(labels: Array) -> Iterator[Mask]:
    """A few masks that hold all labels between them, with no two that touch in the same one."""
    if labels.dtype == bool:
        yield np.ascontiguousarray(labels)
        return
    touching: dict[int, set[int]] = defaultdict(set)
    for one, other in (
        (labels[:, :-1], labels[:, 1:]),
        (labels[:-1], labels[1:]),
        (labels[:-1, :-1], labels[1:, 1:]),
        (labels[:-1, 1:], labels[1:, :-1]),
    ):
        meet = (one != other) & (one != 0) & (other != 0)
        for a, b in set(zip(one[meet].tolist(), other[meet].tolist(), strict=True)):
            touching[max(a, b)].add(min(a, b))
    layer_of: dict[int, int] = defaultdict(int)
    for label in sorted(touching):
        taken = {layer_of[other] for other in touching[label]}
        layer_of[label] = min(set(range(len(taken) + 1)) - taken)
    rest = np.ascontiguousarray(labels != 0)
    for number in set(layer_of.values()) - {0}:
        members = [label for label, layer in layer_of.items() if layer == number]
        layer = np.ascontiguousarray(np.isin(labels, members))
        rest &= ~layer
        yield layer
    yield rest
