"""The shape that a set of discs covers."""

import numpy as np

from midrib.arrays import Array, Mask, Shape

_ROWS_AT_ONCE = 1 << 20  # bounds the memory that many large discs take


def union(shape: Shape, centres: Array, radii: Array) -> Mask:
    """The pixels whose centres lie in any disc."""
    height, width = shape
    # For each pixel, the column before which the longest run that starts there stops.
    stops = np.zeros(shape, np.min_scalar_type(width))
    batches = 1 + int(np.minimum(2 * radii + 1, height).sum()) // _ROWS_AT_ONCE
    for batch in np.array_split(np.arange(len(radii)), batches):
        y, x, radius = centres[batch, 0], centres[batch, 1], radii[batch].astype(float)
        top = np.ceil(y - radius).clip(0).astype(int)
        counts = (np.floor(y + radius).clip(max=height - 1).astype(int) + 1 - top).clip(0)
        disc = np.repeat(np.arange(len(batch)), counts)
        rows = np.arange(len(disc)) + (top + counts - counts.cumsum())[disc]
        half = np.sqrt((radius[disc] ** 2 - (rows - y[disc]) ** 2).clip(0))
        left = np.ceil(x[disc] - half).clip(0).astype(int)
        right = (np.floor(x[disc] + half) + 1).clip(0, width).astype(stops.dtype)
        seen = left < width
        np.maximum.at(stops.ravel(), (rows * width + left)[seen], right[seen])
    return np.maximum.accumulate(stops, axis=1) > np.arange(width, dtype=stops.dtype)
