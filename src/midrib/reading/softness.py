"""Whether a picture's many values are labels, or the shades of one soft or lossy mask."""

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.base.errors import DoubtError
from midrib.reading.shades import full_scale

_FEW_CLASSES = 16  # values below this are classes, whose edges may be speckled
_FEW_CHANGES = 500
_LABELS = {"Labels, each an object": {"background": 0}}
_FAINT = 1 / 8  # of the full scale


def is_soft(shades: Array, values: Array) -> bool:
    """Labels lie in patches, and their numbers say nothing of their neighbours'.

    `values` tell all colours apart; `shades` put them in order of lightness.
    """
    low, high = values.min(), values.max()
    classes = high - low < _FEW_CLASSES and (values.dtype.kind != "f" or not (values % 1).any())
    alike = _alike(values)
    if not classes and _lone_share(alike) > 0.02:  # noise, blur or a photograph
        return True
    before, after = _changes(values)
    inner = (before != low) & (after != low)
    if inner.mean() < 0.2 or (classes and len(inner) < _FEW_CHANGES):  # patches that stand apart
        return False
    between = (values != low) & (values != high)
    if np.count_nonzero(between & (alike == 9)) < 0.02 * np.count_nonzero(between):
        return not classes or high - low > 2  # the ramp of a smoothed edge has no patch of a shade
    if (
        classes
        and len(before) > 0.15 * values.size
        and np.mean(np.abs(after - before.astype(float)) == 1) > 0.9
    ):
        return True  # noise that wanders from each value to the next
    levels = np.unique(np.concatenate([before, after]))
    if len(levels) < 6:
        return False
    return _rings(shades) or _slopes(shades) or (not classes and _is_enlarged(values, levels))


def two_tones(shades: Array, name: str) -> Mask:
    """The light part of a mask whose edges are blurred, or ring from compression."""
    low, high = float(shades.min()), float(shades.max())
    if high - low < _FAINT * full_scale(shades):
        raise DoubtError(
            f"{name}: holds only faint shades, from {low:g} to {high:g}, and so no object. "
            "If those are labels, pass --background 0 (background=0)",
            "This mask has only faint shades. What are they?",
            _LABELS,
        )
    grey = np.rint((shades.astype(np.float32) - low) * (255 / (high - low))).astype(np.uint8)
    split = grey > cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[0]
    dark, bright = (np.bincount(grey[part], minlength=1).argmax() for part in (~split, split))
    light = grey > (dark + bright) / 2
    stray = np.abs(grey - np.where(light, np.int16(bright), np.int16(dark))) > (bright - dark) / 8
    away = cv2.morphologyEx(light.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((7, 7), "u1")) == 0
    smallest_part = min(map(np.count_nonzero, (light, ~light, away)))
    crisp = stray.mean() <= 0.4 and np.count_nonzero(stray & away) <= smallest_part / 10
    if not light.any() or not (crisp or _is_probability_map(shades, grey)):
        raise DoubtError(
            f"{name}: has many shades, like a photograph, so it is no mask or label image. "
            "For photographs, use `midrib detect`; for labels, pass --background 0 (background=0)",
            "This has many shades, unlike a mask. What are they?",
            _LABELS,
        )
    return np.asarray(light if crisp else grey > 127)


def _is_probability_map(shades: Array, grey: Array) -> bool:
    """Sure of most of its background and of its objects' cores, and seldom of two minds."""
    white = full_scale(shades)
    if shades.min() > 0.02 * white or shades.max() < 0.8 * white:
        return False
    sure, likely = np.count_nonzero(grey > 200), np.count_nonzero(grey > 127)
    return bool(np.count_nonzero(grey < 32) > 0.8 * (grey.size - likely) and sure > 0.5 * likely)


def _alike(values: Array) -> Array:
    """How many of the nine pixels around each are equal to it."""
    height, width = values.shape
    padded = np.pad(values, 1, mode="reflect")
    alike = np.zeros(values.shape, np.uint8)
    for row, column in np.ndindex(3, 3):
        alike += padded[row : row + height, column : column + width] == values
    return alike


def _lone_share(alike: Array) -> float:
    return int(np.count_nonzero(alike == 1)) / (int(np.count_nonzero(alike < 9)) or 1)


def _changes(values: Array) -> tuple[Array, Array]:
    """The two sides of each change of value, along the rows and down the columns."""
    pairs = [(each[:, :-1], each[:, 1:]) for each in (values, values.T)]
    changes = [(one[changed := one != other], other[changed]) for one, other in pairs]
    return np.concatenate([c[0] for c in changes]), np.concatenate([c[1] for c in changes])


def _rings(shades: Array) -> bool:
    """Compression leaves two tones, each in a few shades."""
    low, high = float(shades.min()), float(shades.max())
    along = (np.unique(_changes(shades)[0]) - low) / (high - low or 1)
    near_ends = np.mean(np.abs((shades - low) / (high - low or 1) - 0.5) > 0.4) > 0.9
    return bool(near_ends and min(np.sum(along < 0.1), np.sum(along > 0.9)) >= 3)


def _slopes(shades: Array) -> bool:
    """Whether the values mostly climb in steps and fall in steps, as on hills."""
    before, after = _changes(shades)
    rises = after > before
    runs = min(np.mean(rises[1:] & rises[:-1]), np.mean(~rises[1:] & ~rises[:-1]))
    return bool(runs > 0.27)  # chance gives a sixth


def _is_enlarged(values: Array, levels: Array) -> bool:
    """Whether it is grainy once the repeated rows and columns are out."""
    for _ in range(2):
        values = values[np.r_[True, (values[1:] != values[:-1]).any(axis=1)]].T
    alike = _alike(values)
    lone = np.count_nonzero(alike == 1)
    numbered_grid = lone <= len(levels) and np.ptp(levels) < 2 * len(levels)
    return bool(lone > 50 and _lone_share(alike) > 0.1 and not numbered_grid)
