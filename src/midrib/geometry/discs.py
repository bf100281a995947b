"""The shape that a set of discs covers."""

import numpy as np

from midrib.arrays import Array, Mask, Shape

_ROWS_AT_ONCE = 1 << 15  # of discs; so few stay in the processor's cache


def union(shape: Shape, centres: Array, radii: Array) -> Mask:
    """The pixels whose centres lie in any disc."""
    height, width = shape
    # For each pixel, the column before which the longest run that starts there stops.
    # A further column takes the runs that start beyond the picture.
    stops = np.zeros((height, width + 1), np.min_scalar_type(width))
    batches = 1 + int(np.minimum(2 * radii + 1, height).sum()) // _ROWS_AT_ONCE
    for batch in np.array_split(np.arange(len(radii)), batches):
        y, x, radius = centres[batch, 0], centres[batch, 1], radii[batch].astype(float)
        top = np.ceil(y - radius).clip(0).astype(int)
        counts = (np.floor(y + radius).clip(max=height - 1).astype(int) + 1 - top).clip(0)
        rows = np.arange(counts.sum()) + (top + counts - counts.cumsum()).repeat(counts)
        half = np.sqrt(((radius**2).repeat(counts) - (rows - y.repeat(counts)) ** 2).clip(0))
        x = x.repeat(counts)
        left = np.ceil(x - half).clip(0, width).astype(int)
        right = (np.floor(x + half) + 1).clip(0, width).astype(stops.dtype)
        np.maximum.at(stops.ravel(), rows * (width + 1) + left, right)
    np.maximum.accumulate(stops, axis=1, out=stops)
    return stops[:, :width] > np.arange(width, dtype=stops.dtype)
