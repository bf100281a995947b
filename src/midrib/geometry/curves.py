"""Many curves at once: their points end to end, with the bounds of each."""

import cv2
import numpy as np

from midrib.base.arrays import Array

_REACH = 8
_OFFSETS = np.arange(-_REACH, _REACH + 1)


def _bell(sigma: float) -> Array:
    weights = np.exp(-0.5 * (_OFFSETS / sigma) ** 2)
    return np.asarray(weights / weights.sum())


# The outer weights are negative so that a bend keeps its length, which a plain average would cut.
# The first flattens any pixel staircase; the second keeps a tight wave.
_WIDE = 2 * _bell(2.5) - _bell(3.54)
_NARROW = _bell(3.5) * np.sinc(_OFFSETS / 2.5)
_NARROW /= _NARROW.sum()
_THICK = 6  # pixels of radius; a line so thick makes no tight wave
_AROUND = _bell(4)
_STAIRCASE, _WAVE = 0.17**2, 0.28**2  # the mean squares by which the two differ on each


def smooth(points: Array, radii: Array, bounds: Array) -> Array:
    """Smooth each curve, leaving its two ends where they are."""
    if not len(points):
        return points.astype(float)
    # Each curve is carried on past its ends by a half turn about them, which pins the ends.
    margin = 2 * _REACH
    sizes = bounds[1:] - bounds[:-1] + 2 * margin
    first, last = bounds[:-1].repeat(sizes), (bounds[1:] - 1).repeat(sizes)
    wanted = np.arange(len(first)) - (np.arange(len(sizes)) * 2 * margin + margin).repeat(sizes)
    pivot = np.minimum(np.maximum(wanted, first), last)
    mirror = np.minimum(np.maximum(2 * pivot - wanted, first), last)
    longer = (2 * points.take(pivot, axis=0) - points.take(mirror, axis=0)).T.astype(
        float, order="C"
    )
    wide, detail = (cv2.filter2D(longer, -1, each[None]) for each in (_WIDE, _NARROW - _WIDE))
    energy = cv2.filter2D(np.square(detail).sum(axis=0, keepdims=True), -1, _AROUND[None])
    fine = ((_THICK - radii[pivot]) / 2).clip(0, 1)
    wide += detail * fine * ((energy - _STAIRCASE) / (_WAVE - _STAIRCASE)).clip(0, 1)
    smoothed = np.ascontiguousarray(wide.compress(wanted == pivot, axis=1).T)
    for end in bounds[:-1], bounds[1:] - 1:  # a curve shorter than the window is not quite pinned
        smoothed[end] = points[end]
    return smoothed


def steps(points: Array, bounds: Array) -> Array:
    """The distance from each point to the one before it; 0 where a curve starts."""
    lengths = np.zeros(len(points))
    lengths[1:] = np.hypot(*(points[1:] - points[:-1]).T)
    lengths[bounds[:-1]] = 0
    return lengths


def resampled(points: Array, distances: Array, count: int) -> Array:
    """Points evenly spaced along one curve."""
    wanted = np.linspace(0, distances[-1], count)
    return np.column_stack([np.interp(wanted, distances, each) for each in points.T])


def curvature(points: Array, distances: Array, reach: int) -> Array:
    """Along one curve, from the turn between the chords `reach` points before and after each."""
    reach = min(reach, (len(points) - 1) // 2)
    if not reach:
        return np.zeros(len(points))
    middle = np.arange(len(points)).clip(reach, len(points) - 1 - reach)
    places = points @ (-1j, 1)  # rows run down, and a left turn is positive as one sees it
    turns = (places[middle + reach] - places[middle]) * np.conj(
        places[middle] - places[middle - reach]
    )
    return np.asarray(
        2 * np.angle(turns) / (distances[middle + reach] - distances[middle - reach]).clip(1e-12)
    )


def rasterise(starts: Array, stops: Array) -> Array:
    """Points at most a pixel apart along segments, with any further columns interpolated."""
    strides = stops - starts
    counts = np.ceil(np.maximum(*np.abs(strides[:, :2].T)) + 1e-6).astype(int) + 1
    place = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    along = place / (counts - 1).repeat(counts)
    return np.asarray(starts.repeat(counts, 0) + along[:, None] * strides.repeat(counts, 0))
