"""GeoJSON: a line for each branch, and a point for each object that has none."""

from typing import Any

from pydantic_core import to_json

from midrib.arrays import Array
from midrib.formats.tables import Row, branch_rows, object_rows
from midrib.skeleton import Skeleton
from midrib.skeleton.document import describe_pixels, rounded


def encode(skeleton: Skeleton) -> bytes:
    features = []
    for row in branch_rows(skeleton):
        branch = skeleton.branches[row["branch"] - 1]
        row["radii"] = describe_pixels(branch)["radii"]
        features.append(_feature("LineString", branch.points, row))
    for each, row in zip(skeleton.objects, object_rows(skeleton), strict=True):
        if not each.branches:
            features.append(_feature("Point", each.nodes[0].points[0], row))
    scale = {"units": skeleton.units, "pixel_size": skeleton.pixel_size.size}
    return to_json({"type": "FeatureCollection", **scale, "features": features})


def _feature(kind: str, points: Array, properties: Row) -> dict[str, Any]:
    # QuPath counts from the corner of the first pixel, so its centre is at 0.5.
    geometry = {"type": kind, "coordinates": (points[..., ::-1] + 0.5).tolist()}
    return {"type": "Feature", "geometry": geometry, "properties": rounded(properties)}
