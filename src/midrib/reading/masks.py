"""Telling objects from background in masks and label images as people have them."""

import warnings
from typing import NamedTuple

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.base.errors import DoubtError
from midrib.reading.frame import Frame, Samples
from midrib.reading.opening import Picture, read
from midrib.reading.shades import to_bytes
from midrib.reading.softness import is_soft, two_tones

_VOID_COLOUR = 0xE0E0C0  # PASCAL VOC's "not labelled"
_MOST_CLASSES = 64  # a value this low is too dark to see, so it is a label and not a shade
_MOST_OF_BORDER = 0.6  # what holds more of the border than this looks like the background
_GLIMPSE = 700  # pixels of a side
_SQUARE = np.ones((3, 3), np.uint8)


class Segmentation(NamedTuple):
    values: Array  # bool, or integers with 0 for the background
    void: Mask | None = None


def read_mask(
    picture: Picture, invert: bool | None = None, background: int | None = None
) -> Segmentation:
    """With `invert` the lightest value is the background; with None it must be plainly darkest.

    With a `background`, that value is, and every other is a label.
    """
    frame = read(picture)
    samples = frame.samples
    values, shown = _single_channel(samples), samples.valid
    if samples.opacity is not None:
        opaque = samples.opacity > samples.opacity.max() // 2
        if not opaque.all() and background is None and not _has_own_ground(values, opaque):
            return Segmentation(_cut_out(values, opaque))
        shown = opaque if shown is None else shown & opaque
    if background is not None:
        numbers = _numbered(values if samples.indices is None else samples.indices)
        found = _without(numbers, numbers == background)
        return Segmentation(found if shown is None else found * shown, _gaps(samples))
    if shown is not None:
        values = _filled(values, shown, invert)
    found, void = _segment(frame, values, shown, invert)
    if shown is not None:
        found = found * shown
    return Segmentation(found, _gaps(samples) if void is None else void)


def looks_like_a_mask(frame: Frame) -> bool:
    """Judged from a part of its pixels, so it is quick."""
    stride = max(frame.shape) // _GLIMPSE + 1
    opacity = frame.samples.opacity
    if opacity is not None and np.ptp(frame.values) == 0:
        return True
    try:
        return bool(read_mask(frame.values[::stride, ::stride], invert=False).values.any())
    except DoubtError:
        return False


def _segment(frame: Frame, values: Array, shown: Mask | None, invert: bool | None) -> Segmentation:
    low, high = values.min(), values.max()
    if values.dtype == bool or ((values == low) | (values == high)).all():
        light = values > low if low < high else values != 0
        found = Segmentation(~light if invert else light)
        if low == 0 and not invert and values.dtype.kind in "iu":
            found = _sole_label(_as_labels(frame.samples, values), light, frame.values)
    elif is_soft(shades := _shades(frame.samples, values), values):
        light = two_tones(shades, frame.name)
        found = Segmentation(~light if invert else light)
    else:
        light, found = values == high, _as_labels(frame.samples, values)
        if invert:
            found = Segmentation(_without(_numbered(values), light))
        elif invert is None:
            _require_plain_ground(frame, found, light, shown)

    sheet = None if invert is False or found.void is not None else _framed_sheet(light)
    if invert and sheet:
        inside = np.zeros_like(found.values)
        inside[sheet] = found.values[sheet]
        return Segmentation(inside)
    if (
        invert is None
        and found.void is None
        and (sheet or _border(light, shown).mean() > _MOST_OF_BORDER)
    ):
        doubt = (
            f"{frame.name}: its border is light, so its objects may be the dark parts. If so, pass"
        )
        # An array of flags or labels comes from a program, for which 0 is the background.
        if frame.source or (low < high and high > _MOST_CLASSES):
            raise DoubtError(
                f"{doubt} --invert (invert=True); if not, --no-invert (invert=False)",
                "This mask has a light border. Which parts are the objects?",
                {"The dark parts": {"invert": True}, "The light parts": {"invert": False}},
            )
        if low < high and _border(light, shown).all():
            warnings.warn(f"{doubt} invert=True", stacklevel=2)
    return found


def _single_channel(samples: Samples) -> Array:
    """Grey values as they are, and colours as the numbers 0xRRGGBB."""
    colour = samples.values
    first = colour[..., 0]
    if all(
        np.array_equal(first, colour[..., k], equal_nan=first.dtype.kind == "f")
        for k in range(1, colour.shape[2])
    ):
        return first
    red, green, blue = np.moveaxis(to_bytes(colour, samples.valid).astype(np.int32), -1, 0)
    return np.asarray(red << 16 | green << 8 | blue)


def _shades(samples: Samples, values: Array) -> Array:
    """How light each pixel is, whether `values` are grey or numbered colours."""
    if samples.values.shape[2] == 1 or values.dtype != np.int32:
        return values
    return np.asarray(((values >> 16) + (values >> 8 & 255) + (values & 255)) // 3, np.uint8)


def _gaps(samples: Samples) -> Mask | None:
    """Where nobody said what is there. A map's mask often calls its background no data."""
    if samples.valid is None or not samples.values[~samples.valid].any():
        return None
    return ~samples.valid


def _filled(values: Array, shown: Mask, invert: bool | None) -> Array:
    """With the background's value wherever nothing is shown."""
    known = values[shown]
    if not len(known) or not values[~shown].any():
        return values
    ground = known.max() if invert else known.min()
    return np.where(shown, values, 0 if known.min() == known.max() else ground).astype(values.dtype)


def _has_own_ground(values: Array, opaque: Mask) -> bool:
    """Whether the opaque part is itself a mask on black or white, as rotating one leaves it."""
    inner = cv2.erode(opaque.view(np.uint8), _SQUARE).view(bool)
    shown = values[inner]
    if len(shown) < opaque.size / 4 or shown.min() == shown.max():
        return False
    edge = _border(values, inner)
    return any(np.mean(edge == end) > _MOST_OF_BORDER for end in (0, 255, 65535, 0xFFFFFF))


def _cut_out(values: Array, opaque: Mask) -> Array:
    """What is opaque: as labels if it is painted in flat colours, and else as one mask."""
    inner = cv2.erode(opaque.view(np.uint8), _SQUARE).view(bool)
    if values.dtype.kind not in "iu" or not inner.any() or not np.ptp(values[inner]):
        return opaque
    painted = _without(values, ~opaque)
    return opaque if is_soft(painted, painted) else painted


def _sole_label(found: Segmentation, light: Mask, colour: Array) -> Segmentation:
    """One value on black is a label if it is no shade that anyone would draw a mask in."""
    value = int(found.values.max())
    deep = colour.itemsize > 1 and value > 255 and value.bit_count() < value.bit_length()
    return found if 1 < value <= _MOST_CLASSES or deep else Segmentation(light)


def _as_labels(samples: Samples, values: Array) -> Segmentation:
    void = (
        values == _VOID_COLOUR
        if values.dtype == np.int32 and samples.values.shape[2] == 3
        else None
    )
    # A palette's indices are the labels, provided that its index 0 is the dark background.
    if samples.indices is not None and np.array_equal(samples.indices == 0, values == 0):
        values = samples.indices
    values = _numbered(values)
    if void is None or not void.any():
        return Segmentation(values)
    return Segmentation(np.where(void, 0, values), void)


def _numbered(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values
    values = np.nan_to_num(values)
    if (values == np.rint(values)).all():
        return values.astype(np.int64)
    levels, numbers = np.unique(values, return_inverse=True)
    return np.asarray(numbers.reshape(values.shape) + (levels[0] != 0))


def _without(numbers: Array, ground: Mask) -> Array:
    """0 on the ground. If 0 was a label, all go up by one."""
    shift = int(((numbers == 0) & ~ground).any())
    return np.where(ground, 0, numbers.astype(np.int64) + shift)


def _require_plain_ground(
    frame: Frame, found: Segmentation, light: Mask, shown: Mask | None
) -> None:
    """Some programs number the background 1, or -1."""
    labels, lowest = found.values, found.values.min()
    if lowest > 0:
        edge = _border(labels, shown)
        levels, counts = np.unique(edge, return_counts=True)
        usual = levels[counts.argmax()]
        if counts.max() > _MOST_OF_BORDER * len(edge) and usual != labels[light][0]:
            lowest = usual
        elif np.mean(labels == lowest) <= 0.5:
            return  # labels that fill the picture, or a light border
    if lowest:
        raise DoubtError(
            f"{frame.name}: its background may be the value {lowest}, and not 0. If so, pass "
            f"--background {lowest} (background={lowest}); if not, --background 0",
            "Which value of this mask is the background?",
            {f"The value {each}": {"background": int(each)} for each in (lowest, 0)},
        )


def _framed_sheet(light: Mask) -> tuple[slice, slice] | None:
    """Where a light sheet with marks on it lies, if only a dark frame is around it."""
    if np.count_nonzero(light) < light.size / 2 or _border(light).mean() > 0.5:
        return None
    left, top, across, down = cv2.boundingRect(np.ascontiguousarray(light).view(np.uint8))
    sheet = light[box := np.s_[top : top + down, left : left + across]]
    fills = sheet.size > 0.8 * light.size and _border(sheet).mean() > 0.9
    return box if fills and sheet.mean() < 0.999 else None


def _border(values: Array, shown: Mask | None = None) -> Array:
    """The values along the edge of the picture, or of the part that is shown."""
    if shown is None or not shown.any():
        return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    inner = cv2.erode(
        shown.view(np.uint8), _SQUARE, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)
    )
    return np.asarray(values[shown & ~inner.view(bool)])
