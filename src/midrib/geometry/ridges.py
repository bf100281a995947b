"""The crest of a soft map, found as the field's benchmarks find it."""

import cv2
import numpy as np

from midrib.arrays import Array
from midrib.geometry import pixels


def triangle_blur(values: Array, radius: int) -> Array:
    kernel = (radius + 1 - np.abs(np.arange(-radius, radius + 1))) / (radius + 1) ** 2
    return cv2.sepFilter2D(values, -1, kernel, kernel, borderType=cv2.BORDER_REFLECT)


def crest(values: Array, floor: float) -> Array:
    """The pixels, no lower than `floor`, that are highest across their ridge."""
    points = pixels.points_of(values >= floor)
    if min(values.shape) < 2:
        return points
    down, right = np.gradient(triangle_blur(values, 4))
    yy, xy = (pixels.values_at(second, points) for second in np.gradient(down))
    xx = pixels.values_at(np.gradient(right, axis=1), points)
    with np.errstate(divide="ignore", invalid="ignore"):
        angle = np.nan_to_num(np.arctan(yy * np.sign(-xy) / (xx + 1e-5)))
    across = np.stack([np.sin(angle), np.cos(angle)], axis=1)
    rival = np.maximum(sample(values, points + across), sample(values, points - across))
    return np.asarray(points[1.01 * pixels.values_at(values, points) >= rival])


def sample(values: Array, points: Array) -> Array:
    """Bilinear values at fractional rows and columns."""
    height, width = values.shape
    y, x = points[:, 0].clip(0, height - 1), points[:, 1].clip(0, width - 1)
    top, left = y.astype(int), x.astype(int)
    flat, above = values.ravel(), top * width + left
    below, right = above + width * (top < height - 1), left < width - 1
    y, x = y - top, x - left
    upper, lower = (flat.take(at) * (1 - x) + flat.take(at + right) * x for at in (above, below))
    return np.asarray(upper * (1 - y) + lower * y)
