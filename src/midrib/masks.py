"""Telling objects from background in masks and label images as people have them."""

import warnings
from typing import NamedTuple

import cv2
import numpy as np

from midrib import images
from midrib.arrays import Array, Mask
from midrib.errors import ImageError
from midrib.images import Picture, Stored

_VOID, _VOID_COLOUR = 255, (224, 224, 192)  # PASCAL VOC's "not labelled"
_MOST_CLASSES = 64  # a value this low is too dark to see, so it is a label and not a shade
_LIGHT_BORDER = 0.6  # a border lighter than this suggests dark objects on a light page


class Labels(NamedTuple):
    values: Array  # bool, or integers with 0 for the background
    void: Mask | None = None


def read_mask(picture: Picture, invert: bool | None = None) -> Labels:
    """With `invert` the lightest value is the background; with None it must be plainly darkest."""
    name = images.name_of(picture)
    stored = images.read_stored(picture)
    colour, alpha = images.split_alpha(stored.values)
    values = _single_channel(colour)
    if alpha is not None and alpha.min() < 128:
        return Labels(_cut_out(values, alpha >= 128))

    low, high = values.min(), values.max()
    if values.dtype == bool or ((values == low) | (values == high)).all():
        light = values > low if low < high else values != 0
        labels = Labels(~light if invert else light)
        if low == 0 and not invert and values.dtype.kind in "iu":
            labels = _sole_label(_as_labels(picture, stored, values), light, colour)
    elif _is_flat(values) and not images.is_jpeg(picture):
        light, labels = values == high, _as_labels(picture, stored, values)
        if invert:
            labels = Labels(np.where(light, 0, _numbered(values).astype(np.int64) + (low == 0)))
    else:
        light = _two_tones(colour, name)
        labels = Labels(~light if invert else light)

    if invert is None and labels.void is None and _border_share(light) > _LIGHT_BORDER:
        doubt = f"{name}: its border is light, so its objects may be the dark parts. If so, pass"
        # An array of flags or labels comes from a program, for which 0 is the background.
        if not isinstance(picture, np.ndarray) or (low < high and high > _MOST_CLASSES):
            raise ImageError(f"{doubt} --invert (invert=True); if not, --no-invert (invert=False)")
        if low < high and _border_share(light) == 1:
            warnings.warn(f"{doubt} invert=True", stacklevel=3)
    return labels


def _single_channel(colour: Array) -> Array:
    """Grey values as they are, and colours as the numbers 0xRRGGBB."""
    first = colour[..., 0]
    if all(np.array_equal(first, colour[..., k]) for k in range(1, colour.shape[2])):
        return first
    red, green, blue = np.moveaxis(images.to_bytes(colour).astype(np.int32), -1, 0)
    return np.asarray(red << 16 | green << 8 | blue)


def _cut_out(values: Array, opaque: Mask) -> Array:
    """What is opaque: as labels if it is painted in flat colours, and else as one mask."""
    painted = np.where(opaque, values, 0)
    inner = cv2.erode(opaque.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    several = inner.any() and values[inner].min() < values[inner].max()
    return painted if several and values.dtype.kind in "iu" and _is_flat(painted) else opaque


def _sole_label(labels: Labels, light: Mask, colour: Array) -> Labels:
    """One value on black is a label if it is no shade that anyone would draw a mask in."""
    value = int(labels.values.max())
    deep = colour.itemsize > 1 and value > 255 and value.bit_count() < value.bit_length()
    return labels if 1 < value <= _MOST_CLASSES or deep else Labels(light)


def _as_labels(picture: Picture, stored: Stored, values: Array) -> Labels:
    if isinstance(picture, np.ndarray):
        return Labels(_numbered(values))
    void = np.zeros(values.shape, bool)
    if stored.values.shape[2] >= 3:
        void = (stored.values[..., :3] == _VOID_COLOUR).all(axis=2)
    # A palette's indices are the labels, provided that its index 0 is the dark background.
    indices = stored.palette_indices
    if indices is not None and np.array_equal(indices == 0, values == 0):
        values = indices
    values = _numbered(values)
    if values.max() == _VOID and 0 < values[values != _VOID].max(initial=0) <= _MOST_CLASSES:
        void = values == _VOID
    return Labels(np.where(void, 0, values), void) if void.any() else Labels(values)


def _numbered(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values
    if (values == np.rint(values)).all():
        return values.astype(np.int64)
    levels, numbers = np.unique(values, return_inverse=True)
    return np.asarray(numbers.reshape(values.shape) + (levels[0] != 0))


def _is_flat(values: Array) -> bool:
    """Is it painted in patches? Noise, blur and photographs leave pixels unlike all around."""
    if values.dtype.kind in "iu" and values.max() < 16:
        return True
    height, width = values.shape
    padded = np.pad(values, 1, mode="reflect")
    alike = np.zeros(values.shape, np.uint8)
    for row, column in np.ndindex(3, 3):
        alike += padded[row : row + height, column : column + width] == values
    on_edge = alike < 9
    if np.count_nonzero(alike == 1) > 0.02 * np.count_nonzero(on_edge):
        return False
    # A smoothed edge that runs straight has rows of equal shades, but no patch of any.
    solid, low, high = values[~on_edge], values.min(), values.max()
    dark, light = np.count_nonzero(solid == low), np.count_nonzero(solid == high)
    return not (images.full_scale(values) == high and dark and light and dark + light == len(solid))


def _two_tones(colour: Array, name: str) -> Mask:
    """The light part of a mask whose edges are blurred, or ring from JPEG."""
    shades = colour.mean(axis=2, dtype=np.float32)
    grey = np.rint((shades - shades.min()) * (255 / (np.ptp(shades) or 1))).astype(np.uint8)
    split = grey > cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[0]
    dark, bright = (np.bincount(grey[part], minlength=1).argmax() for part in (~split, split))
    light = grey > (dark + bright) / 2
    stray = np.abs(grey - np.where(light, np.int16(bright), np.int16(dark))) > (bright - dark) / 8
    away = cv2.morphologyEx(light.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((7, 7), "u1")) == 0
    smallest_part = min(map(np.count_nonzero, (light, ~light, away)))
    if not light.any() or stray.mean() > 0.4 or np.count_nonzero(stray & away) > smallest_part / 10:
        raise ImageError(
            f"{name}: has many shades, like a photograph, so it is no mask or label image. "
            "For photographs, use `midrib detect`"
        )
    return np.asarray(light)


def _border_share(mask: Mask) -> float:
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())
