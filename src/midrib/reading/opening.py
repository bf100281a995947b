"""From whatever a user passes to frames."""

import os
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from midrib.base.arrays import Array
from midrib.base.errors import ImageError
from midrib.base.files import PathLike, printable
from midrib.reading.films import film_frames, is_film
from midrib.reading.frame import Frame, Samples, checked, decoding, require_size
from midrib.reading.pictures import image_frame, picture_frames
from midrib.reading.planes import CutOffError, Planes
from midrib.reading.shades import full_scale, scaled

Picture = PathLike | Image.Image | Array | Frame

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHOLE = Planes()


def frames(
    picture: Picture,
    *,
    channel: int | None = None,
    frames: str | int | slice | None = None,
    project: str | None = None,
) -> Iterator[Frame]:
    """Each frame of a picture, a stack or a film, read only when it is reached.

    A film that is cut off gives the frames that it has, and a warning.

    Args:
        picture: a path, a PIL image or an array.
        channel: which one to read, from 1.
        frames: which to give, from 0: a number, a slice, or text such as `"0:100:5"`.
        project: `"max"`, `"min"` or `"mean"`, to flatten a z-stack, or else all the frames.
    """
    try:
        yield from each_frame(picture, Planes(channel, frames, project))
    except CutOffError as error:
        warnings.warn(str(error), stacklevel=2)


def read(picture: Picture, planes: Planes = _WHOLE) -> Frame:
    """The one frame of a still picture."""
    with closing(each_frame(picture, planes)) as found:
        frame = next(found)
        if next(found, None):
            raise ImageError(
                f"{frame.name}: is a film or a stack of several frames. "
                "Loop over midrib.frames(...) for each, or flatten it with project='max'"
            )
    return frame


def each_frame(picture: Picture, planes: Planes) -> Generator[Frame, None, None]:
    """As `frames`, but ends in a `CutOffError` where that warns."""
    if isinstance(picture, Frame):
        yield picture
    elif isinstance(picture, np.ndarray):
        yield _array_frame(picture, planes)
    elif isinstance(picture, Image.Image):
        with decoding("the image"):
            yield image_frame(picture, planes)
    elif isinstance(picture, str | os.PathLike):
        source = printable(Path(picture).name)
        with decoding(os.fspath(picture)):
            yield from (replace(each, source=source) for each in _of_file(Path(picture), planes))
    else:
        raise ImageError(f"expected a path, a PIL image or an array, not {type(picture).__name__}")


def _of_file(path: Path, planes: Planes) -> Iterator[Frame]:
    with path.open("rb") as file:
        start = file.read(16)
    if start[:4] in _TIFF_MARKS:
        from midrib.reading.tiff import tiff_frames

        return tiff_frames(path, planes)
    return planes.flattened((film_frames if is_film(start) else picture_frames)(path, planes))


def _array_frame(array: Array, planes: Planes) -> Frame:
    name, values = "the image", np.atleast_3d(np.asarray(array))
    if array.ndim not in (2, 3) or not array.size or (values.shape[2] > 4 and not planes.channel):
        raise ImageError(
            f"{name}: has shape {array.shape}; expected (height, width), or (height, width, "
            "channels) with 1 to 4 channels, or with more and channel=N"
        )
    require_size(values.shape, name)
    count, opacity, valid = values.shape[2], None, None
    if np.any(hidden := getattr(array, "mask", False)):  # a masked array
        valid = ~np.asarray(np.atleast_3d(hidden).all(axis=2))
    # Only 8-bit grey comes with an opacity; two deeper channels are two measurements.
    if not planes.channel and (count == 4 or (count == 2 and values.dtype == np.uint8)):
        last = checked(Samples(values[..., -1:]), name).values[..., 0]
        values, opacity = values[..., :-1], scaled(np.nan_to_num(last), 0, full_scale(last))
    elif planes.channel or count == 2:
        values = values[..., planes.chosen_channel([""] * count, name), None]
    held = partial(Samples, *checked(Samples(values, opacity, valid), name))
    return Frame(name, (values.shape[0], values.shape[1]), held)
