"""One training example: a picture warped onto a canvas, with its skeleton as curves."""

from dataclasses import dataclass

import cv2
import numpy as np

from midrib import images
from midrib.arrays import Array, Shape
from midrib.datasets import Label
from midrib.geometry import discs, pixels
from midrib.geometry.axis import Axis
from midrib.recipe import Augment

Box = tuple[float, float, float, float]  # top, left, height, width
_PADDING = (124, 116, 104)  # ImageNet's mean colour, which the networks see as zero
_LUMA = np.array([0.299, 0.587, 0.114])
_SKELETON_CROPS = 0.7  # how often a square crop is placed on the skeleton and not just anywhere


@dataclass(frozen=True)
class Example:
    picture: Array  # (H, W, 3) uint8
    segments: Array  # (M, 2, 3): row, column and radius at both ends of each step of the skeleton
    sized: bool  # whether the radii are known
    known: Array  # (H, W) uint8, 0 where the label says nothing
    scale: float  # canvas pixels for each of the original


def object_box(label: Label, rng: np.random.Generator) -> Box:
    """The objects with a small margin, as SK-LARGE frames them."""
    if label.radii is None or not len(label.points):
        return 0, 0, *label.shape
    low = (label.points - label.radii[:, None]).min(axis=0)
    high = (label.points + label.radii[:, None]).max(axis=0)
    margins = rng.uniform(0.02, 0.12, (2, 2)) * (high - low).max() + 2
    low, high = (low - margins[0]).clip(0), np.minimum(high + margins[1], label.shape)
    return low[0], low[1], *(high - low)


def emptied(image: Array, label: Label, rng: np.random.Generator) -> tuple[Array, Label]:
    """A part of the picture that shows no object, or else a plain or noisy wash."""
    height, width = (max(1, side // 3) for side in label.shape)
    nothing = Label((height, width), np.zeros((0, 2), int), np.zeros(0))
    if label.radii is not None and rng.random() < 0.7:
        covered = discs.union(label.shape, label.points, 1.2 * label.radii + 4)
        for top, left in rng.integers(0, np.subtract(label.shape, (height, width)) + 1, (20, 2)):
            if not covered[top : top + height, left : left + width].any():
                return image[top : top + height, left : left + width], nothing
    corners = rng.uniform(-60, 315, rng.choice([1, 3])) + rng.normal(
        0, rng.choice([0, 30]), (2, 2, 3)
    )
    wash = cv2.resize(corners, (width, height))
    wash += rng.normal(0, rng.choice([0, 5, 60]), wash.shape)
    return wash.clip(0, 255).astype(np.uint8), nothing


def crop_box(label: Label, side: float, rng: np.random.Generator) -> Box:
    centre = rng.uniform(0, label.shape)
    if len(label.points) and rng.random() < _SKELETON_CROPS:
        centre = label.points[rng.integers(len(label.points))] + rng.uniform(-side, side, 2) / 2
    spare = np.subtract(label.shape, side)
    top, left = np.clip(centre - side / 2, np.minimum(spare / 2, 0), np.maximum(spare, spare / 2))
    return top, left, side, side


def warp(
    image: Array, label: Label, box: Box, canvas: Shape, spec: Augment, rng: np.random.Generator
) -> Example:
    """Fit the box into the canvas, with the recipe's random changes."""
    sides = np.array(box[2:])
    scale = float((canvas / sides).min() * (canvas / sides).max()) ** 0.5
    scale = min(scale, 1.1 * float((canvas / sides).min()))
    scale *= float(np.exp(rng.uniform(*np.log(spec.zoom))))
    angle = np.radians(rng.normal(0, spec.rotation))
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    if spec.flip and rng.random() < 0.5:
        linear[:, 1] *= -1
    slack = rng.uniform(-0.5, 0.5, 2) * np.abs(canvas - scale * sides)
    shift = (np.array(canvas) - 1) / 2 + slack - linear @ (box[:2] + (sides - 1) / 2)

    picture = _recolour(_resample(image, linear, shift, canvas, _PADDING), spec.colour, rng)
    known = np.ones(canvas, np.uint8)
    if label.ignore is not None:
        known = _resample((~label.ignore).astype(np.uint8), linear, shift, canvas, (1, 1, 1))
    segments = _segments(label)
    segments[..., :2] = segments[..., :2] @ linear.T + shift
    segments[..., 2] *= scale
    return Example(picture, segments, label.radii is not None, known, scale)


def turned(example: Example, quarter_turns: int) -> Example:
    for _ in range(quarter_turns):
        segments = example.segments[..., [1, 0, 2]]
        segments[..., 0] = example.known.shape[1] - 1 - segments[..., 0]
        picture, known = np.rot90(example.picture), np.rot90(example.known)
        example = Example(picture, segments, example.sized, known, example.scale)
    return example


def _segments(label: Label) -> Array:
    radii = np.ones(len(label.points)) if label.radii is None else label.radii
    axis = Axis.of(label.points, radii).thinned()
    count = len(axis.points)
    directions, starts = np.nonzero(axis.table[: len(pixels.STEPS) // 2] < count)
    lone = np.flatnonzero((axis.table == count).all(axis=0))
    ends = np.stack([np.r_[starts, lone], np.r_[axis.table[directions, starts], lone]], axis=1)
    return np.column_stack([axis.points, axis.radii]).astype(float).take(ends, axis=0)


def _resample(
    values: Array, linear: Array, shift: Array, canvas: Shape, outside: tuple[int, int, int]
) -> Array:
    scale = abs(np.linalg.det(linear)) ** 0.5
    if scale < 0.75:  # a warp alone would alias
        before = np.array(values.shape[:2])
        height, width = np.maximum(np.rint(before * scale), 1).astype(int).tolist()
        values, stride = images.resize(values, (height, width)), before / (height, width)
        linear, shift = linear * stride, shift + linear @ ((stride - 1) / 2)
    in_xy = np.column_stack([linear[::-1, ::-1], shift[::-1]])
    return cv2.warpAffine(values, in_xy, canvas[::-1], flags=cv2.INTER_CUBIC, borderValue=outside)


def _recolour(picture: Array, strength: float, rng: np.random.Generator) -> Array:
    if not strength:
        return picture
    saturation, contrast, brightness = np.exp(rng.uniform(-strength, strength, 3))
    saturation *= rng.random() > strength / 4
    mix = saturation * np.eye(3) + (1 - saturation) * _LUMA
    gains = brightness * np.exp(rng.uniform(-strength, strength, 3) / 4)
    offsets = gains * (1 - contrast) * picture[::8, ::8].mean()
    return cv2.transform(picture, np.column_stack([contrast * gains[:, None] * mix, offsets]))
