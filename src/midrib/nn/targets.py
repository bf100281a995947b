"""What each kind of network should give for an example. Drawn after the warp, so never blurred."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from midrib.base.arrays import Array, Shape
from midrib.geometry import curves, discs, pixels
from midrib.geometry.regions import meeting
from midrib.geometry.spine import Spine

_STRIDE = 2  # of the ridge network's output
_LEAST_SIGMA = 1.2  # pixels; a narrower ridge would fall between the output's cells
_REACH = 3  # sigmas
_RIM = 8  # pixels beyond the canvas, from which a line still reaches it


_ON_RIDGE, _BESIDE = 112, 64  # cells whose identities are compared


@dataclass(frozen=True)
class Example:
    """A changed picture with its label, from which a network draws its targets. In its pixels."""

    picture: Array  # (H, W, 3) uint8
    segments: Array  # (M, 2, 3): row, column and radius at both ends of each step of the skeleton
    sized: bool  # whether the radii are known
    known: Array  # (H, W) uint8, 0 where the label says nothing
    scale: float  # its pixels for each of the original
    objects: Array | None = None  # (M,): each segment's individual; a higher one lies in front
    tolerance: float = 1  # how far off a line may be when it is scored


def ridge_targets(example: Example, sigma: float) -> dict[str, Array]:
    known = example.known[::_STRIDE, ::_STRIDE]
    height, width = known.shape
    segments = (example.segments - (0.5, 0.5, 0)) / _STRIDE
    # Points half a cell apart, so that the ridge is not a string of beads.
    skeleton = curves.rasterise(2 * segments[:, 0], 2 * segments[:, 1]) / 2
    ridge, nearest = _bells(skeleton[:, :2], max(sigma, _LEAST_SIGMA) / _STRIDE, (height, width))
    inside = discs.union((height, width), segments[:, 0, :2], segments[:, 0, 2])
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return {
        "ridge": ridge,
        "radius": _STRIDE * np.append(skeleton[:, 2], 1).astype(np.float32)[nearest],
        "inside": inside,
        "depth": _STRIDE * depth.clip(max=max(height, width)),
        "known": known,
        "sized": np.full((1, 1), example.sized),
    }


def instance_targets(example: Example, ridge: Array) -> dict[str, Array]:
    """At a quarter of the size: where two individuals meet, and whose some cells are."""
    assert example.objects is not None
    owners: Array = np.zeros(ridge.shape, np.uint16)
    circles = (example.segments[:, 0] - (0.5, 0.5, 0)) / _STRIDE
    for number, each in enumerate(np.unique(example.objects), 1):
        own = circles[example.objects == each]
        owners[discs.union((len(owners), owners.shape[1]), own[:, :2], own[:, 2].clip(1))] = number
    cells = owners[::2, ::2].ravel()
    near = ridge[::2, ::2].ravel() > 0.4
    sampled = np.concatenate(
        [_spread(cells * near, _ON_RIDGE), _spread(cells * ~near, _BESIDE)], dtype=np.int32
    )
    return {
        "border": meeting(owners).reshape(len(owners) // 2, 2, -1, 2).max(axis=(1, 3)),
        "cells": sampled,
        "owners": cells[sampled].astype(np.int32),
    }


def _spread(owners: Array, count: int) -> Array:
    """The indices of cells of every owner. A small one gets more than its share."""
    [cells] = owners.nonzero()
    if not len(cells):
        return np.zeros(count, int)
    cells = cells[owners[cells].argsort(kind="stable")]
    weights = (np.bincount(owners[cells])[owners[cells]] ** -0.5).cumsum()
    return np.asarray(cells[weights.searchsorted((np.arange(count) + 0.5) * weights[-1] / count)])


def line_targets(example: Example) -> dict[str, Array]:
    """At full size. The ridge widens with the line, whose middle is then less sure."""
    shape = example.known.shape
    skeleton = curves.rasterise(2 * example.segments[:, 0], 2 * example.segments[:, 1]) / 2
    distance, radius = _nearest(skeleton, shape)
    return {
        "ridge": np.exp(-0.5 * (distance / (1 + 0.2 * radius)).clip(max=8) ** 2),
        "radius": radius.clip(0.4),
        "inside": (radius + 0.5 - distance).clip(0, 1),
        "known": example.known,
        "sized": np.full((1, 1), example.sized),
    }


def _nearest(skeleton: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Each pixel's distance to the skeleton, to a fraction of a pixel, and the radius there."""
    rimmed = np.add(shape, 2 * _RIM)
    cells = np.rint(skeleton[:, :2]).astype(int) + _RIM
    [near] = ((cells >= 0) & (cells < rimmed)).all(axis=1).nonzero()
    if not len(near):
        return np.full(shape, 1e3, np.float32), np.ones(shape, np.float32)
    # Each cell stands for its most central point. OpenCV numbers the cells in reading order.
    near = near[np.square(skeleton[near, :2] + _RIM - cells[near]).sum(axis=1).argsort()]
    near = near[pixels.reading_order(cells[near])]
    clear = np.ones(rimmed, np.uint8)
    clear[tuple(cells[near].T)] = 0
    labels = cv2.distanceTransformWithLabels(clear, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    nearest = labels[1][_RIM:-_RIM, _RIM:-_RIM] - 1
    rows, columns, radius = (each.take(nearest) for each in skeleton[near].T.astype(np.float32))
    down, across = (np.arange(side, dtype=np.float32) for side in shape)
    return np.sqrt((rows - down[:, None]) ** 2 + (columns - across) ** 2), radius


def _bells(points: Array, sigma: float, shape: Shape) -> tuple[Array, Array]:
    """A Gaussian of each cell's distance to the nearest point, and that point's index."""
    reach = math.ceil(_REACH * sigma)
    cells = np.rint(points).astype(int)
    near = np.flatnonzero(((cells >= -reach) & (cells < np.add(shape, reach))).all(axis=1))
    # Segments repeat the ends that they share.
    near = near[np.unique(np.rint(8 * points[near]) @ (1 << 20, 1), return_index=True)[1]]
    spans = cells[near, :, None] + np.arange(-reach, reach + 1)
    # A key sorts by the squared distance, in steps of 1/256, and ends in the point's index.
    squares = np.rint(256 * (spans - points[near, :, None]) ** 2).astype(np.int64) << 32
    keys = (squares[:, 0] + near[:, None])[:, :, None] + squares[:, 1, None]
    margin = 2 * reach
    least = np.full((shape[0] + 2 * margin, shape[1] + 2 * margin), (1 << 62) + len(points))
    spans += margin
    places = (spans[:, 0] * least.shape[1])[:, :, None] + spans[:, 1, None]
    np.minimum.at(least.ravel(), places.ravel(), keys.ravel())
    least = least[margin:-margin, margin:-margin]
    exponent = (least >> 32).astype(np.float32) / np.float32(-512 * sigma**2)
    return np.exp(exponent), least & 0xFFFFFFFF


def scale_targets(example: Example) -> dict[str, Array]:
    skeleton = curves.rasterise(example.segments[:, 0], example.segments[:, 1])
    points = np.rint(skeleton[:, :2]).astype(int)
    visible = ((points >= 0) & (points < example.known.shape)).all(axis=1)
    spine = Spine.of(points[visible], skeleton[visible, 2]).thinned()
    scale = np.zeros(example.known.shape, np.float32)
    scale[tuple(spine.points.T)] = np.maximum(2 * spine.radii, 1)
    # Without a scale, a pixel has no class.
    return {"scale": scale, "known": example.known * example.sized}
