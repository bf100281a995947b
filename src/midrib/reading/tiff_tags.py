"""What a TIFF says of its scale, time and place, as ImageJ, OME and GeoTIFF write it."""

from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

import numpy as np

from midrib.base.arrays import Shape
from midrib.reading.calibration import SCREEN_DPIS, Calibration
from midrib.reading.georeference import Georeference

_SECONDS = {"ms": 1e-3, "msec": 1e-3, "s": 1, "sec": 1, "min": 60, "h": 3600, "hr": 3600}
_SECONDS |= {"second": 1, "minute": 60, "hour": 3600, "d": 86400, "day": 86400, "\xb5s": 1e-6}
_PER_INCH = {2: 1, 3: 2.54}  # by the resolution's unit
_GEOTIFF_TAGS = {33550: "d", 33922: "d", 34264: "d", 34735: "H", 34736: "d", 34737: "s"}
_USER_DEFINED, _GEOGRAPHIC, _PIXEL_IS_POINT = 32767, 2, 2
_MAP_UNITS = {9001: "m", 9002: "ft", 9003: "ft"}
_EVEN = 1e-3  # a map whose scale varies by less has one scale


@dataclass(frozen=True)
class Tags:
    calibration: Calibration
    dpi: tuple[float, float] | None
    orientation: int
    interval: float | None  # seconds from one frame to the next
    no_data: float | None
    scientific: bool  # its samples are measurements, and a palette only shows them
    channels: list[str]

    def channel_names(self, count: int) -> list[str]:
        return self.channels if len(self.channels) == count else [""] * count


def read_tags(file: Any, page: Any, series: int) -> Tags:
    calibration, interval, channels = None, None, list[str]()
    resolution = page.get_resolution() if "XResolution" in page.tags else None
    if page.is_geotiff:
        calibration = _on_the_map(page)
    elif file.is_ome:
        calibration, interval, channels = _ome(file.ome_metadata, series)
    elif file.is_imagej:
        calibration, interval = _imagej(file.imagej_metadata, resolution)
    per_inch = _PER_INCH.get(page.resolutionunit)
    dpi = (resolution[0] * per_inch, resolution[1] * per_inch) if resolution and per_inch else None
    calibration = calibration or Calibration()
    orientation = int(page.tags.valueof("Orientation", 1))
    if page.is_geotiff or orientation not in range(1, 9):  # a map's transform has its direction
        orientation = 1
    if orientation > 4:
        calibration, dpi = calibration.turned(), dpi and (dpi[1], dpi[0])
    no_data = page.tags.valueof("GDAL_NODATA")
    return Tags(
        calibration,
        dpi,
        orientation,
        interval,
        float(no_data.replace(",", ".")) if no_data else None,
        page.is_geotiff or file.is_ome or file.is_imagej,
        channels,
    )


def _imagej(
    stated: dict[str, Any], resolution: tuple[float, float] | None
) -> tuple[Calibration | None, float | None]:
    units, calibration = str(stated.get("unit", "")), None
    # ImageJ hands on a camera's 72 dpi, as inches.
    if (
        resolution
        and min(resolution) > 0
        and not (units == "inch" and resolution[0] in SCREEN_DPIS)
    ):
        sizes = 1 / resolution[0], 1 / resolution[1]
        calibration = Calibration.stated(*sizes, units, stated.get("yunit"))
    return calibration, _seconds(stated.get("finterval"), stated.get("tunit", "sec"))


def _ome(xml: str, series: int) -> tuple[Calibration | None, float | None, list[str]]:
    images = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")
    if series >= len(images):
        return None, None, []
    pixels, calibration = images[series], None
    if x := pixels.get("PhysicalSizeX"):
        units = (pixels.get(f"PhysicalSize{axis}Unit", "um") for axis in "XY")
        calibration = Calibration.stated(float(x), float(pixels.get("PhysicalSizeY", x)), *units)
    interval = _seconds(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    return calibration, interval, [each.get("Name", "") for each in pixels.findall("{*}Channel")]


def _seconds(amount: str | float | None, units: str) -> float | None:
    factor = _SECONDS.get(units.lower()) or _SECONDS.get(units.lower().removesuffix("s"))
    return float(amount) * factor if amount and factor else None


def _on_the_map(page: Any) -> Calibration | None:
    keys = page.geotiff_tags
    if "ModelTransformation" in keys:
        matrix = np.reshape(keys["ModelTransformation"], (4, 4))[:2, [0, 1, 3]]
    elif "ModelPixelScale" in keys and "ModelTiepoint" in keys:
        column, row, _, x, y = np.ravel(keys["ModelTiepoint"])[:5]
        across, down = keys["ModelPixelScale"][:2]
        matrix = np.array([[across, 0, x - column * across], [0, -down, y + row * down]])
    else:
        return None
    if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT:
        matrix[:, 2] -= matrix[:, :2].sum(axis=1) / 2
    in_degrees = keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC
    code = int(keys.get("GeographicTypeGeoKey" if in_degrees else "ProjectedCSTypeGeoKey", 0))
    if not 0 < code < _USER_DEFINED:  # any datum's degrees are as long as those of WGS 84
        code = 4326 if in_degrees else 0
    tags = tuple(
        (k, kind, page.tags[k].value) for k, kind in _GEOTIFF_TAGS.items() if k in page.tags
    )
    place = Georeference(tuple(matrix.ravel().tolist()), f"EPSG:{code}" if code else None, tags)
    if code:
        return _on_the_ground(place, (page.imagelength, page.imagewidth))
    units = _MAP_UNITS.get(keys.get("ProjLinearUnitsGeoKey"), "")
    x, y = np.hypot(*matrix[:, :2]).tolist()
    return replace(Calibration.stated(x, y, units) or Calibration(), place=place)


def _on_the_ground(place: Georeference, shape: Shape) -> Calibration:
    """A map's own metres are not those on the ground: at 60 degrees, Mercator's are half."""
    rows = place.ground_sizes(shape)
    _, y, x = (float(f"{each:.6g}") for each in rows[len(rows) // 2])
    even = np.abs(rows[:, 1:] / (y, x) - 1).max() < _EVEN
    return Calibration(x, y, "m", place, () if even else tuple(map(tuple, rows.tolist())))
