"""A second, closer look, where all the objects lie in a small part of a large picture."""

import math

import cv2
import numpy as np

from midrib.base.arrays import Array, resize
from midrib.inference.tiling import Forward
from midrib.recipes import GRID

_FOUND = 0.6  # the strength that the closer look must take in
_MARGIN = 0.4  # of the longer side of their box, all round
_LEAST_ZOOM, _MOST_ZOOM = 1.6, 3


def closer(
    forward: Forward, image: Array, maps: tuple[Array, ...], working: tuple[int, int]
) -> tuple[tuple[int, int], tuple[Array, ...]]:
    """A working size and the maps at it: larger, with that part seen anew, or else the same."""
    found = maps[0] >= _FOUND
    left, top, across, down = (
        working[0] / len(found) * each for each in cv2.boundingRect(found.view(np.uint8))
    )
    sides = np.minimum(np.array([down, across]) + 2 * _MARGIN * max(down, across), working).clip(
        GRID
    )
    area = math.prod(working)
    zoom = min(
        math.sqrt(area / sides.prod()),
        math.sqrt(image.shape[0] * image.shape[1] / area),
        _MOST_ZOOM,
    )
    if zoom < _LEAST_ZOOM or not across:
        return working, maps
    # In cells of the network's grid. The window has the area that the network is used to.
    whole = np.rint(zoom * np.array(working) / GRID).astype(int)
    window = np.minimum(np.rint(sides * math.sqrt(area / sides.prod()) / GRID).astype(int), whole)
    centre = np.array([top + down / 2, left + across / 2]) / working * whole
    corner = np.rint(centre - window / 2).astype(int).clip(0, whole - window)
    (height, width), (y, x), (rows, columns) = (GRID * np.array([whole, corner, window])).tolist()
    answer = forward(resize(image, (height, width))[y : y + rows, x : x + columns])
    if answer[0].max() < _FOUND:
        return working, maps
    larger = []
    for first, second in zip((maps[0], maps[1] * zoom, *maps[2:]), answer, strict=True):
        stride = rows // len(second)
        larger.append(values := cv2.resize(first, (width // stride, height // stride)))
        values[y // stride :, x // stride :][: len(second), : second.shape[1]] = second
    return (height, width), tuple(larger)
