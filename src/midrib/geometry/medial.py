"""The medial axis of a mask: the crest of its distance to the outline."""

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.geometry import pixels, pruning
from midrib.geometry.peeling import peel
from midrib.geometry.spine import Spine

# Off the axis the distance climbs by at least 0.92 a pixel; from a square's corner, by 0.71.
_CREST_SLOPE = 0.75
# Near the outline its pixel staircase makes false crests, so a true one must be sharper.
_SHALLOW, _SHALLOW_CREST_SLOPE = 3, 0.6
_STEP, _CORNER = 0.24, 0.22  # pixels from the outline to a background pixel; fitted on drawn lines
_SIDES = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.uint8)
_CORNERS = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.uint8)


def medial_axis(mask: Mask, least_reach: float) -> Spine:
    """The axis of a mask whose outermost pixels are background, without its slighter spurs."""
    distance = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    points = peel(mask, distance, _crest(distance))
    spine = Spine.of(points, _radii(distance, points)).thinned()
    # The pixel grid alone makes spurs that reach up to a pixel.
    spine = pruning.trim_caps(pruning.prune(spine, pruning.reach, max(least_reach, 1)))
    lone = spine.codes == 0
    if not lone.any():
        return spine
    # Thinning cuts corners, which can leave a disc's one point just beside its centre.
    points = spine.points.copy()
    around = points[lone, None] + np.vstack([(0, 0), pixels.STEPS])
    highest = distance[around[..., 0], around[..., 1]].argmax(axis=1)
    points[lone] = around[np.arange(len(around)), highest]
    return Spine.of(points, _radii(distance, points))


def _crest(distance: Array) -> Mask:
    """The pixels from which the distance climbs only gently, if at all."""
    slope = cv2.dilate(distance, _CORNERS)
    slope -= distance
    slope *= 0.5**0.5
    np.maximum(slope, cv2.dilate(distance, _SIDES) - distance, out=slope)
    return (slope < _SHALLOW_CREST_SLOPE) | ((slope < _CREST_SLOPE) & (distance > _SHALLOW))


def _radii(distance: Array, points: Array) -> Array:
    """The distance to the outline from the true crest, which runs between pixel centres."""
    width = distance.shape[1]
    flat, at = distance.ravel(), points[:, 0] * width + points[:, 1]
    here = flat[at]
    # Across the crest the distance is a tent, whose top follows from its two sides.
    across = np.where(flat[at + 1] + flat[at - 1] <= flat[at + width] + flat[at - width], 1, width)
    ahead, behind = flat[at + across], flat[at - across]
    top = here + np.maximum(np.minimum(np.abs(ahead - behind), 2 * here - ahead - behind), 0) / 2
    # The outline lies half a pixel short of a level wall of background pixels, and closer to the
    # corner of a staircase. The wall is level as far as the distance stays the same along it.
    along = at + (width + 1 - across) * np.array([[-2], [-1], [1], [2]])
    level = (flat.take(along, mode="clip") == here).mean(axis=0) ** 2
    short = np.where(here == np.rint(here), _STEP + (0.5 - _STEP) * level, _CORNER)
    return np.asarray(top - np.where(here == 1, 0.5, short))
