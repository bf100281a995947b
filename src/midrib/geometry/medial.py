"""The medial axis of a mask.

Pixels are deleted from the outline inwards, in the order of their distance to it, unless they
lie on a crest of that distance or hold the shape together. Whether a pixel holds the shape
together depends only on its neighbours, so all pixels are tested at once, and only those next
to a kept pixel are tested again.
"""

import cv2
import numpy as np

from midrib.arrays import Array, Mask
from midrib.geometry import pixels, pruning
from midrib.geometry.axis import Axis

# Off the axis the distance climbs by at least 0.92 a pixel; from a square's corner, by 0.71.
_CREST_SLOPE = 0.75
# Near the outline its pixel staircase makes false crests, so a true one must be sharper.
_SHALLOW, _SHALLOW_CREST_SLOPE = 3, 0.6
_SIDES = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.uint8)
_CORNERS = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.uint8)
_DELETABLE = pixels.SIMPLE.astype(np.uint8)


def medial_axis(mask: Mask, least_reach: float) -> Axis:
    """The axis of a mask whose outermost pixels are background, without its slighter spurs."""
    distance = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    points = pixels.points_of(_held(mask, distance))
    axis = Axis.of(points, _radii(distance, points)).thinned()
    # The pixel grid alone makes spurs that reach up to a pixel.
    return pruning.trim_caps(pruning.prune(axis, pruning.reach, max(least_reach, 1)))


def _held(mask: Mask, distance: Array) -> Mask:
    """A narrow band along the axis, with the mask's own pieces and holes."""
    width = mask.shape[1]
    offsets = pixels.STEPS @ (width, 1)
    flat, inner = distance.ravel(), slice(width + 1, mask.size - width - 1)
    # For each pixel, which neighbours are still there at its turn. Reading order breaks ties.
    later = np.zeros(mask.size, np.uint8)
    for offset, bit in zip(offsets, pixels.BITS, strict=True):
        outlasts = np.greater_equal if offset > 0 else np.greater
        other = flat[inner.start + offset : inner.stop + offset]
        later[inner] |= outlasts(other, flat[inner]).view(np.uint8) * bit

    slope = np.maximum(
        cv2.dilate(distance, _SIDES) - distance, (cv2.dilate(distance, _CORNERS) - distance) / 2**0.5
    )
    kept = (slope < _SHALLOW_CREST_SLOPE) | ((slope < _CREST_SLOPE) & (distance > _SHALLOW))
    kept |= cv2.LUT(later.reshape(mask.shape), _DELETABLE) == 0
    kept &= mask

    undecided = (mask & ~kept).ravel()
    _climb(flat, np.flatnonzero(kept), undecided, offsets)
    fresh = np.flatnonzero(mask.ravel() & ~undecided)
    seen_from_neighbour = np.roll(pixels.BITS, 4)[:, None]
    while len(fresh):
        around = fresh + offsets[:, None]
        np.bitwise_or.at(later, around, seen_from_neighbour)
        around = around[undecided[around]]
        fresh = np.unique(around[~pixels.SIMPLE[later[around]]])
        undecided[fresh] = False
    return mask & ~undecided.reshape(mask.shape)


def _climb(distance: Array, fresh: Array, undecided: Mask, offsets: Array) -> None:
    """Keep the steepest way up from each pixel. Left to thinning, links would run diagonally."""
    strides = np.hypot(*pixels.STEPS.T).astype(np.float32)
    while len(fresh):
        slopes = (distance[fresh[:, None] + offsets] - distance[fresh, None]) / strides
        fresh = fresh + offsets[slopes.argmax(axis=1)]
        fresh = fresh[undecided[fresh]]
        undecided[fresh] = False


def _radii(distance: Array, points: Array) -> Array:
    """The distance to the outline from the true crest, which runs between pixel centres."""
    width = distance.shape[1]
    flat, at = distance.ravel(), points @ (width, 1)
    here = flat[at]
    ahead, behind = (flat[at + sign * np.array([[1], [width]])] for sign in (1, -1))
    # Across the crest the distance is a tent, whose top follows from its two sides.
    across = (ahead + behind).argmin(axis=0), np.arange(len(at))
    ahead, behind = ahead[across], behind[across]
    top = here + np.abs(ahead - behind).clip(max=2 * here - ahead - behind).clip(0) / 2
    # The outline lies half a pixel short of a background pixel that is straight across, and
    # closer to one on a staircase.
    return np.asarray(top - np.where(here == np.rint(here), 0.5, 0.3))
