"""Thinning a mask from its lowest pixels up, to the crest of a height map.

A pixel stays if it is an anchor or holds the shape together. The latter depends only on its
neighbours, so all pixels are tested at once, and only those beside a kept pixel are tested again.
"""

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.geometry import pixels

_DELETABLE = pixels.SIMPLE.astype(np.uint8)
_STRIDES = np.hypot(*pixels.STEPS.T).astype(np.float32)
_SEEN_FROM_NEIGHBOUR = np.roll(pixels.BITS, 4)[:, None]


def peel(mask: Mask, height: Array, anchors: Mask) -> Array:
    """The points of a narrow band that joins the anchors, and has the mask's pieces and holes.

    The mask's outermost pixels must be background, and the height 0 only on the background.
    """
    width = mask.shape[1]
    offsets = pixels.STEPS @ (width, 1)
    flat, inner = height.ravel(), slice(width + 1, mask.size - width - 1)
    # For each pixel, which neighbours are still there at its turn. Reading order breaks ties.
    later = np.zeros(mask.size, np.uint8)
    for offset, bit in zip(offsets, pixels.BITS, strict=True):
        outlasts = np.greater_equal if offset > 0 else np.greater
        other = flat[inner.start + offset : inner.stop + offset]
        later[inner] |= outlasts(other, flat[inner]).view(np.uint8) * bit
    spare = (cv2.LUT(later.reshape(mask.shape), _DELETABLE).view(bool) & mask & ~anchors).ravel()

    # Keep the steepest way up from each kept pixel. Left to the test below, links run diagonally.
    fresh = np.flatnonzero(mask.ravel() & ~spare)
    while len(fresh):
        slopes = (flat.take(fresh[:, None] + offsets) - flat.take(fresh)[:, None]) / _STRIDES
        fresh = fresh + offsets.take(slopes.argmax(axis=1))
        fresh = fresh[spare[fresh]]
        spare[fresh] = False

    fresh = np.flatnonzero(mask.ravel() & ~spare)
    while len(fresh):
        around = fresh + offsets[:, None]
        # As `|=` would if it allowed repeats; `bitwise_or.at` is many times slower.
        np.add.at(later, around.ravel(), (~later.take(around) & _SEEN_FROM_NEIGHBOUR).ravel())
        around = around[spare.take(around)]
        fresh = around[~pixels.SIMPLE.take(later.take(around))]
        fresh = fresh[pixels.distinct(fresh)]
        spare[fresh] = False
    return pixels.points_of(mask & ~spare.reshape(mask.shape))
