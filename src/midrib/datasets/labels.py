"""Skeleton labels, from each kind of file that holds them."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from midrib import images
from midrib.arrays import Array, Mask, Shape
from midrib.errors import DatasetError, MidribError
from midrib.files import reason
from midrib.geometry import pixels


@dataclass(frozen=True)
class Label:
    shape: Shape
    points: Array  # (N, 2) rows and columns; not always one pixel wide
    radii: Array | None = None
    ignore: Mask | None = None  # where nobody said what is there


def read_label(path: Path) -> Label:
    if not path.is_file():
        raise DatasetError(f"{path}: the label is missing")
    try:
        return _READERS.get(path.suffix.lower(), _read_picture)(path)
    except MidribError as error:
        raise DatasetError(str(error)) from error
    except Exception as error:  # SciPy and NumPy raise every kind of error on a damaged file
        raise DatasetError(f"{path}: cannot be read as a label: {reason(error)}") from error


def encode_label(label: Label) -> bytes:
    """The `.npz` file of a built dataset."""
    arrays = {"shape": np.array(label.shape), "points": label.points.astype(np.int32)}
    for name, values in ("radii", label.radii), ("ignore", label.ignore):
        if values is not None:
            arrays[name] = values
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _read_built(path: Path) -> Label:
    with np.load(path, allow_pickle=False) as stored:
        height, width = stored["shape"].tolist()
        points = stored["points"].astype(int)
        return Label((height, width), points, stored.get("radii"), stored.get("ignore"))


def _read_matlab(path: Path) -> Label:
    from scipy.io import loadmat

    stored = loadmat(path)
    key = next((key for key in ("symmetry", "skeleton", "sym") if key in stored), None)
    if key is None:
        raise DatasetError(f"{path}: has no variable named symmetry, skeleton or sym")
    # Some files hold a radius here and others 0 or 1, so the radius comes from the outline.
    skeleton = stored[key] > 0
    points = pixels.points_of(skeleton)
    if "edge" in stored:
        clear, beyond_outline = stored["edge"] == 0, 0.0
    elif "segmentation" in stored:
        clear, beyond_outline = stored["segmentation"] > 0, 0.5
    else:
        return Label(skeleton.shape, points)
    if clear.shape != skeleton.shape:
        raise DatasetError(f"{path}: its outline and its skeleton differ in size")
    distance = cv2.distanceTransform(
        np.ascontiguousarray(clear, np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    radii = pixels.values_at(distance, points) - beyond_outline
    # A whole outline runs along both sides of its skeleton; a far shorter one is broken.
    broken = np.count_nonzero(~clear) < len(points) / 2
    return Label(skeleton.shape, points, None if broken else radii.clip(0.5))


def _read_picture(path: Path) -> Label:
    """A picture of diameters. One with only the values 0 and 1, or 0 and 255, has no radii."""
    values = images.read_values(path)[..., 0]
    points = pixels.points_of(values)
    diameters = pixels.values_at(values, points).astype(np.float32)
    binary = len(points) and ((diameters == 1).all() or (diameters == 255).all())
    return Label((values.shape[0], values.shape[1]), points, None if binary else diameters / 2)


_READERS: dict[str, Callable[[Path], Label]] = {".npz": _read_built, ".mat": _read_matlab}
