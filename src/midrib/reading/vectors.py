"""GeoJSON's lines and polygons, as rows and columns of a picture."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from midrib.base.arrays import Array, Shape
from midrib.base.errors import ImageError
from midrib.base.files import read_text
from midrib.reading.calibration import Calibration


def read_geojson(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(path, ImageError))
    except (ValueError, RecursionError) as error:
        raise ImageError(f"{path}: is not JSON: {error}") from error
    return document if isinstance(document, dict) else {"features": document}  # as QuPath may


def geometries(
    document: dict[str, Any], kind: str, name: str, shape: Shape, calibration: Calibration
) -> list[tuple[list[Array], dict[str, Any]]]:
    """Each `LineString` or `Polygon`: its one line, or its rings, and its properties.

    For a picture that lies on a map, they may be on that map or in its pixels.
    """
    try:
        found = [
            ([np.array(ring, float)[:, :2] for ring in rings], properties)
            for rings, properties in _walk(document, kind, {})
        ]
        places = np.concatenate([np.zeros((0, 2)), *(r for rings, _ in found for r in rings)])
        if not np.isfinite(places).all():
            raise ValueError("a coordinate is no number")
        place = calibration.place
        crs = (document.get("crs") or {}).get("properties", {}).get("name")
        if place and len(places):
            mapped = place.from_map(places, crs)
            if ((mapped.max(axis=0) >= 0) & (mapped.min(axis=0) <= shape)).all():
                return [([place.from_map(r, crs) for r in rings], own) for rings, own in found]
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, RuntimeError) as error:
        raise ImageError(f"{name}: is not GeoJSON that midrib can read: {error}") from error
    return [([ring[:, ::-1] - 0.5 for ring in rings], own) for rings, own in found]


def _walk(
    item: dict[str, Any], kind: str, properties: dict[str, Any]
) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    properties = item.get("properties") or properties
    for inner in *item.get("features", ()), *item.get("geometries", ()), item.get("geometry"):
        if inner:
            yield from _walk(inner, kind, properties)
    if item.get("type") in (kind, f"Multi{kind}"):
        for part in [item["coordinates"]] if item["type"] == kind else item["coordinates"]:
            yield (part if kind == "Polygon" else [part]), properties
