"""Looking a dataset over before it is trained on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import cv2
import numpy as np

from midrib import drawing
from midrib.base.arrays import Array
from midrib.base.console import table
from midrib.base.errors import MidribError
from midrib.base.parallel import Pool
from midrib.datasets.dataset import Dataset, Pair
from midrib.datasets.twins import find_twins
from midrib.drawing import encode_png
from midrib.geometry import discs

_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_RADIUS_BINS = 40_000  # tenths of a pixel
_SHEET_CELL, _SHEET_COLUMNS, _SHEET_PICTURES = 300, 6, 24


@dataclass
class Findings:
    dataset: Dataset
    readable: list[Pair] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    radius_counts: Array = field(default_factory=lambda: np.zeros(_RADIUS_BINS, int))

    def __str__(self) -> str:
        lines = [f"{name}: {len(pairs)} pictures" for name, pairs in self.dataset.splits.items()]
        lines.append(f"tolerance: {self.dataset.tolerance}")
        if total := self.radius_counts.sum():
            ranks = np.maximum(np.array(_PERCENTILES) / 100 * total, 1)
            radii = np.searchsorted(self.radius_counts.cumsum(), ranks) / 10
            rows = ["percentile", *map(str, _PERCENTILES)], ["radius, px", *map(str, radii)]
            lines.append(table(list(rows)))
        lines += [f"note: {note}" for note in self.notes]
        lines += [f"problem: {problem}" for problem in self.problems] or ["no problems"]
        return "\n".join(lines)


def check_dataset(dataset: Dataset, pool: Pool) -> Findings:
    findings = Findings(dataset)
    pairs = [pair for own in dataset.splits.values() for pair in own]
    unsized, pixels = [], 0
    for pair, result in zip(pairs, pool.map(_inspect, pairs, "checking"), strict=True):
        if isinstance(result, MidribError):
            findings.problems.append(str(result))
            continue
        count, radii = result
        pixels += count
        findings.readable.append(pair)
        if not count:
            findings.notes.append(f"{pair.label_path}: has no skeleton pixels")
        elif radii is None:
            unsized.append(pair)
        else:
            np.add.at(
                findings.radius_counts,
                np.rint(10 * radii).astype(int).clip(max=_RADIUS_BINS - 1),
                1,
            )
    if unsized:
        findings.notes.append(
            f"{len(unsized)} labels have no radii, such as {unsized[0].label_path}"
        )
    if not pixels:
        findings.problems.append(f"{dataset.folder}: has no skeleton pixels")
    findings.problems += _repeats(dataset, set(findings.readable), pool)
    return findings


def contact_sheet(pairs: list[Pair]) -> bytes:
    """Evenly spaced pictures with their skeletons, and in green the outline of their discs."""
    chosen = pairs[:: max(1, len(pairs) // _SHEET_PICTURES)][:_SHEET_PICTURES]
    rows = max(1, -(-len(chosen) // _SHEET_COLUMNS))
    sheet = np.zeros((rows * _SHEET_CELL, _SHEET_COLUMNS * _SHEET_CELL, 3), np.uint8)
    for place, pair in enumerate(chosen):
        image, label = pair.read()
        small = drawing.shrunk(image, _SHEET_CELL - 4).copy()
        height, width = small.shape[:2]
        factor = max(height, width) / max(label.shape)
        points = (label.points * factor).astype(int).clip(0, (height - 1, width - 1))
        if label.radii is not None:
            covered = discs.union((height, width), points, label.radii * factor).view(np.uint8)
            outlines = cv2.findContours(covered, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(small, outlines, -1, (0, 255, 0))
        small[tuple(points.T)] = 255, 255, 0
        drawing.draw_text(small, pair.name[-36:], np.zeros(2))
        top, left = np.array(divmod(place, _SHEET_COLUMNS)) * _SHEET_CELL
        sheet[top : top + height, left : left + width] = small
    return encode_png(sheet)


def _inspect(pair: Pair) -> tuple[int, Array | None]:
    label = pair.read()[1]
    return len(label.points), label.radii


def _repeats(dataset: Dataset, readable: set[Pair], pool: Pool) -> Iterator[str]:
    """The pictures of each split that show a part of one in a larger split."""
    splits = {name: [p for p in pairs if p in readable] for name, pairs in dataset.splits.items()}
    for smaller, larger in combinations(
        sorted(splits, key=lambda name: (name == "train", len(splits[name]))), 2
    ):
        for one, other in find_twins(splits[smaller], splits[larger], pool).items():
            places = f"{one.image_path} ({smaller}) and {other.image_path} ({larger})"
            yield f"{places}: are the same picture, or overlapping parts of one"
