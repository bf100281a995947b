"""Many curves at once: their points end to end, with the bounds of each."""

import numpy as np

from midrib.arrays import Array

# Wide enough to flatten a pixel staircase. The outer weights are negative so that a bend keeps
# its length, which a plain average would cut.
_REACH = 8
_NARROW, _WIDE = (np.exp(-0.5 * (np.arange(-_REACH, _REACH + 1) / s) ** 2) for s in (2.5, 3.54))
_WEIGHTS = 2 * _NARROW / _NARROW.sum() - _WIDE / _WIDE.sum()


def smooth(points: Array, bounds: Array) -> Array:
    """Smooth each curve, leaving its two ends where they are."""
    if not len(points):
        return points.astype(float)
    # Each curve is carried on past its ends by a half turn about them, which pins the ends.
    sizes = np.diff(bounds) + 2 * _REACH
    first, last = np.repeat(bounds[:-1], sizes), np.repeat(bounds[1:] - 1, sizes)
    wanted = np.arange(sizes.sum()) - np.repeat(np.arange(len(sizes)) * 2 * _REACH + _REACH, sizes)
    pivot = wanted.clip(first, last)
    mirror = (2 * pivot - wanted).clip(first, last)
    inside = (wanted == pivot)[_REACH:-_REACH]
    smoothed = np.stack(
        [np.convolve(2 * v[pivot] - v[mirror], _WEIGHTS, "valid")[inside] for v in points.T], axis=1
    )
    for end in bounds[:-1], bounds[1:] - 1:  # a curve shorter than the window is not quite pinned
        smoothed[end] = points[end]
    return smoothed


def steps(points: Array, bounds: Array) -> Array:
    """The distance from each point to the one before it; 0 where a curve starts."""
    lengths = np.zeros(len(points))
    lengths[1:] = np.hypot(*(points[1:] - points[:-1]).T)
    lengths[bounds[:-1]] = 0
    return lengths


def rasterise(starts: Array, stops: Array) -> Array:
    """Points at most a pixel apart along segments, with any further columns interpolated."""
    strides = stops - starts
    counts = np.ceil(np.maximum(*np.abs(strides[:, :2].T)) + 1e-6).astype(int) + 1
    place = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    along = place / (counts - 1).repeat(counts)
    return np.asarray(starts.repeat(counts, 0) + along[:, None] * strides.repeat(counts, 0))
