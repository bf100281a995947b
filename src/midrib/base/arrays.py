"""Names for the arrays that pass between modules, and resizing them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Shape = tuple[int, int]


def resize(values: Array, shape: Shape) -> Array:
    if values.shape[:2] == shape:
        return values
    shrinks = shape[0] * shape[1] < values.shape[0] * values.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(values, shape[::-1], interpolation=method)


def rescaled(points: Array, before: tuple[int, ...], after: tuple[int, ...]) -> Array:
    """Rows and columns in a picture of one shape, as they lie in it at another."""
    return np.asarray((points + 0.5) * np.divide(after, before) - 0.5)


def read_only(values: Array) -> Array:
    values.flags.writeable = False
    return values
