"""A labelled picture with its skeleton as curves, and the parts of it that training frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask, Shape
from midrib.datasets import Label
from midrib.geometry import discs, pixels
from midrib.geometry.spine import Spine

Box = tuple[float, float, float, float]  # top, left, height, width
_SKELETON_CROPS = 0.7  # how often a square crop is placed on the skeleton and not just anywhere
_LEAST_CLOSE_UP = 64  # pixels
_FRAMED_SHARE = 0.7  # of an object's skeleton, for a close-up to count the object as its own


@dataclass(frozen=True)
class Scene:
    image: Array
    segments: Array  # (M, 2, 3): row, column and radius at both ends of each step of the skeleton
    objects: Array  # (M,): the individual, or else the connected piece, of each segment
    sized: bool = True  # whether the radii are known
    ignore: Mask | None = None

    @classmethod
    def of(cls, image: Array, label: Label) -> Self:
        radii = np.ones(len(label.points)) if label.radii is None else label.radii
        spine = Spine.of(label.points, radii).thinned()
        count = len(spine.points)
        directions, starts = np.nonzero(spine.table[: len(pixels.STEPS) // 2] < count)
        lone = np.flatnonzero((spine.table == count).all(axis=0))
        ends = np.stack([np.r_[starts, lone], np.r_[spine.table[directions, starts], lone]], axis=1)
        segments = np.column_stack([spine.points, spine.radii]).astype(float).take(ends, axis=0)
        drawn = np.zeros(label.shape, np.uint8)
        drawn[tuple(spine.points.T)] = 1
        count, pieces = cv2.connectedComponents(drawn)
        if label.individuals is not None:
            numbers, rows, columns = label.individuals[:, :3].T.astype(int)
            pieces[rows, columns] = count + numbers
        objects = pixels.values_at(pieces, spine.points[ends[:, 0]])
        return cls(image, segments, objects, label.radii is not None, label.ignore)

    @property
    def shape(self) -> Shape:
        return self.image.shape[0], self.image.shape[1]

    @cached_property
    def thin_width(self) -> float | None:
        """The width that a quarter of the skeleton is thinner than."""
        radii = self.segments[:, 0, 2]
        return 2 * float(np.percentile(radii, 25)) if self.sized and len(radii) else None

    def around(self, box: Box, reach: float) -> tuple[Self, Box]:
        """Only what is within `reach` times the box, which is quicker to warp; and the box."""
        centre, sides = np.add(box[:2], np.divide(box[2:], 2)), reach * np.array(box[2:])
        top, left = corner = (centre - sides / 2).clip(0).astype(int)
        bottom, right = np.ceil(centre + sides / 2).astype(int)
        rows, columns = self.segments[:, 0, 0], self.segments[:, 0, 1]
        kept = (rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)
        window = np.s_[top:bottom, left:right]
        part = replace(
            self,
            image=self.image[window],
            segments=self.segments[kept] - (*corner, 0),
            objects=self.objects[kept],
            ignore=None if self.ignore is None else self.ignore[window],
        )
        return part, (box[0] - top, box[1] - left, *box[2:])

    def one_object(self, rng: np.random.Generator) -> Self:
        """The longer its skeleton, the likelier it is chosen."""
        if not len(self.objects):
            return self
        kept = self.objects == self.objects[rng.integers(len(self.objects))]
        return replace(self, segments=self.segments[kept], objects=self.objects[kept])

    def within(self, box: Box) -> Self:
        """Without the objects that the box cuts off, as SK-LARGE labels its crops."""
        offsets = self.segments[:, 0, :2] - box[:2]
        inside = ((offsets >= 0) & (offsets <= box[2:])).all(axis=1)
        framed = np.bincount(self.objects, inside) >= _FRAMED_SHARE * np.bincount(self.objects)
        kept = framed[self.objects]
        return replace(self, segments=self.segments[kept], objects=self.objects[kept])


def object_box(scene: Scene, rng: np.random.Generator) -> Box:
    """One object with a small margin."""
    if not scene.sized or not len(scene.objects):
        return 0, 0, *scene.shape
    own = scene.one_object(rng).segments[:, 0]
    low, high = (own[:, :2] - own[:, 2:]).min(axis=0), (own[:, :2] + own[:, 2:]).max(axis=0)
    extent = (high - low).max()
    margins = rng.uniform(0.02, 0.12, (2, 2)) * extent + max(2, (_LEAST_CLOSE_UP - extent) / 2)
    low, high = (low - margins[0]).clip(0), np.minimum(high + margins[1], scene.shape)
    return low[0], low[1], *(high - low)


def crop_box(scene: Scene, side: float, rng: np.random.Generator) -> Box:
    centre = rng.uniform(0, scene.shape)
    if len(scene.segments) and rng.random() < _SKELETON_CROPS:
        centre = scene.segments[rng.integers(len(scene.segments)), 0, :2]
        centre = centre + rng.uniform(-side, side, 2) / 2
    spare = np.subtract(scene.shape, side)
    top, left = np.clip(centre - side / 2, np.minimum(spare / 2, 0), np.maximum(spare, spare / 2))
    return top, left, side, side


def emptied(scene: Scene, rng: np.random.Generator) -> Scene:
    """A part of the picture that shows no object, or else a plain or noisy wash."""
    height, width = (max(1, side // int(rng.integers(2, 4))) for side in scene.shape)
    nothing = scene.segments[:0], scene.objects[:0]
    if scene.sized and rng.random() < 0.8:
        centres, radii = scene.segments[:, 0, :2], scene.segments[:, 0, 2]
        covered = discs.union(scene.shape, centres, 1.2 * radii + 4)
        for top, left in rng.integers(0, np.subtract(scene.shape, (height, width)) + 1, (20, 2)):
            if not covered[top : top + height, left : left + width].any():
                return Scene(scene.image[top : top + height, left : left + width], *nothing)
    corners = rng.uniform(-60, 315, rng.choice([1, 3])) + rng.normal(
        0, rng.choice([0, 30]), (2, 2, 3)
    )
    wash = cv2.resize(corners, (width, height))
    wash += rng.normal(0, rng.choice([0, 5, 60]), wash.shape)
    return Scene(wash.clip(0, 255).astype(np.uint8), *nothing)
