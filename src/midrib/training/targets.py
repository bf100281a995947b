"""What each kind of network should give for an example. Drawn after the warp, so never blurred."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from midrib.arrays import Array
from midrib.geometry import curves, discs
from midrib.geometry.axis import Axis
from midrib.training.augment import Example

_STRIDE = 2  # of the ridge network's output
_LEAST_SIGMA = 1.2  # pixels; a narrower ridge would fall between the output's cells


def ridge_targets(example: Example, sigma: float) -> dict[str, Array]:
    known = example.known[::_STRIDE, ::_STRIDE]
    height, width = known.shape
    sigma = max(sigma, _LEAST_SIGMA) / _STRIDE
    segments = (example.segments - (0.5, 0.5, 0)) / _STRIDE
    # Points half a cell apart, so that the ridge is not a string of beads.
    skeleton = curves.rasterise(2 * segments[:, 0], 2 * segments[:, 1]) / 2
    cells = np.indices(known.shape).reshape(2, -1).T
    distance, nearest = KDTree(skeleton[:, :2]).query(cells, distance_upper_bound=4 * sigma)
    inside = discs.union((height, width), segments[:, 0, :2], segments[:, 0, 2])
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return {
        "ridge": np.exp(-0.5 * (distance / sigma) ** 2).reshape(known.shape),
        "radius": _STRIDE * np.append(skeleton[:, 2], 1)[nearest].reshape(known.shape),
        "depth": _STRIDE * depth.clip(max=max(height, width)),
        "known": known,
        "sized": np.full((1, 1), example.sized),
    }


def scale_targets(example: Example) -> dict[str, Array]:
    skeleton = curves.rasterise(example.segments[:, 0], example.segments[:, 1])
    points = np.rint(skeleton[:, :2]).astype(int)
    visible = ((points >= 0) & (points < example.known.shape)).all(axis=1)
    axis = Axis.of(points[visible], skeleton[visible, 2]).thinned()
    scale = np.zeros(example.known.shape, np.float32)
    scale[tuple(axis.points.T)] = np.maximum(2 * axis.radii, 1)
    return {"scale": scale, "known": example.known}
