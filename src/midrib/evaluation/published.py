"""Precision-recall curves as papers publish them: lines of threshold, recall, precision and F."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from midrib.arrays import Array
from midrib.errors import DatasetError
from midrib.files import printable, read_text

_COLUMNS = ("threshold", "recall", "precision")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"


def read_curves(paths: Sequence[Path]) -> dict[str, Array]:
    """For each method, rows of recall and precision. A folder stands for its text files."""
    found = []
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else []
        found += [each for each in inside if each.suffix.lower() in (".txt", ".csv")] or [path]
    return {printable(path.stem.removesuffix("_pr")): _read_curve(path) for path in found}


def _read_curve(path: Path) -> Array:
    rows, order = [], [1, 2]
    for number, line in enumerate(read_text(path, DatasetError).lower().splitlines(), 1):
        cells = [cell for cell in re.split(r'[\s,;|"]+', line) if cell]
        if "recall" in cells and "precision" in cells:
            order = [cells.index("recall"), cells.index("precision")]
        elif cells and all(re.fullmatch(_NUMBER, cell) for cell in cells):
            values = [float(cell) for cell in cells]
            if len(values) <= max(order) or not all(0 <= value <= 1 for value in values[1:]):
                raise _malformed(f"{path}, line {number}")
            rows.append([values[column] for column in order])
        elif rows and cells and not line.startswith("#") and "nan" not in cells:
            raise _malformed(f"{path}, line {number}")
    if not rows:
        raise _malformed(str(path))
    return np.array(rows)


def _malformed(place: str) -> DatasetError:
    return DatasetError(f"{place}: expected {', '.join(_COLUMNS)}, from 0 to 1 with decimal points")
