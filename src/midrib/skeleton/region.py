"""The part of a picture to look in: a box, a mask or a GeoJSON polygon."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from midrib.base.arrays import Mask, Shape
from midrib.base.errors import ImageError, UsageError
from midrib.reading import Calibration, Picture
from midrib.reading.masks import read_mask
from midrib.reading.vectors import geometries, read_geojson

Area = Picture | Sequence[float] | dict[str, Any]
_SUBPIXEL_BITS = 4


def region_mask(region: Area, shape: Shape, calibration: Calibration) -> Mask:
    if box := parse_box(region):
        x, y, width, height = box
        inside = np.zeros(shape, bool)
        inside[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = True
    elif isinstance(region, dict):
        inside = _polygons(region, "the region", shape, calibration)
    elif isinstance(region, str | os.PathLike) and Path(region).suffix.lower().endswith("json"):
        inside = _polygons(read_geojson(Path(region)), os.fspath(region), shape, calibration)
    else:
        inside = read_mask(region, invert=False).values != 0  # type: ignore[arg-type]
        if inside.shape != shape:
            raise ImageError(
                f"the region's mask is {inside.shape[1]} x {inside.shape[0]} pixels, "
                f"but the picture is {shape[1]} x {shape[0]}"
            )
    if not inside.any():
        raise ImageError(
            f"the region holds no pixel of the picture, which is {shape[1]} x {shape[0]}"
        )
    return inside


def parse_box(region: Area) -> list[int] | None:
    """X, Y, WIDTH and HEIGHT; None if the region is of another kind."""
    if isinstance(region, str) and not Path(region).is_file():
        parts: Sequence[Any] = re.split(r"\s*[,;\s]\s*", region.strip(" ()[]"))
    elif isinstance(region, tuple | list):
        parts = region
    else:
        return None
    try:
        x, y, width, height = (round(float(each)) for each in parts)
    except (ValueError, TypeError, OverflowError):
        width = height = 0
    if min(width, height) <= 0:
        raise UsageError(
            f"region '{region}': give X,Y,WIDTH,HEIGHT in pixels, or a mask or GeoJSON file"
        )
    return [x, y, width, height]


def _polygons(document: dict[str, Any], name: str, shape: Shape, calibration: Calibration) -> Mask:
    polygons = geometries(document, "Polygon", name, shape, calibration)
    if not polygons:
        raise ImageError(f"{name}: holds no polygon")
    inside = np.zeros(shape, np.uint8)
    for rings, _ in polygons:
        outlines = [
            np.rint(r[:, ::-1].clip(-1e7, 1e7) * 2**_SUBPIXEL_BITS).astype(np.int32) for r in rings
        ]
        cv2.fillPoly(inside, outlines, (1,), shift=_SUBPIXEL_BITS)
    return inside.view(bool)
