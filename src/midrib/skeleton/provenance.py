"""Where a skeleton came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provenance:
    source: str | None = None  # the picture's name
    model: str | None = None  # None for a mask
    threshold: float | None = None
    scale: float | None = None  # the size at which the model saw the picture, over its own
    frame: int | None = None
    time: float | None = None  # in seconds
    region_pixels: int | None = None  # how much of the picture was looked at, if not all
