"""Precision-recall curves as papers publish them: lines of threshold, recall, precision and F."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from midrib.base.arrays import Array
from midrib.base.errors import DatasetError
from midrib.base.files import printable, read_rows

_COLUMNS = ("threshold", "recall", "precision")


def read_curves(paths: Sequence[Path]) -> dict[str, Array]:
    """For each method, rows of recall and precision. A folder stands for its text files."""
    found = []
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else []
        found += [each for each in inside if each.suffix.lower() in (".txt", ".csv")] or [path]
    return {printable(path.stem.removesuffix("_pr")): _read_curve(path) for path in found}


def _read_curve(path: Path) -> Array:
    points, columns, begun = [], [1, 2], False
    for number, row in enumerate(read_rows(path, DatasetError), 1):
        if "recall" in row and "precision" in row:
            columns, begun = [row.index("recall"), row.index("precision")], True
        elif any(row) and not row[0].startswith("#"):
            try:
                point = [float(row[column]) for column in columns]
            except (ValueError, IndexError):
                if not begun and not row[0][:1].isdigit():  # a title
                    continue
                raise _malformed(f"{path}, line {number}") from None
            if any(value < 0 or value > 1 for value in point):
                raise _malformed(f"{path}, line {number}")
            points.append(point)
            begun = True
    curve = np.array(points).reshape(-1, 2)
    curve = curve[np.isfinite(curve).all(axis=1)]  # precision is NaN where nothing is predicted
    if not len(curve):
        raise _malformed(str(path))
    return np.asarray(curve)


def _malformed(place: str) -> DatasetError:
    return DatasetError(f"{place}: expected {', '.join(_COLUMNS)}, from 0 to 1 with decimal points")
