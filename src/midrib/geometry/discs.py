"""The shape that a set of discs covers: the pixels whose centres lie in any."""

import numpy as np

from midrib.base.arrays import Array, Mask, Shape

_ROWS_AT_ONCE = 1 << 15  # of discs; so few stay in the processor's cache


def union(shape: Shape, centres: Array, radii: Array) -> Mask:
    height, width = shape
    # For each pixel, the column before which the longest run that starts there stops.
    # A further column takes the runs that start beyond the picture.
    stops = np.zeros((height, width + 1), np.min_scalar_type(width))
    batches = 1 + int(np.minimum(2 * radii + 1, height).sum()) // _ROWS_AT_ONCE
    for batch in np.array_split(np.arange(len(radii)), batches):
        _, rows, left, right = _runs(shape, centres[batch], radii[batch])
        np.maximum.at(stops.ravel(), rows * (width + 1) + left, right.astype(stops.dtype))
    np.maximum.accumulate(stops, axis=1, out=stops)
    return stops[:, :width] > np.arange(width, dtype=stops.dtype)


def areas(shape: Shape, centres: Array, radii: Array, groups: Array) -> tuple[Array, Mask]:
    """How many pixels each group covers, and whether any is on the border."""
    height, width = shape
    counts, rows, left, right = _runs(shape, centres, radii)
    owners, total = groups.repeat(counts), groups.max(initial=-1) + 1
    at_border = (rows == 0) | (rows == height - 1) | (left == 0) | (right == width)
    # With each row of each group laid end to end, a run adds what lies beyond all before it.
    lines = (owners * height + rows) * (width + 1)
    order = (lines + left).argsort()
    starts, stops = (lines + left)[order], np.maximum.accumulate((lines + right)[order])
    added = stops - np.maximum(starts, np.concatenate([[0], stops[:-1]]))
    return np.bincount(owners[order], added, total), np.bincount(owners, at_border, total) > 0


def _runs(shape: Shape, centres: Array, radii: Array) -> tuple[Array, Array, Array, Array]:
    """How many rows each disc has; and each row, its first column, and the one after its last."""
    height, width = shape
    y, x, radius = centres[:, 0], centres[:, 1], radii.astype(float)
    top = np.ceil(y - radius).clip(0).astype(int)
    counts = (np.floor(y + radius).clip(max=height - 1).astype(int) + 1 - top).clip(0)
    rows = np.arange(counts.sum()) + (top + counts - counts.cumsum()).repeat(counts)
    half = np.sqrt(((radius**2).repeat(counts) - (rows - y.repeat(counts)) ** 2).clip(0))
    x = x.repeat(counts)
    left, right = np.ceil(x - half), np.floor(x + half) + 1
    return counts, rows, left.clip(0, width).astype(int), right.clip(0, width).astype(int)
