"""The physical size of a pixel."""

import math
import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from midrib.base.arrays import Array
from midrib.base.errors import ImageError, UsageError
from midrib.reading.georeference import Georeference

METRES = {
    **{"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1.0, "km": 1e3},
    **{"in": 0.0254, "ft": 0.3048},
}
_SPELLINGS = {
    "um": "\N{GREEK SMALL LETTER MU}m \\u00b5m \\u03bcm micron micrometer micrometre",
    "nm": "nanometer nanometre",
    "mm": "millimeter millimetre",
    "cm": "centimeter centimetre",
    "m": "meter metre",
    "km": "kilometer kilometre",
    "in": "inch inches",
    "ft": "foot feet",
    "px": "pixel",
}
_UNITS = {
    name: units
    for units, others in _SPELLINGS.items()
    for name in (units, *others.split(), *(f"{other}s" for other in others.split()))
}
SCREEN_DPIS = (1, 72, 96)  # what cameras and editors write when they know of no scale
_NUMBER = r"((?:0,\d+|\d+,\d\d?|\d*\.?\d+)(?:e[-+]?\d\d?)?)"  # 1,234 could mean two things
_SIZE = rf"{_NUMBER}\s*(?:([^\W\dx]*)\s*[x\N{{MULTIPLICATION SIGN}}]\s*{_NUMBER}\s*)?([^\W\d]+)"


@dataclass(frozen=True)
class Calibration:
    """A pixel's width and height in some units, and perhaps the picture's place on the Earth."""

    x: float = 1.0
    y: float = 1.0
    units: str = "px"
    place: Georeference | None = None
    # On a map: a pixel's height and width at each of several rows, after the row's number.
    rows: tuple[tuple[float, float, float], ...] = ()

    def __post_init__(self) -> None:
        sizes = [self.x, self.y, *(size for row in self.rows for size in row[1:])]
        if self.units not in _SPELLINGS or not all(1e-100 < size < 1e100 for size in sizes):
            raise ValueError("a pixel needs a positive size, in a known unit")

    @classmethod
    def parse(cls, text: str) -> Self:
        """From text such as `0.2mm`, `0.2x0.4mm`, `600dpi` or `px`."""
        typed = re.sub(r"\s*(/|per)\s*(px|pixel)$", "", str(text).casefold().strip())
        if match := re.fullmatch(_SIZE, "1px" if _UNITS.get(typed) == "px" else typed):
            x, y = (float(each.replace(",", ".")) for each in (match[1], match[3] or match[1]))
            if match[4] in ("dpi", "ppi") and x and y:
                return cls.of_dpi(x, y)
            if match[2] in (None, "", match[4]) and (calibration := cls.stated(x, y, match[4])):
                return calibration
        raise UsageError(
            f"pixel size '{text}': give a positive number and a unit, such as 0.2mm or 0.2x0.4mm; "
            f"or a resolution, such as 600dpi; or file, or px. Units: {', '.join(METRES)}"
        )

    @classmethod
    def stated(cls, x: float, y: float, units: str, y_units: str | None = None) -> Self | None:
        """None if these are no sizes, or no units of length."""
        known, other = (_UNITS.get(each.casefold().strip()) for each in (units, y_units or units))
        if known and other and 1e-99 < x < 1e99 and 1e-99 < y < 1e99:
            return cls(x, y * METRES.get(other, 1) / METRES.get(known, 1), known)
        return None

    @classmethod
    def of_dpi(cls, x: float, y: float) -> Self:
        return cls(25.4 / x, 25.4 / y, "mm")

    def chosen(self, text: str | None, dpi: tuple[float, float] | None, name: str) -> Self:
        """What the user's `pixel_size` makes of this, the file's own. The place stays."""
        if text is None:
            return self
        if not trusts_file(text):
            return replace(self.parse(text), place=self.place)
        if self.units != "px":
            return self
        if not dpi or min(dpi) <= 0 or round(dpi[0]) in SCREEN_DPIS:
            says = f"says {dpi[0]:g} dpi, which is no scale" if dpi else "states no resolution"
            raise ImageError(f"{name}: {says}; give --pixel-size a size, such as 600dpi or 0.2mm")
        return self.of_dpi(*dpi)

    @property
    def square(self) -> bool:
        return math.isclose(self.x, self.y, rel_tol=1e-4) and not self.rows

    def sizes_at(self, points: Array) -> Array:
        """The height and width of the pixel at each row and column."""
        if not self.rows:
            return np.broadcast_to([self.y, self.x], points.shape)
        rows, *sizes = np.transpose(self.rows)
        return np.stack([np.interp(points[:, 0], rows, each) for each in sizes], axis=1)

    def turned(self) -> Self:
        return replace(self, x=self.y, y=self.x)

    def __str__(self) -> str:
        sides = dict.fromkeys(f"{side:.5g}" for side in (self.x, self.y))
        return f"{' x '.join(sides)} {self.units}"


def trusts_file(text: str) -> bool:
    return str(text).casefold().strip() == "file"


def check_pixel_size(text: str | None) -> None:
    if text is not None and not trusts_file(text):
        Calibration.parse(text)
