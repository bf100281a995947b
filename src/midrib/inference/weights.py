"""A model's weights, stored once for both inference and fine-tuning.

A large tensor is stored as int8 `NAME:codes` and one of `NAME:scales` for each output channel.
"""

import io
from collections.abc import Collection
from pathlib import Path

import numpy as np

from midrib.base.arrays import Array
from midrib.base.errors import ModelError
from midrib.base.files import reason

Tensors = dict[str, Array]
CODES, SCALES = ":codes", ":scales"
_LARGE = 1 << 15


def pack(weights: Tensors, bits: int) -> Tensors:
    stored = {}
    for name, values in weights.items():
        if values.size < _LARGE or values.dtype.kind != "f":
            stored[name] = values
        elif bits == 16:
            stored[name] = values.astype(np.float16)
        else:
            within_channel = tuple(range(1 + (len(values) == 1), values.ndim))
            largest = np.abs(values).max(within_channel, keepdims=True).clip(1e-12)
            stored[name + SCALES] = scales = largest / (2 ** (bits - 1) - 1)
            stored[name + CODES] = np.rint(values / scales).astype(np.int8)
    return stored


def unpack(stored: Tensors, integer_matrices: Collection[str] = ()) -> Tensors:
    """As float32, but for the matrices that a graph multiplies as integers."""
    weights = {}
    for key, values in stored.items():
        name = key.removesuffix(CODES)
        if name in integer_matrices:
            weights[key] = np.ascontiguousarray(values.T)
            weights[name + SCALES] = stored[name + SCALES].ravel()
        elif key.endswith(CODES):
            weights[name] = values * stored[name + SCALES]
        elif not key.endswith(SCALES):
            weights[name] = values.astype(np.float32) if values.dtype == np.float16 else values
    return weights


def encode(stored: Tensors, bits: int) -> bytes:
    """Compression takes the unused bits out of narrow codes; wide ones load faster without it."""
    buffer = io.BytesIO()
    (np.savez_compressed if bits < 7 else np.savez)(buffer, allow_pickle=False, **stored)
    return buffer.getvalue()


def read(path: Path) -> Tensors:
    try:
        with np.load(path, allow_pickle=False) as stored:
            tensors = dict(stored)
    except Exception as error:  # a damaged archive raises every kind of error
        raise ModelError(f"{path}: cannot be read: {reason(error)}") from error
    if not all(np.isfinite(each).all() for each in tensors.values() if each.dtype.kind == "f"):
        raise ModelError(f"{path}: holds NaN, so it is damaged or its training failed")
    return tensors
