"""Running a network over a picture at its working size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from midrib.base.arrays import Array, Shape, resize
from midrib.inference.closer import closer
from midrib.inference.grouping import Grouping, smoothly
from midrib.inference.scaling import pick_scale, weigh
from midrib.inference.tiling import Forward, tiled
from midrib.reading import Calibration
from midrib.recipes import GRID, Sizing
from midrib.skeleton.provenance import Provenance

_MOST_TRACED = 110_000_000  # pixels; bounds the memory that decoding takes
_THOROUGH_SIZES = (0.85, 1, 1.2)


@dataclass(frozen=True)
class Maps:
    """A network's answer on its own grid. Radii are in pixels of the input."""

    shape: Shape  # of the input
    working: Shape  # at which it is traced: that of the picture that the network saw
    strength: Array
    radius: Array
    scale: float = 1
    grouping: Grouping | None = None
    aspect: float = 1  # of the input's pixels, if the network saw them squared
    calibration: Calibration = field(default_factory=Calibration)
    provenance: Provenance = field(default_factory=Provenance)

    def strength_at(self, shape: Shape) -> Array:
        if shape == self.strength.shape:
            return self.strength
        resized = resize(self.strength, shape)  # cubic, so it can overshoot
        return np.clip(resized, 0, 1, out=resized)


def on_grid(height: float, width: float) -> Shape:
    """The nearest shape that a network takes. A sliver gives up length to keep its area."""
    area = height * width / GRID**2
    rows, columns = (max(1, round(min(side / GRID, area))) for side in (height, width))
    return rows * GRID, columns * GRID


def predict(
    forward: Forward,
    image: Array,
    sizing: Sizing,
    shape: Shape | None = None,
    scale: float | None = None,
) -> Maps:
    """`shape` is that of the input, if `image` is a copy of another size."""
    height, width = shape = shape or (image.shape[0], image.shape[1])
    others: list[Array] = []
    if sizing.sure:
        forward = partial(_steadied, forward, sizing.sure)
    if sizing.mode == "lines":
        look = partial(_at_scale, forward, image, shape, sizing.tile)
        scale, (strength, radius) = (scale, look(scale)) if scale else pick_scale(look, shape)
        working = strength.shape
    else:
        scale = scale or sizing.factor(height, width)
        working = on_grid(height * scale, width * scale)
        answer = tiled(forward, resize(image, working), sizing.tile)
        if len(answer) > 2 and sizing.mode == "area":
            working, answer = closer(forward, image, answer, working)
        strength, radius, *others = answer
    radius *= math.sqrt(height * width / math.prod(working))
    shrink = min(1, _MOST_TRACED / math.prod(working)) ** 0.5
    traced = int(shrink * working[0]), int(shrink * working[1])
    return Maps(shape, traced, strength, radius, scale, Grouping(*others) if others else None)


def predict_thoroughly(
    forward: Forward,
    image: Array,
    sizing: Sizing,
    shape: Shape | None = None,
    scale: float | None = None,
) -> Maps:
    """The mean over three sizes, each also mirrored."""

    both_ways = partial(_steadied, forward, math.inf)
    sizing = sizing.model_copy(update={"sure": 0})
    if sizing.mode == "lines" and not scale:
        scale = predict(forward, image, sizing, shape).scale
    scale = scale or sizing.factor(*(shape or image.shape[:2]))
    views = [predict(both_ways, image, sizing, shape, size * scale) for size in _THOROUGH_SIZES]
    grid = views[-1].strength.shape
    strength = np.mean([view.strength_at(grid) for view in views], axis=0)
    radius = np.median([resize(view.radius, grid) for view in views], axis=0)
    grouping = None
    if groupings := [view.grouping for view in views if view.grouping]:
        kinds = zip(*groupings, strict=True)
        grouping = Grouping(
            *(_pooled([smoothly(m, maps[-1].shape[:2]) for m in maps]) for maps in kinds)
        )
    return Maps(views[1].shape, views[1].working, strength, radius, scale, grouping)


def _steadied(forward: Forward, sure: float, picture: Array) -> tuple[Array, ...]:
    """The mean with the mirror image's answer, unless the first is that certain."""
    first = second = forward(picture)
    if sure > 1 or weigh(first[0], first[1], 1).certainty < sure:
        second = tuple(each[:, ::-1] for each in forward(picture[:, ::-1]))
    return tuple(map(_pooled, zip(first, second, strict=True)))


def _pooled(views: Sequence[Array]) -> Array:
    """The mean. Identities mean nothing across views, so they are stacked: their distances pool."""
    if views[0].ndim == 2:
        return np.asarray(np.mean(views, axis=0))
    return np.asarray(np.concatenate(views, axis=2) / math.sqrt(len(views)))


def _at_scale(
    forward: Forward, image: Array, shape: Shape, tile: int | None, scale: float
) -> tuple[Array, Array]:
    """Padded to the network's grid: stretching to it would blur a line of one pixel."""
    height, width = (max(1, round(side * scale)) for side in shape)
    margins = 0, -height % GRID, 0, -width % GRID
    padded = cv2.copyMakeBorder(resize(image, (height, width)), *margins, cv2.BORDER_REFLECT)
    strength, radius = tiled(forward, padded, tile, snug=True)[:2]
    del padded
    strength = np.ascontiguousarray(strength[:height, :width])
    return strength, np.ascontiguousarray(radius[:height, :width])
