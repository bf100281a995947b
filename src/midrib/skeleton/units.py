"""The physical size of a pixel."""

import re
from typing import NamedTuple, Self

from midrib.errors import UsageError

_UNITS = ("nm", "um", "mm", "cm", "m", "km", "in", "ft", "px")
_MICROMETRES = ("\N{GREEK SMALL LETTER MU}m", "micron", "microns")


class PixelSize(NamedTuple):
    size: float = 1.0
    units: str = "px"

    @classmethod
    def parse(cls, text: str | None) -> Self:
        """From text such as `0.2mm` or `1.5 um`. None is one pixel."""
        if text is None:
            return cls()
        number = r"(?:\d*\.?\d+|0,\d+|\d+,\d\d?)(?:e[-+]?\d\d?)?"  # 1,234 could mean two things
        match = re.fullmatch(rf"\s*({number})\s*([^\W\d]+)(?:/px|/pixel)?\s*", str(text).casefold())
        if match:
            size = float(match[1].replace(",", "."))
            units = "um" if match[2] in _MICROMETRES else match[2]
            if size > 0 and units in _UNITS:
                return cls(size, units)
        raise UsageError(
            f"pixel size '{text}': give a positive number and a unit, such as 0.2mm. "
            f"Units: {', '.join(_UNITS)}"
        )
