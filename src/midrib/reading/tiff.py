"""Every TIFF, through tifffile: its planes, and what each sample is."""

import logging
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from midrib.base.arrays import Array
from midrib.base.errors import DoubtError, ImageError
from midrib.reading.frame import Frame, Samples, checked, require_size, upright
from midrib.reading.planes import CutOffError, Planes, require_count
from midrib.reading.shades import full_scale, scaled
from midrib.reading.tiff_tags import Tags, read_tags

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # else it prints beside our errors

_ALPHAS = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA
_STACK = "This is a stack of planes. How should it be measured?"
_FLATTEN = {"Flattened, by the brightest": {"project": "max"}, "By the darkest": {"project": "min"}}
_EACH = {"Plane by plane": {"frames": ":"}}
_JPEG_COMPRESSIONS = 6, 7, 33007, 34892  # whose decoder turns YCbCr into RGB


@dataclass(frozen=True)
class _Stack:
    """Pages of one shape, along named axes: T is time, Z depth, and C the channels."""

    file: tifffile.TiffFile
    series: Any
    sizes: dict[str, int]  # of the axes that run over pages, the slowest first
    offset: int | None  # of the first page's data, if the others follow it without a break

    @property
    def page(self) -> Any:
        return self.series.keyframe

    def plane(self, place: dict[str, int]) -> Array:
        """(H, W, samples)"""
        page, number = self.page, 0
        for axis, size in self.sizes.items():
            number = number * size + place.get(axis, 0)
        if self.offset is None:
            values = self.series[number].asarray()
        else:
            self.file.filehandle.seek(self.offset + number * page.nbytes)
            values = self.file.filehandle.read_array(
                self.file.byteorder + page.dtype.char, page.size
            )
        separate, _, height, width, together = page.shaped
        values = values.reshape(separate, height, width, together)
        return np.asarray(np.moveaxis(values, 0, 2).reshape(height, width, -1))


def tiff_frames(path: Path, planes: Planes) -> Iterator[Frame]:
    name = str(path)
    with tifffile.TiffFile(path) as file:
        require_count((file.imagej_metadata or {}).get("images", 1), name)
        require_count(len(file.pages), name)
        stacks = _stacks(file, name)
        found = _frames(stacks, planes, name)
        # A time lapse of z-stacks is flattened at each time, and not over time.
        yield from found if {"T", "Z"} <= stacks[0].sizes.keys() else planes.flattened(found)


def _frames(stacks: list[_Stack], planes: Planes, name: str) -> Iterator[Frame]:
    file = stacks[0].file
    tags = [read_tags(file, stack.page, number) for number, stack in enumerate(stacks)]
    # Each step is a stack, and the places in it whose projection is one frame.
    steps, kind = _steps(stacks, planes, name)
    for index in planes.chosen_frames(len(steps), name):
        number, places = steps[index]
        try:
            samples = _samples(stacks[number], places, tags[number], planes, name)
        except (ValueError, OSError, RuntimeError, IndexError) as error:
            if kind and index:
                raise CutOffError(name, index) from error
            raise
        own = tags[number]
        yield Frame(
            name,
            (samples.values.shape[0], samples.values.shape[1]),
            partial(Samples, *samples),
            calibration=own.calibration,
            dpi=own.dpi,
            orientation=own.orientation,
            index=index if kind else None,
            time=own.interval * index if kind == "T" and own.interval else None,
            moving=kind not in ("", "Z"),
        )
    if stacks[0].offset is None and _ends_early(file):
        raise CutOffError(name, len(steps))


def _stacks(file: tifffile.TiffFile, name: str) -> list[_Stack]:
    whole = [s for s in file.series if not (s.keyframe.is_reduced or s.keyframe.is_mask)]
    stacks = []
    for series in whole or file.series[:1]:
        page = series.keyframe
        require_size((page.imagelength, page.imagewidth), name)
        if page.imagedepth > 1:
            raise ImageError(f"{name}: holds a volume in one page; save it as a stack of pages")
        sizes: dict[str, int] = {}
        for axis, size in zip(series.axes, series.shape, strict=True):
            if math.prod(sizes.values()) * page.size < series.size:
                sizes[axis if axis not in sizes else f"{axis}{len(sizes)}"] = size
        offset = series.dataoffset if sizes else None
        imagej = file.imagej_metadata or {}
        if imagej.get("images", 1) > math.prod(sizes.values()) and page.is_final:
            # It is cut off, so tifffile sees one page. ImageJ's planes follow each other.
            keys = {"T": "frames", "Z": "slices", "C": "channels"}
            sizes = {axis: imagej[key] for axis, key in keys.items() if key in imagej}
            sizes, offset = sizes or {"I": imagej["images"]}, page.dataoffsets[0]
        require_count(math.prod(sizes.values()), name)
        stacks.append(_Stack(file, series, {a: n for a, n in sizes.items() if n > 1}, offset))
    return stacks


def _steps(
    stacks: list[_Stack], planes: Planes, name: str
) -> tuple[list[tuple[int, list[dict[str, int]]]], str]:
    """Also the axis that they run along: none for one picture, and Q if the file names none."""
    steps, kinds = [], set()
    for number, stack in enumerate(stacks):
        depth = stack.sizes.get("Z", 1)
        if depth > 1 and not planes.project and (planes.frames is None or "T" in stack.sizes):
            by_plane = ", or measure planes with --frames A:B" * ("T" not in stack.sizes)
            raise DoubtError(
                f"{name}: is a z-stack of {depth} planes. Flatten it with --project max "
                f'(project="max"){by_plane}',
                _STACK,
                _FLATTEN | (_EACH if by_plane else {}),
            )
        flattened = "Z" if planes.project and depth > 1 and "T" in stack.sizes else ""
        axes = {axis: size for axis, size in stack.sizes.items() if axis not in ("C", flattened)}
        kinds |= set(axes)
        for place in np.ndindex(*axes.values()):
            at = dict(zip(axes, place, strict=True))
            steps.append((number, [at | {"Z": z} for z in range(depth)] if flattened else [at]))
    if len(steps) == 1:
        return steps, ""
    kind = kinds.pop() if len(stacks) == 1 and kinds in ({"T"}, {"Z"}) else "Q"
    if kind == "Q" and planes.frames is None and not planes.project:
        raise DoubtError(
            f"{name}: is a stack of {len(steps)} pages, and does not say if they are times or "
            'depths. Measure each with --frames : (frames=":"), or flatten it with --project max',
            _STACK,
            _FLATTEN | _EACH,
        )
    return steps, kind


def _samples(
    stack: _Stack, places: list[dict[str, int]], tags: Tags, planes: Planes, name: str
) -> Samples:
    page, channels = stack.page, stack.sizes.get("C", 1)
    channel = planes.chosen_channel(tags.channel_names(channels), name) if channels > 1 else 0
    layers = (stack.plane(place | {"C": channel}) for place in places)
    values = upright(
        planes.projected(layers) if len(places) > 1 else next(layers), tags.orientation
    )

    extras = page.extrasamples
    first_extra = values.shape[2] - len(extras)
    alphas = [k for k, kind in enumerate(extras, first_extra) if kind in _ALPHAS]
    opacity = indices = None
    if alphas:
        opacity = scaled(values[..., alphas[0]], 0, full_scale(values[..., alphas[0]]))
        values = np.delete(values, alphas, axis=2)
    if page.photometric == PHOTOMETRIC.PALETTE and not tags.scientific:
        indices = values[..., 0].astype(np.intp)
    values, coloured = _colours(values, page, indices)
    if coloured and (planes.channel is None or channels > 1):
        values = values[..., :3]
    elif channels == 1 or values.shape[2] > 1:
        names = ["red", "green", "blue", *[""] * (values.shape[2] - 3)] if coloured else []
        values = values[
            ..., planes.chosen_channel(names or tags.channel_names(values.shape[2]), name), None
        ]
    return checked(Samples(values, opacity, None, indices), name, tags.no_data)


def _colours(values: Array, page: Any, indices: Array | None) -> tuple[Array, bool]:
    """With light as high values, and whether the first three samples are now RGB."""
    kind = page.photometric
    white = 2**page.bitspersample - 1 if values.dtype.kind == "u" else values.max()
    if indices is not None:
        palette = page.colormap.T  # of 16 bits, though some programs write 8
        return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[indices], True
    if kind == PHOTOMETRIC.MINISWHITE:
        return (~values if values.dtype == bool else white - values), False
    if kind == PHOTOMETRIC.SEPARATED and values.shape[2] >= 4:
        clear = 1 - values[..., :4] / np.float32(white)
        return scaled(clear[..., :3] * clear[..., 3:], 0, 1), True
    if kind == PHOTOMETRIC.YCBCR and page.compression not in _JPEG_COMPRESSIONS:
        return cv2.cvtColor(values[..., [0, 2, 1]].copy(), cv2.COLOR_YCrCb2RGB), True
    return values, kind in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) and values.shape[2] >= 3


def _ends_early(file: tifffile.TiffFile) -> bool:
    """Whether the last page points to another, beyond the end of the file."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    pointer = file.filehandle.read(file.tiff.offsetsize)
    if len(pointer) < file.tiff.offsetsize:
        return True
    return bool(struct.unpack(file.tiff.offsetformat, pointer)[0] >= file.filehandle.size)
