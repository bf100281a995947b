"""The crest of a soft map, found as the field's benchmarks find it."""

from collections.abc import Callable

import cv2
import numpy as np

from midrib.base.arrays import Array
from midrib.geometry import pixels

_DOWN, _ALONG = np.ones((3, 1), np.uint8), np.ones((1, 3), np.uint8)
_CURVATURE = np.array([[1, -2, 1]], np.float32)
_STRIP = 1 << 21  # pixels


def by_strips(work: Callable[[Array], Array], values: Array, reach: int) -> Array:
    """`work(values)` in little memory, for work that looks no more than `reach` rows away."""
    rows = max(_STRIP // values.shape[1], 8 * reach)
    strips = [
        work(values[max(top - reach, 0) : top + rows + reach])[min(top, reach) :][:rows]
        for top in range(0, len(values), rows)
    ]
    return strips[0] if len(strips) == 1 else np.concatenate(strips)


def highest_across(strength: Array) -> Array:
    """The highest of each pixel and its two neighbours across the ridge.

    Across is down the column or along the row, whichever curves more, either way: so a valley has
    no crest. Thinning needs no finer direction, which `crest` takes far longer to find.
    """
    curvatures = (cv2.filter2D(strength, -1, kernel) for kernel in (_CURVATURE.T, _CURVATURE))
    down = np.greater(*(np.abs(each, out=each) for each in curvatures))
    highest = cv2.dilate(strength, _ALONG)
    return cv2.copyTo(cv2.dilate(strength, _DOWN), down.view(np.uint8), highest)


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
    height, width = values.shape[:2]
    y, x = points[:, 0].clip(0, height - 1), points[:, 1].clip(0, width - 1)
    top, left = y.astype(int), x.astype(int)
    flat, above = values.reshape(height * width, *values.shape[2:]), top * width + left
    below, right = above + width * (top < height - 1), left < width - 1
    y, x = (each.reshape(-1, *[1] * (values.ndim - 2)) for each in (y - top, x - left))
    upper, lower = (
        flat.take(at, 0) * (1 - x) + flat.take(at + right, 0) * x for at in (above, below)
    )
    return np.asarray(upper * (1 - y) + lower * y)
