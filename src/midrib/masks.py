"""Telling objects from background in masks and label images as people have them."""

from typing import NamedTuple

import cv2
import numpy as np

from midrib import images
from midrib.arrays import Array, Mask
from midrib.errors import ImageError
from midrib.images import Picture

VOID = 255  # PASCAL VOC's "not labelled"
_VOID_COLOUR = (224, 224, 192)
_MOST_CLASSES = 64  # beside labels this low, 255 is the void and not one more label
_LIGHT_BORDER = 0.6  # a border lighter than this suggests dark objects on a light page


class Labels(NamedTuple):
    values: Array  # bool, or integers with 0 for the background
    void: Mask | None = None


def read_mask(picture: Picture, invert: bool | None = None) -> Labels:
    """With `invert` the lightest value is the background; with None it must be plainly darkest."""
    name = images.name_of(picture)
    stored = images.read_values(picture)
    if stored.dtype == bool:
        return Labels(stored[..., 0] != bool(invert))
    colour, alpha = images.split_alpha(stored)
    values = _single_channel(colour)
    if alpha is not None and alpha.min() < 128:
        return Labels(_cut_out(values, alpha >= 128))

    low, high = values.min(), values.max()
    if ((values == low) | (values == high)).all():
        light = values == high if high else np.zeros(values.shape, bool)
        # 0 and 1, or an array of one value, come from a program that means what it says.
        meant = high == 1 or (low == high and isinstance(picture, np.ndarray))
        labels = light
        if low == 0 and not invert and high not in (0, 1, 255, 65535, 0xFFFFFF):
            labels = _as_labels(picture, stored, values).values
            labels = labels if labels.dtype.kind in "iu" else light
    elif _is_flat(values):
        light, meant = values == high, isinstance(picture, np.ndarray) and low == 0
        if not invert:
            found = _as_labels(picture, stored, values)
            if invert is None and not meant and found.void is None:
                _require_dark_border(light, name)
            return found
        return Labels(np.where(light, 0, values.astype(np.int64) + (low == 0)))
    else:
        labels = light = _two_tones(colour, name)
        meant = False
    if invert is None and not meant:
        _require_dark_border(light, name)
    return Labels(~light if invert else labels)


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
    several = inner.any() and np.ptp(values[inner]) > 0
    return painted if several and values.dtype.kind in "iu" and _is_flat(painted) else opaque


def _as_labels(picture: Picture, stored: Array, values: Array) -> Labels:
    if isinstance(picture, np.ndarray):
        whole = values.dtype.kind == "f" and (values == np.rint(values)).all()
        return Labels(values.astype(np.int64) if whole else _numbered(values))
    void = None
    if stored.shape[2] >= 3:
        void = (stored[..., :3] == _VOID_COLOUR).all(axis=2)
        indices = images.read_values(picture, palette_indices=True)
        # A palette's indices are the labels, provided that its index 0 is the dark background.
        if indices.shape[2] == 1 and not values[indices[..., 0] == 0].any():
            values = indices[..., 0]
    values = _numbered(values)
    if values.max() == VOID and 0 < values[values != VOID].max(initial=0) <= _MOST_CLASSES:
        void = values == VOID
    if void is None or not void.any():
        return Labels(values)
    return Labels(np.where(void, 0, values), void)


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
    return bool(np.count_nonzero(alike == 1) <= 0.02 * np.count_nonzero(alike < 9))


def _two_tones(colour: Array, name: str) -> Mask:
    """The light part of a mask whose edges are blurred, or ring from JPEG."""
    grey = colour.mean(axis=2, dtype=np.float32)
    grey = np.rint((grey - grey.min()) * (255 / (np.ptp(grey) or 1))).astype(np.uint8)
    split = grey > cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[0]
    dark, bright = (np.bincount(grey[part], minlength=1).argmax() for part in (~split, split))
    light = grey > (dark + bright) / 2
    stray = np.abs(grey - np.where(light, np.int16(bright), np.int16(dark))) > (bright - dark) / 8
    edges = cv2.morphologyEx(light.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    smaller_part = min(np.count_nonzero(light), np.count_nonzero(~light))
    away = edges == 0
    if (
        not smaller_part
        or np.count_nonzero(stray & away) > 0.1 * min(smaller_part, away.sum())
        or (stray.mean() > 0.4)
    ):
        raise ImageError(
            f"{name}: has many shades, like a photograph, so it is no mask or label image. "
            "For photographs, use `midrib detect`"
        )
    return np.asarray(light)


def _require_dark_border(light: Mask, name: str) -> None:
    if np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]]).mean() > _LIGHT_BORDER:
        raise ImageError(
            f"{name}: its border is light, so its objects may be the dark parts. "
            "If so, pass --invert (invert=True); if not, --no-invert (invert=False)"
        )
