"""Where a GeoTIFF lies on the Earth."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from midrib.base.arrays import Array, Shape

if TYPE_CHECKING:
    from pyproj import Transformer

_LONGITUDE_LATITUDE = 4326  # the EPSG code of WGS 84, which GeoJSON prescribes
_SAMPLED_ROWS = 17


@dataclass(frozen=True)
class Georeference:
    # A map's x is a * column + b * row + c, and its y is d * column + e * row + f, counted from
    # the corner of the first pixel.
    transform: tuple[float, float, float, float, float, float]
    crs: str | None  # as PROJ reads it; None if the file names none that it knows
    # The file's own GeoTIFF tags, as code, type and value, for the TIFFs that midrib writes.
    tags: tuple[tuple[int, str, Any], ...] = ()

    def to_map(self, points: Array) -> Array:
        """From rows and columns to longitudes and latitudes; with no `crs`, to the map's own."""
        matrix = np.reshape(self.transform, (2, 3))
        places = (points[:, ::-1] + 0.5) @ matrix[:, :2].T + matrix[:, 2]
        return _projected(places, self.crs, "FORWARD")

    def from_map(self, places: Array, crs: str | None = None) -> Array:
        """The reverse, or from the x and y of another `crs`."""
        places = _projected(_projected(places, crs, "FORWARD"), self.crs, "INVERSE")
        matrix = np.reshape(self.transform, (2, 3))
        return np.asarray(
            np.linalg.solve(matrix[:, :2], (places - matrix[:, 2]).T).T[:, ::-1] - 0.5
        )

    def ground_sizes(self, shape: Shape) -> Array:
        """At rows down the middle: the row, and a pixel's height and width there in metres."""
        from pyproj import Geod

        rows = np.linspace(0, shape[0] - 1, _SAMPLED_ROWS)
        centres = np.column_stack([rows, np.full(len(rows), (shape[1] - 1) / 2)])
        sizes = [
            Geod(ellps="WGS84").inv(*self.to_map(centres - half).T, *self.to_map(centres + half).T)[
                2
            ]
            for half in np.eye(2) / 2
        ]
        return np.column_stack([rows, *sizes])


def _projected(places: Array, crs: str | None, direction: str) -> Array:
    if crs is None:
        return places
    x, y = places.T.tolist()
    return np.column_stack(_transformer(crs).transform(x, y, direction=direction))


@lru_cache(maxsize=8)
def _transformer(crs: str) -> "Transformer":
    from pyproj import Transformer

    return Transformer.from_crs(crs, _LONGITUDE_LATITUDE, always_xy=True)
