"""GeoJSON: a line for each branch, and a point for each object that has none."""

from typing import Any

from pydantic_core import to_json

from midrib.base.arrays import Array
from midrib.formats.tables import Row, rows_of
from midrib.skeleton import Skeleton
from midrib.skeleton.document import hundredths
from midrib.skeleton.parts import CURVE_MEASUREMENTS, OBJECT_MEASUREMENTS

_MEASURED = {*CURVE_MEASUREMENTS, *OBJECT_MEASUREMENTS, "order", "angle"}


def encode(skeleton: Skeleton) -> bytes:
    line, place = skeleton._graph.branches.line, skeleton.calibration.place

    def placed(points: Array) -> Any:
        if place:
            return place.to_map(points).round(10).tolist()
        # QuPath counts from the corner of the first pixel, so its centre is at 0.5.
        return (points[:, ::-1] + 0.5).round(3).tolist()

    coordinates, features = placed(line), []
    for branch, row in zip(skeleton.branches, rows_of(skeleton.table("branches")), strict=True):
        row["radii"] = hundredths(branch.radii)
        features.append(_feature("LineString", coordinates[branch._span], row))
    for each, row in zip(skeleton.objects, rows_of(skeleton.table("objects")), strict=True):
        if not each.branches:
            features.append(_feature("Point", placed(each.nodes[0].points)[0], row))
    scale = {"units": skeleton.units, "pixel_size": skeleton.calibration.x}
    return to_json({"type": "FeatureCollection", **scale, "features": features})


def _feature(kind: str, coordinates: Any, row: Row) -> dict[str, Any]:
    measurements = {name: row[name] for name in row if name in _MEASURED and row[name] is not None}
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": row | {"objectType": "annotation", "measurements": measurements},
    }
