"""The radii as a TIFF, which keeps the picture's scale and its place on a map."""

import io
from typing import Any

from midrib.reading.calibration import METRES
from midrib.skeleton import Skeleton


def encode(skeleton: Skeleton) -> bytes:
    import tifffile

    calibration, buffer = skeleton.calibration, io.BytesIO()
    options: dict[str, Any] = {"metadata": None}
    if calibration.place:
        tags = calibration.place.tags
        options["extratags"] = [(code, kind, len(value), value, True) for code, kind, value in tags]
    elif calibration.units in METRES:
        options = {"imagej": True, "metadata": {"unit": calibration.units.replace("in", "inch")}}
        options["resolution"] = 1 / calibration.x, 1 / calibration.y
    tifffile.imwrite(buffer, skeleton.radius, compression="zlib", software="midrib", **options)
    return buffer.getvalue()
