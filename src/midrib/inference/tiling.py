"""Running a network over a large picture in tiles, which fade into each other."""

import math
from collections.abc import Callable

import numpy as np

from midrib.base.arrays import Array
from midrib.recipes import GRID

# From a uint8 RGB picture to strength and radius, at its size or a whole fraction of it. A network
# with instances adds the maps of a `Grouping`.
Forward = Callable[[Array], tuple[Array, ...]]

_OVERLAP = 4 * GRID


def tiled(
    forward: Forward, picture: Array, tile: int | None, snug: bool = False
) -> tuple[Array, ...]:
    """`snug` tiles are no larger than they need be, for a network that minds no size."""
    height, width = picture.shape[:2]
    if not tile or max(height, width) <= tile:
        return forward(picture)
    totals: list[Array] = []
    for top, down, row_weights in _spans(height, tile, snug):
        for left, across, column_weights in _spans(width, tile, snug):
            maps = forward(picture[top : top + down, left : left + across])[:2]
            stride = down // len(maps[0])
            totals = totals or [
                np.zeros((height // stride, width // stride), np.float32) for _ in maps
            ]
            rows, columns = (w.reshape(-1, stride).mean(1) for w in (row_weights, column_weights))
            weights = np.outer(rows, columns)
            for total, own in zip(totals, maps, strict=True):
                total[top // stride :, left // stride :][: len(rows), : len(columns)] += (
                    own * weights
                )
    return totals[0], totals[1]


def _spans(length: int, tile: int, snug: bool) -> list[tuple[int, int, Array]]:
    """The start, size and weights of each tile along a side. The weights sum to 1 everywhere."""
    size, overlap = min(tile // GRID * GRID, length), _OVERLAP
    if snug:
        overlap = min(2 * _OVERLAP, size // 2)
    count = 1 + math.ceil((length - size) / max(size - overlap, 1))
    if snug:
        size = min(GRID * math.ceil((length + (count - 1) * overlap) / count / GRID), size)
    starts = np.linspace(0, (length - size) // GRID, count).round().astype(int) * GRID
    inset = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
    fade = np.minimum(inset / overlap, 1) ** 3  # a tile sees least at its edge
    total = np.zeros(length)
    for start in starts:
        total[start : start + size] += fade
    return [(s, size, (fade / total[s : s + size]).astype(np.float32)) for s in starts.tolist()]
