"""The regions of a mask or label image, and the medial axis of each."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from midrib.arrays import Array, Mask
from midrib.geometry import pixels
from midrib.geometry.axis import Axis
from midrib.geometry.medial import medial_axis


class Region(NamedTuple):
    """What the mask itself says of one connected object."""

    label: int | None  # None in a binary mask
    area: int
    touches_border: bool


def axis_of_regions(labels: Array, min_size: float) -> tuple[Axis, list[Region]]:
    """The axis of a bool mask, or of an integer image whose background is 0.

    Specks that fit in a square of side `min_size` go, as do holes of less area and spurs that
    reach less far.
    """
    height, width = labels.shape
    regions: list[Region] = []
    ranks = []
    points, radii, owners = [np.zeros((0, 2), int)], [np.zeros(0)], [np.zeros(0, int)]
    for layer in _layers(labels):
        left, top, across, down = cv2.boundingRect(layer.view(np.uint8))
        if not across:
            continue
        box = np.s_[top : top + down, left : left + across]
        mask = np.zeros((down + 2, across + 2), bool)
        mask[1:-1, 1:-1] = layer[box]
        if min_size > 1:
            fill_pinholes(mask, min_size, None if labels.dtype == bool else labels[box])
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        axis = medial_axis(mask, min_size)
        piece = pixels.values_at(pieces, axis.points)
        large = stats[:, 2:4].max(axis=1)[piece] >= min_size
        found, owner = np.unique(piece[large], return_inverse=True)
        points.append(axis.points[large] + (top - 1, left - 1))
        radii.append(axis.radii[large])
        owners.append(owner + len(regions))
        for number, (x, y, w, h, area) in zip(found, stats[found].tolist(), strict=True):
            row, column = y + top - 1, x + left - 1
            # A piece's top row is never a filled hole, so it holds the label.
            first = column + (pieces[y, x : x + w] == number).argmax()
            label = labels[row, first]
            ranks.append((label, row, first))
            edge = row == 0 or column == 0 or row + h == height or column + w == width
            regions.append(Region(None if labels.dtype == bool else int(label), area, edge))
    order = sorted(range(len(regions)), key=ranks.__getitem__)  # by label, then from the top
    renumbered = np.argsort(order)[np.concatenate(owners)]
    axis = Axis.of(np.concatenate(points), np.concatenate(radii), renumbered)
    return axis, [regions[index] for index in order]


def fill_pinholes(mask: Mask, min_size: float, labels: Array | None = None) -> None:
    """Those of less area than a square of that side; in place. Only `mask` has a blank rim."""
    outlines, nesting = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    for hole in np.flatnonzero(nesting[0, :, 3] >= 0) if outlines else ():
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
