"""Skeleton labels, from each kind of file that holds them."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask, Shape
from midrib.base.errors import DatasetError, MidribError
from midrib.base.files import reason
from midrib.geometry import pixels
from midrib.geometry.spine import Spine
from midrib.reading import read

_LEAST_PIECE = 5  # pixels


@dataclass(frozen=True)
class Label:
    shape: Shape
    points: Array  # (N, 2) rows and columns; not always one pixel wide
    radii: Array | None = None
    ignore: Mask | None = None  # where nobody said what is there
    # (M, 4): an individual's number, and the row, column and radius of one of its pixels.
    individuals: Array | None = None

    @classmethod
    def of(
        cls,
        shape: Shape,
        spines: Sequence[Spine],
        sized: bool,
        individual: bool,
        ignore: Mask | None = None,
    ) -> Self:
        """From spines that may overlap. If `individual`, each region of each is one."""
        whole = Spine.joined([Spine.of(np.zeros((0, 2), int), np.zeros(0)), *spines])
        rows, first = [np.zeros((0, 4))], 0
        for spine in spines if individual else ():
            rows.append(np.column_stack([first + spine.regions, spine.points, spine.radii]))
            first += spine.regions.max(initial=-1) + 1
        individuals = np.concatenate(rows).astype(np.float32) if individual else None
        return cls(shape, whole.points, whole.radii if sized else None, ignore, individuals)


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
    for name, values in (
        ("radii", label.radii),
        ("ignore", label.ignore),
        ("individuals", label.individuals),
    ):
        if values is not None:
            arrays[name] = values
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _read_built(path: Path) -> Label:
    with np.load(path, allow_pickle=False) as stored:
        height, width = stored["shape"].tolist()
        points = stored["points"].astype(int)
        radii, ignore, individuals = map(stored.get, ("radii", "ignore", "individuals"))
    inside = points.ndim == 2 and ((points >= 0) & (points < (height, width))).all()
    if not inside or (radii is not None and radii.shape != (len(points),)):
        raise ValueError("its points and radii do not fit its shape")
    return Label((height, width), points, radii, ignore, individuals)


def _read_matlab(path: Path) -> Label:
    from scipy.io import loadmat
    from scipy.sparse import issparse

    try:
        stored = loadmat(path)
    except NotImplementedError as error:
        raise DatasetError(
            f"{path}: is in MATLAB's v7.3 format; save it again with save(..., '-v7')"
        ) from error
    stored = {k: each.toarray() if issparse(each) else each for k, each in stored.items()}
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
        return _in_pieces(Label(skeleton.shape, points))
    if clear.shape != skeleton.shape:
        raise DatasetError(f"{path}: its outline and its skeleton differ in size")
    distance = cv2.distanceTransform(
        np.ascontiguousarray(clear, np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    radii = pixels.values_at(distance, points) - beyond_outline
    # A whole outline runs along both sides of its skeleton; a far shorter one is broken.
    broken = np.count_nonzero(~clear) < len(points) / 2
    return _in_pieces(Label(skeleton.shape, points, None if broken else radii.clip(0.5)))


def _in_pieces(label: Label) -> Label:
    """In the benchmarks, each connected piece of more than a few pixels is an individual."""
    drawn = np.zeros(label.shape, np.uint8)
    drawn[tuple(label.points.T)] = 1
    pieces = pixels.values_at(cv2.connectedComponents(drawn)[1], label.points)
    radii = np.zeros(len(pieces)) if label.radii is None else label.radii
    large = np.bincount(pieces)[pieces] > _LEAST_PIECE
    return replace(label, individuals=np.column_stack([pieces, label.points, radii])[large])


def _read_picture(path: Path) -> Label:
    """A picture of diameters. One with only the values 0 and 1, or 0 and 255, has no radii."""
    values = read(path).values[..., 0]
    points = pixels.points_of(values)
    diameters = pixels.values_at(values, points).astype(np.float32)
    binary = len(points) and ((diameters == 1).all() or (diameters == 255).all())
    return Label((values.shape[0], values.shape[1]), points, None if binary else diameters / 2)


_READERS: dict[str, Callable[[Path], Label]] = {".npz": _read_built, ".mat": _read_matlab}
