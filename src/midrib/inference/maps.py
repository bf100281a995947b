"""Running a network over a picture at its working size, whole or in tiles."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from midrib import images
from midrib.arrays import Array, Shape
from midrib.recipe import GRID, Sizing

# From a uint8 RGB picture to strength and radius, at its size or a whole fraction of it.
Forward = Callable[[Array], tuple[Array, Array]]

_OVERLAP = 4 * GRID
_MOST_TRACED = 80_000_000  # pixels; bounds the memory that decoding takes
_THOROUGH_SIZES = (0.85, 1, 1.2)


@dataclass(frozen=True)
class Maps:
    """A network's answer on its own grid. Radii are in pixels of the input."""

    shape: Shape  # of the input
    working: Shape  # at which it is traced: that of the picture that the network saw
    strength: Array
    radius: Array

    def strength_at(self, shape: Shape) -> Array:
        resized = images.resize(self.strength, shape)  # cubic, so it can overshoot
        return np.clip(resized, 0, 1, out=resized)


def on_grid(height: float, width: float) -> Shape:
    """The nearest shape that a network takes. A sliver gives up length to keep its area."""
    area = height * width / GRID**2
    rows, columns = (max(1, round(min(side / GRID, area))) for side in (height, width))
    return rows * GRID, columns * GRID


def predict(
    forward: Forward, image: Array, sizing: Sizing, size: float = 1, shape: Shape | None = None
) -> Maps:
    """`shape` is that of the input, if `image` is a reduced copy of it."""
    height, width = shape or image.shape[:2]
    factor = size * sizing.factor(height, width)
    working = on_grid(height * factor, width * factor)
    resized = images.resize(image, working)
    tiled = sizing.tile and max(working) > sizing.tile
    strength, radius = _tiled(forward, resized, sizing.tile or 0) if tiled else forward(resized)
    radius *= math.sqrt(height * width / math.prod(working))
    shrink = min(1, _MOST_TRACED / math.prod(working)) ** 0.5
    return Maps(
        (height, width), on_grid(shrink * working[0], shrink * working[1]), strength, radius
    )


def predict_thoroughly(
    forward: Forward, image: Array, sizing: Sizing, shape: Shape | None = None
) -> Maps:
    """The mean over three sizes, each also mirrored."""

    def both_ways(picture: Array) -> tuple[Array, Array]:
        strength, radius = forward(picture)
        mirrored_strength, mirrored_radius = forward(picture[:, ::-1])
        return (strength + mirrored_strength[:, ::-1]) / 2, (radius + mirrored_radius[:, ::-1]) / 2

    views = [predict(both_ways, image, sizing, size, shape) for size in _THOROUGH_SIZES]
    grid = views[-1].strength.shape
    strength = np.mean([view.strength_at(grid) for view in views], axis=0)
    radius = np.median([images.resize(view.radius, grid) for view in views], axis=0)
    return Maps(views[1].shape, views[1].working, strength, radius)


def _tiled(forward: Forward, picture: Array, tile: int) -> tuple[Array, Array]:
    """Overlapping tiles, faded into each other so that no seam shows."""
    height, width = picture.shape[:2]
    totals = None
    for top, down, row_weights in _spans(height, tile):
        for left, across, column_weights in _spans(width, tile):
            maps = np.stack(forward(picture[top : top + down, left : left + across]))
            stride = down // maps.shape[1]
            if totals is None:
                totals = np.zeros((2, height // stride, width // stride), np.float32)
            rows, columns = (w.reshape(-1, stride).mean(1) for w in (row_weights, column_weights))
            window = totals[:, top // stride :, left // stride :][:, : len(rows), : len(columns)]
            window += maps * np.outer(rows, columns)
    assert totals is not None
    return totals[0], totals[1]


def _spans(length: int, tile: int) -> list[tuple[int, int, Array]]:
    """The start, size and weights of each tile along a side. The weights sum to 1 everywhere."""
    size = min(tile // GRID * GRID, length)
    count = 1 + math.ceil((length - size) / max(size - _OVERLAP, 1))
    starts = np.linspace(0, (length - size) // GRID, count).round().astype(int) * GRID
    inset = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
    fade = np.minimum(inset / _OVERLAP, 1) ** 3  # a tile sees least at its edge
    total = np.zeros(length)
    for start in starts:
        total[start : start + size] += fade
    return [(start, size, fade / total[start : start + size]) for start in starts.tolist()]
