"""From samples of any depth to the 8 bits that a model sees."""

import math

import numpy as np

from midrib.base.arrays import Array, Mask

_SURVEYED = 1 << 20  # pixels
_OUTLIERS = 0.05  # percent, at each end
_WELL_EXPOSED = 0.7  # of a usual range, for a picture to keep that range


def full_scale(values: Array) -> float:
    """White, by the range that the values use: 0..1, or 8, 10, 12, 14 or 16 bits."""
    if values.dtype == np.uint8:
        return 255
    high = float(values.max())
    if values.dtype.kind == "f" and high < 2:  # 0..1, which a filter may have overshot
        return 1
    return next((top for top in (1, 255, 1023, 4095, 16383, 65535) if high <= top), high)


def to_bytes(values: Array, valid: Mask | None = None) -> Array:
    """(H, W, C) as uint8. Where there is no data it is the typical shade, which shows no object."""
    if values.dtype == bool:
        return values * np.uint8(255)
    if valid is not None and valid.any():
        known = values[valid]
        typical = np.median(known[:: len(known) // _SURVEYED + 1], axis=0).astype(values.dtype)
        values = np.where(valid[..., None], values, typical)
    return values if values.dtype == np.uint8 else scaled(values, *_range(values))


def scaled(values: Array, black: float, white: float) -> Array:
    shades = np.subtract(values, black, dtype=np.result_type(values, np.float32))
    shades *= 255 / (white - black or 1)
    return np.asarray(np.rint(shades, out=shades).clip(0, 255, out=shades), np.uint8)


def _range(values: Array) -> tuple[float, float]:
    """Black and white: those of the picture's depth if it fills that, and else its own."""
    stride = math.ceil(math.sqrt(values.shape[0] * values.shape[1] / _SURVEYED))
    some, beside = values[::stride, ::stride], values[::stride, 1::stride]
    some = some[:, : beside.shape[1]] if beside.size else (beside := some)
    some, beside = some.astype(np.float32), beside.astype(np.float32)
    # A hot or dead pixel has no neighbour like it.
    low = float(np.percentile(np.maximum(some, beside), _OUTLIERS))
    high = float(np.percentile(np.minimum(some, beside), 100 - _OUTLIERS))
    least, most = float(values.min()), float(values.max())
    if high <= low:  # a plain ground, on which every mark counts
        low, high = least, most
    white = full_scale(np.array(high, values.dtype))
    if least >= 0 and high > white / 4 and _was_bytes(some, white):
        return 0, white
    spare = (high - low) / 4
    low, high = least if least > low - spare else low, most if most < high + spare else high
    usual = low >= -white / 4 and (high - low >= _WELL_EXPOSED * white or high == low)
    return (0, white) if usual else (low, high)


def _was_bytes(values: Array, white: float) -> bool:
    """Whether an 8-bit picture was only saved deeper, and so should look as it did."""
    steps = values[:: len(values) // 64 + 1] * (255 / white)
    return bool(np.abs(steps - np.rint(steps)).max() < 0.04)
