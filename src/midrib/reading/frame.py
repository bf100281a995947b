"""`Frame`: one upright picture, with all that its file says of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask, Shape
from midrib.base.errors import ImageError, MidribError
from midrib.base.files import reason
from midrib.reading.calibration import Calibration
from midrib.reading.shades import to_bytes

MAX_PIXELS = 160_000_000
_NEARLY_SQUARE, _MOST_OBLONG = 0.02, 50


class Samples(NamedTuple):
    """The numbers that a picture holds, in their own type and range. They may be the caller's."""

    values: Array  # (H, W, 1) for grey, or (H, W, 3) for RGB
    opacity: Array | None = None  # (H, W) uint8
    valid: Mask | None = None  # False where there is no data
    indices: Array | None = None  # (H, W), if the colours come from a palette


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture, or one frame of a stack or film. `midrib.frames` gives them.

    Attributes:
        shape: its height and width in pixels, upright.
        source: the file's name.
        calibration: a pixel's width `x` and height `y`, in `units`.
        index: its place in its stack or film, from 0; None for a still picture.
        time: seconds since the first frame, if the file tells.
    """

    name: str  # for messages
    shape: Shape
    _decode: Callable[[], Samples] = field(repr=False)
    source: str | None = None  # the file's name alone: a shared result tells of no folders
    calibration: Calibration = field(default_factory=Calibration)
    dpi: tuple[float, float] | None = None  # x and y; believed only on request
    orientation: int = 1  # the EXIF turn that has been applied
    index: int | None = None  # in its stack or film, from 0
    time: float | None = None  # seconds since the first frame
    moving: bool = False  # whether its neighbours show the same objects at other times

    @cached_property
    def samples(self) -> Samples:
        """The `values`, with their `opacity`, where they are `valid`, and palette `indices`."""
        with decoding(self.name):
            return self._decode()

    @property
    def values(self) -> Array:
        """(H, W, 1) or (H, W, 3), in the file's own type and range."""
        return self.samples.values

    @cached_property
    def rgb(self) -> Array:
        """(H, W, 3) uint8, as a model sees it: with white behind whatever is transparent."""
        return _as_rgb(self.samples)

    @property
    def square_shape(self) -> Shape:
        """The shape to stretch it to, for square pixels."""
        (height, width), aspect = self.shape, self.calibration.y / self.calibration.x
        if abs(aspect - 1) < _NEARLY_SQUARE:
            return self.shape
        if not 1 / _MOST_OBLONG <= aspect <= _MOST_OBLONG:
            raise ImageError(
                f"{self.name}: its pixels of {self.calibration} are too oblong to trace"
            )
        square = round(height * max(aspect, 1)), round(width / min(aspect, 1))
        require_size(square, f"{self.name}, on square pixels")
        return square

    def calibrated(self, pixel_size: str | None) -> Self:
        """With the user's choice of pixel size, if there is one."""
        if pixel_size is None:
            return self
        calibration = self.calibration.chosen(pixel_size, self.dpi, self.name)
        return replace(self, calibration=calibration, _decode=lambda: self.samples)


def checked(samples: Samples, name: str, no_data: float | None = None) -> Samples:
    """With NaN, infinities and the no-data value marked, and no opacity that says nothing."""
    values, opacity, valid, indices = samples
    if values.dtype.kind not in "buif":
        raise ImageError(f"{name}: holds {values.dtype} values; expected numbers")
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        valid = np.asarray(finite.all(axis=2) & (True if valid is None else valid))
    if no_data is not None:
        with np.errstate(over="ignore"):
            known = (values != no_data).any(axis=2)
        valid = known if valid is None else valid & known
    if valid is not None and not valid.any() and no_data != 0:
        raise ImageError(f"{name}: holds no data, only NaN or its no-data value")
    if opacity is not None and opacity.min() == opacity.max():
        opacity = None
    return Samples(values, opacity, None if valid is None or valid.all() else valid, indices)


def upright(values: Array, orientation: int) -> Array:
    if orientation > 4:
        values = values.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return values[::rows, ::columns]


def require_size(shape: tuple[int, ...], name: str) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ImageError(f"{name}: is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (MidribError, MemoryError):
        raise
    except Exception as error:  # decoders raise every kind of error on a damaged file
        raise ImageError(f"{name}: cannot be read: {reason(error)}") from error


def _as_rgb(samples: Samples) -> Array:
    colour = to_bytes(samples.values, samples.valid)
    if colour.shape[2] == 1:
        colour = cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB)
    if samples.opacity is not None:
        weight = samples.opacity.astype(np.float32) / 255
        colour = cv2.blendLinear(colour, np.full_like(colour, 255), weight, 1 - weight)
    return np.ascontiguousarray(colour)
