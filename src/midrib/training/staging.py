"""Objects cut out and laid down anew, which gives exact individuals and hard neighbours."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from midrib.base.arrays import Array, Mask, Shape, resize
from midrib.geometry import discs
from midrib.nn.targets import Example
from midrib.recipes import Augment
from midrib.training import augment, specimens
from midrib.training.framing import Scene, emptied
from midrib.training.lines.strokes import spread

_TRIES = 10
_MOST_OVERLAP, _MOST_HIDDEN = 0.15, 0.3  # of the pasted object's area; of any other's skeleton
_VARIANTS = 6  # of one object, among many like it


def staged(scenes: Callable[[], Scene], canvas: Shape, spec: Augment, rng: Generator) -> Example:
    """One large object, a few, or dozens alike, on a ground that has none of its own."""
    [arrangement] = rng.choice(["one", "few", "many"], 1, p=[0.2, 0.5, 0.3])
    kind = specimens.random_kind(rng)
    drawn = kind.arms > 0 or rng.random() < {"one": 0.4, "few": 0.15, "many": 0.7}[arrangement]

    def source() -> Scene:
        return specimens.specimen(kind, rng) if drawn else scenes().one_object(rng)

    if drawn or arrangement == "many" or rng.random() < 0.15:
        spec = spec.model_copy(update={"rotation": 180, "colour": spec.colour / 3})
    first, side = source(), math.sqrt(canvas[0] * canvas[1])
    if arrangement == "one":
        wanted = [(first, side * rng.uniform(0.35, 1.3))]
    elif arrangement == "few":
        chosen = [first if rng.random() < 0.4 else source() for _ in range(rng.integers(2, 5))]
        wanted = [(each, side * rng.uniform(0.35, 0.8)) for each in chosen]
    else:
        length = side * spread(rng, 0.08, 0.3)
        chosen = [source() if drawn else first for _ in range(_VARIANTS)]
        wanted = [(each, length * rng.uniform(0.8, 1.2)) for each in chosen]
    cut = [each for pair in wanted if (each := cut_out(*pair, spec, rng, canvas))]
    touching = spec.touching
    if arrangement == "many" and cut:
        count, touching = (
            int(rng.uniform(0.3, 1) * min(60, 0.8 * (side / length) ** 2)),
            rng.random() ** 2,
        )
        cut = [augment.turned(cut[k % len(cut)], k // len(cut) % 4) for k in range(count)]
    if rng.random() < (0.5 if arrangement == "few" else 0.15):
        ground = resize(emptied(scenes(), rng).image, canvas)
    else:
        ground = specimens.ground(canvas, kind.colour if drawn else None, rng)
    empty = Example(
        ground, np.zeros((0, 2, 3)), True, np.ones(canvas, np.uint8), 1, np.zeros(0, int)
    )
    return pasted(empty, cut, touching, rng, shadow=rng.uniform(0, 0.5) * (rng.random() < 0.4))


def cut_out(
    scene: Scene, length: float, spec: Augment, rng: Generator, within: Shape | None = None
) -> Example | None:
    """A scene's one object on a canvas that just holds it. `length` is its box's diagonal."""
    if not scene.sized or not len(scene.segments):
        return None
    low, high = _bounds(scene.segments)
    diagonal, side = float(np.hypot(*(high - low))), max(round(length), 8)
    top, left = (low + high - diagonal) / 2
    spec = spec.model_copy(update={"zoom": (0.97, 0.97), "upright": 0, "blur": 0})
    whole = augment.warp(scene, (top, left, diagonal, diagonal), (side, side), spec, rng)
    low, high = (each.clip(0, side).astype(int) for each in _bounds(whole.segments))
    excess = ((high - low) / (within or high - low + 1)).max()
    if excess > 1:
        return cut_out(scene, 0.97 * length / excess, spec, rng, within)
    box = np.s_[low[0] : high[0], low[1] : high[1]]
    segments = whole.segments - (*low, 0)
    return replace(whole, picture=whole.picture[box], segments=segments, known=whole.known[box])


def pasted(
    example: Example, others: Iterable[Example], touching: float, rng: Generator, shadow: float = 0
) -> Example:
    """With each other's object in front, where there is room. What it hides leaves the label."""
    if not (others := list(others)) or not example.sized or example.objects is None:
        return example
    picture, segments, objects = example.picture.copy(), example.segments, example.objects
    taken = _covered(example)
    for other in others:
        shape = _covered(other)
        overlap = rng.uniform(0, _MOST_OVERLAP**0.5) ** 2 if rng.random() < touching else None
        for corner in _corners(taken, shape, overlap, rng):
            places = np.rint(segments[:, 0, :2]).astype(int) - corner
            hidden = ((places >= 0) & (places < shape.shape)).all(axis=1)
            hidden[hidden] = shape[tuple(places[hidden].T)]
            if (np.bincount(objects, hidden) <= _MOST_HIDDEN * np.bincount(objects)).all():
                _lay(_window(picture, corner, shape), other.picture, shape, shadow)
                _window(taken, corner, shape)[shape] = True
                own = np.full(len(other.segments), objects.max(initial=0) + 1)
                segments = np.concatenate([segments[~hidden], other.segments + (*corner, 0)])
                objects = np.concatenate([objects[~hidden], own])
                break
    return replace(example, picture=picture, segments=segments, objects=objects)


def _corners(taken: Mask, shape: Mask, overlap: float | None, rng: Generator) -> Iterable[Array]:
    """Free places for a shape; with an `overlap`, pushed towards the others until it has that."""
    room = np.subtract(taken.shape, shape.shape)
    if room.min() < 0 or not shape.any():
        return

    def fits(corner: Array) -> bool:
        shared = np.count_nonzero(_window(taken, corner, shape) & shape)
        return bool(shared <= (overlap or 0) * np.count_nonzero(shape))

    for corner in filter(fits, rng.integers(0, room + 1, (_TRIES, 2))):
        if overlap is not None and len(goals := np.argwhere(taken[::4, ::4])):
            goal = (4 * rng.choice(goals) - np.array(shape.shape) // 2).clip(0, room)
            for _ in range(7):  # by halving
                middle = (corner + goal) // 2
                corner, goal = (middle, goal) if fits(middle) else (corner, middle)
        yield corner


def _lay(spot: Array, picture: Array, shape: Mask, shadow: float) -> None:
    opacity = cv2.GaussianBlur(shape.astype(np.float32), (3, 3), 0.7)
    if shadow:
        spot[:] = (
            spot
            * (1 - 2 * shadow * cv2.blur(opacity, (7, 7), anchor=(5, 5)).clip(0, 0.5))[..., None]
        )
    spot[:] = cv2.blendLinear(np.ascontiguousarray(picture), spot, opacity, 1 - opacity)


def _window(values: Array, corner: Array, shape: Mask) -> Array:
    return values[corner[0] :, corner[1] :][: shape.shape[0], : shape.shape[1]]


def _covered(example: Example) -> Mask:
    height, width = example.known.shape
    return discs.union((height, width), example.segments[:, 0, :2], example.segments[:, 0, 2])


def _bounds(segments: Array) -> tuple[Array, Array]:
    centres, radii = segments[:, 0, :2], segments[:, 0, 2:]
    return (centres - radii).min(axis=0) - 2, (centres + radii).max(axis=0) + 3
