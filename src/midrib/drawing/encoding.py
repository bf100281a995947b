"""Arrays as picture files."""

import cv2

from midrib.base.arrays import Array

_FASTEST_FILTER = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP]


def encode_jpeg(colours: Array) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(colours, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_png(values: Array) -> bytes:
    """By OpenCV, which is several times faster than Pillow."""
    stored = cv2.cvtColor(values, cv2.COLOR_RGB2BGR) if values.ndim == 3 else values
    return cv2.imencode(".png", stored, _FASTEST_FILTER)[1].tobytes()
