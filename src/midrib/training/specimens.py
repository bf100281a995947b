"""Drawn seeds, leaves, grubs and stars, and the plain or ruled grounds on which people lay them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from midrib.base.arrays import Array, Shape
from midrib.geometry import discs
from midrib.training.framing import Scene
from midrib.training.lines.strokes import Stroke, course_of, segments_of, spread

_SIDE = 160  # pixels, of the picture of one specimen
_BRANCHED = 0.2  # without them, a small network parts any star as it does a rosette of leaves
_STEEPEST = 0.55  # change of the radius along the axis; a steeper end is a cap, with no skeleton


class Kind(NamedTuple):
    colour: Array
    slenderness: float  # the axis over the largest radius
    tips: Array  # the radius at each end, over the largest
    bend: float  # radians
    shading: float
    grain: float
    arms: int  # 0 for an unbranched one


def random_kind(rng: Generator) -> Kind:
    natural = [(60, 120, 45), (150, 110, 60), (200, 170, 110), (45, 40, 35), (225, 220, 205)]
    colour = (
        rng.choice(natural) + rng.normal(0, 20, 3)
        if rng.random() < 0.75
        else rng.uniform(0, 255, 3)
    )
    flat = rng.random() < 0.3
    shading, grain = (0, 0) if flat else (rng.uniform(-0.1, 0.55), spread(rng, 1, 22))
    slenderness, tips = spread(rng, 0.4, 14), rng.uniform(0.05, 1, 2) ** 1.5
    bend, arms = rng.choice([0, 0.3, 1]), int(rng.integers(3, 8)) * (rng.random() < _BRANCHED)
    return Kind(colour.clip(0, 255), slenderness, tips, bend, shading, grain, arms)


def specimen(kind: Kind, rng: Generator) -> Scene:
    strokes = _star(kind, rng) if kind.arms else [_body(kind, rng)]
    points = np.concatenate(strokes)
    inside = discs.union((_SIDE, _SIDE), points[:, :2], points[:, 2])
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3) / points[:, 2].max()
    light = rng.uniform(0.85, 1.15) - kind.shading * (1 - depth.clip(max=1)) ** 3
    picture = kind.colour * light[..., None] + kind.grain * _mottling((_SIDE, _SIDE), rng)
    if rng.random() < 0.3:  # a vein, or a crease
        lines = [np.rint(each[:, 1::-1]).astype(np.int32) for each in strokes]
        cv2.polylines(picture, lines, False, (kind.colour + rng.normal(0, 40)).tolist(), 2)
    segments = segments_of(strokes)
    return Scene(picture.clip(0, 255).astype(np.uint8), segments, np.zeros(len(segments), int))


def _star(kind: Kind, rng: Generator) -> list[Stroke]:
    radius, arms = rng.uniform(4, 20 - kind.arms), []
    for place in range(kind.arms):
        along = np.linspace(0, 1, int((_SIDE / 2 - 4 - radius) * rng.uniform(0.7, 1)))
        heading = 2 * np.pi * (place + rng.uniform(-0.15, 0.15)) / kind.arms
        axis = course_of(heading + along * rng.normal(0, kind.bend / 2))
        radii = radius * (1 - (1 - kind.tips.max()) * 0.8 * along)
        arms.append(np.column_stack([_SIDE / 2 + axis - axis[0], radii]))
    return arms


def _body(kind: Kind, rng: Generator) -> Stroke:
    slenderness = kind.slenderness * rng.uniform(0.8, 1.2)
    radius = (_SIDE - 16) / (slenderness + 2)
    along = np.linspace(-1, 1, int(slenderness * radius) + 2)
    fall = (1 - kind.tips[(along > 0).astype(int)]).clip(max=_STEEPEST * slenderness / 4)
    radii = radius * (1 - fall * along**2)
    headings = along * rng.normal(0, kind.bend) * min(1, slenderness / 8)
    axis = course_of(headings)
    axis += (_SIDE - axis.min(axis=0) - axis.max(axis=0)) / 2
    return np.column_stack([axis, radii])


def ground(canvas: Shape, unlike: Array | None, rng: Generator) -> Array:
    """Paper, cloth or a scanner's lid: often perfectly even, and perhaps with a grid."""
    shades = rng.choice(
        [rng.uniform(190, 300), rng.uniform(-20, 50), rng.uniform(0, 255)], p=[0.5, 0.2, 0.3]
    )
    colour = (shades + rng.normal(0, rng.choice([0, 8, 50]), 3)).clip(0, 255)
    if unlike is not None and np.abs(colour - unlike).max() < 50:
        colour = np.full(3, 240.0 if unlike.mean() < 140 else 30.0)
    picture = np.ones((*canvas, 1)) * colour
    if rng.random() < 0.35:
        rows, columns = np.indices(canvas) + rng.uniform(0, 99, (2, 1, 1))
        tilt, pitch, width = rng.normal(0, 0.03), spread(rng, 5, 40), rng.uniform(0.5, 1.5)
        nearest = np.minimum((rows + tilt * columns) % pitch, (columns - tilt * rows) % pitch)
        ink = (1.5 * width - np.abs(nearest - width)).clip(0, 1)[..., None] * rng.uniform(0.15, 0.8)
        picture += ink * (rng.uniform(0, 255, 3) * (colour.mean() < 128 or rng.random()) - picture)
    if rng.random() < 0.6:
        light = cv2.resize(rng.normal(1, 0.06, (3, 3)), canvas[::-1], interpolation=cv2.INTER_CUBIC)
        picture = picture * light[..., None] + spread(rng, 0.5, 10) * _mottling(canvas, rng)
    return np.asarray(picture.clip(0, 255), np.uint8)


def _mottling(shape: Shape, rng: Generator) -> Array:
    grain = spread(rng, 1, 12)
    knots = rng.standard_normal([round(side / grain) + 1 for side in shape], np.float32)
    return cv2.resize(knots, shape[::-1])[..., None]
