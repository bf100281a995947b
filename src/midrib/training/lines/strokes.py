"""Random trees, fibres, cracks, worms, tangles and meshes, as rows, columns and radii."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import Voronoi

from midrib.base.arrays import Array

Stroke = Array  # (N, 3), with points a pixel apart
_THINNEST, _THICKEST = 0.5, 21  # radii


def spread(rng: Generator, low: float, high: float) -> float:
    """A number between the two, as likely in one octave as in another."""
    return float(low * (high / low) ** rng.random())


def random_strokes(side: int, rng: Generator) -> list[Stroke]:
    """One family of like lines, for a square canvas."""
    radius = spread(rng, _THINNEST, _THICKEST if rng.random() < 0.55 else 4)
    families = _cracks, _worms, _tangle, _pair, *[_tree, _fibres, _mesh, _pair, _ruled] * 2
    return families[rng.integers(len(families))](side, radius, rng)


def course_of(headings: Array) -> Array:
    """The rows and columns reached by a step of one pixel in each direction in turn."""
    return np.stack([np.sin(headings), np.cos(headings)], axis=1).cumsum(axis=0)


def segments_of(strokes: list[Stroke]) -> Array:
    return np.concatenate([np.stack([each[:-1], each[1:]], axis=1) for each in strokes])


def _noise(count: int, wavelength: float, rng: Generator) -> Array:
    knots = rng.normal(size=(int(count / wavelength) + 2, 1))
    return cv2.resize(knots, (1, count), interpolation=cv2.INTER_CUBIC)[:, 0]


def _walk(start: Array, headings: Array, radii: Array | float) -> Stroke:
    points = start + course_of(headings)
    return np.column_stack([points, np.broadcast_to(radii, len(points)).clip(_THINNEST)])


def _headings(length: float, radius: float, bend: float, rng: Generator) -> Array:
    """From 0. A line turns no more tightly than its thickness allows."""
    turns = bend / (10 + 4 * radius) * _noise(int(length) + 2, 15 + 6 * radius, rng)
    return turns.cumsum()


def _placed(side: int, headings: Array, radii: Array | float, rng: Generator) -> Stroke:
    """At any angle, with its middle on the canvas."""
    stroke = _walk(np.zeros(2), headings + rng.uniform(0, 2 * np.pi), radii)
    stroke[:, :2] += rng.uniform(0.05 * side, 0.95 * side, 2) - stroke[len(stroke) // 2, :2]
    return stroke


def _count(radius: float, rng: Generator) -> int:
    return int(spread(rng, 1, 1.5 + 14 / (1 + radius / 2)))


def _fibres(side: int, radius: float, rng: Generator) -> list[Stroke]:
    bend, strokes = spread(rng, 0.01, 0.4), []
    for _ in range(_count(radius, rng)):
        own = min(radius * spread(rng, 0.75, 1.3), _THICKEST)
        length = spread(rng, 20 + 12 * own, 2 * side + 12 * own)
        strokes.append(_placed(side, _headings(length, own, bend, rng), own, rng))
    return strokes


def _ruled(side: int, radius: float, rng: Generator) -> list[Stroke]:
    """Straight or nearly so, often level or upright, and of widths that differ widely."""
    heading = rng.integers(4) * np.pi / 2 if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    along, across = (np.array([np.sin(a), np.cos(a)]) for a in (heading, heading + np.pi / 2))
    strokes, offset, bend = [], rng.uniform(-0.45, 0.1) * side, rng.choice([0, 0, 0.03])
    while offset < 0.5 * side:
        radius = spread(rng, _THINNEST if rng.random() < 0.4 else 3, _THICKEST)
        reach = side * rng.choice([1, rng.uniform(0.2, 0.5)])
        start = side / 2 + (offset + radius) * across - reach * along
        strokes.append(_walk(start, heading + _headings(reach + side, radius, bend, rng), radius))
        offset += 2 * radius + rng.uniform(25 + 2 * radius, 100)
    return strokes


def _tangle(side: int, radius: float, rng: Generator) -> list[Stroke]:
    length = rng.uniform(2, 4) * side
    coil = np.arange(int(length) + 2) / (rng.uniform(20, 60) + 4 * radius)
    return [_placed(side, coil + _headings(length, radius, 0.3, rng), radius, rng)]


def _pair(side: int, radius: float, rng: Generator) -> list[Stroke]:
    """Lines that run side by side, only just apart."""
    radius = _THINNEST * (radius / _THINNEST) ** rng.choice([0.1, 0.25, 0.7])
    [first, *_] = strokes = _fibres(side, radius, rng)[:2]
    if rng.random() < 0.3:
        [first] = strokes = _ruled(side, radius, rng)[-1:]
        first[:, 2] = radius
    along = np.gradient(first[:, :2], axis=0)
    for place in range(1, rng.integers(2, 4)):
        gap = rng.uniform(2.2, 4) + np.abs(_noise(len(first), 80, rng)) * rng.choice([0, 3])
        offsets = along[:, ::-1] * (1, -1) * (place * (2 * first[:, 2] + gap))[:, None]
        strokes.append(np.column_stack([first[:, :2] + offsets, first[:, 2]]))
    return strokes


def _worms(side: int, radius: float, rng: Generator) -> list[Stroke]:
    radius, strokes = np.clip(radius, 1.5, 12), []
    for _ in range(_count(radius, rng)):
        along = np.linspace(0, 1, int(radius * rng.uniform(14, 36)))
        waves = np.sin(2 * np.pi * (along * rng.uniform(0.3, 1.8) + rng.random()))
        headings = waves * rng.uniform(0, 1.2) + along * rng.normal(0, 2)
        radii = radius * (1 - rng.uniform(0.2, 0.75) * (2 * along - 1) ** 4)
        strokes.append(_placed(side, headings, radii, rng))
    return strokes


def _tree(side: int, radius: float, rng: Generator, jagged: float = 0) -> list[Stroke]:
    bend = spread(rng, 0.05, 0.6)

    def course(length: float, radius: float) -> tuple[Array, Array]:
        headings = _headings(length, radius, bend, rng)
        count = len(headings)
        radii = radius * np.linspace(1, rng.uniform(0.4, 1), count)
        radii *= np.exp((0.04 + 0.3 * jagged) * _noise(count, 8 + 4 * radius, rng))
        return headings + jagged * _noise(count, 4 + 3 * radius, rng), radii.clip(max=_THICKEST)

    strokes = [_placed(side, *course(rng.uniform(0.8, 2) * side + 4 * radius, radius), rng)]
    for _ in range(rng.integers(1, 4 if jagged else 10)):
        parent = strokes[int(len(strokes) * rng.random() ** 2)]
        at = rng.integers(1, len(parent) - 1)
        heading = np.arctan2(*(parent[at + 1, :2] - parent[at - 1, :2]))
        heading += rng.choice([-1, 1]) * rng.uniform(0.4, 1.5)
        own = parent[at, 2] * spread(rng, 0.9, 0.4 if rng.random() < 0.7 else 0.08)
        headings, radii = course(spread(rng, 15, side) + 5 * parent[at, 2], own)
        strokes.append(_walk(parent[at, :2], heading + headings, radii))
    return strokes


def _mesh(side: int, radius: float, rng: Generator) -> list[Stroke]:
    """The walls between cells, as in a foam, a tissue or dried mud."""
    radius = min(radius, rng.uniform(1, 5))
    cell = (8 + 4 * radius) * spread(rng, 1, 3)
    places = np.arange(-1.5, side / cell + 2)
    seeds = np.stack(np.meshgrid(places, places), axis=-1).reshape(-1, 2)
    seeds = seeds[rng.random(len(seeds)) < rng.uniform(0.5, 0.9)]
    cells = Voronoi(cell * (seeds + rng.normal(0, 0.35, seeds.shape)))
    walls = cells.vertices[[wall for wall in cells.ridge_vertices if min(wall) >= 0]]
    # One smooth displacement bends all the walls, so that they still meet.
    waves = rng.normal(0, 3 / cell, (2, 2, 4))
    strokes = []
    for start, stop in walls[(np.abs(walls - side / 2) < side / 2 + cell).all(axis=(1, 2))]:
        points = np.linspace(start, stop, int(1.3 * np.hypot(*(stop - start))) + 2)
        points += 0.04 * cell * np.sin(points @ waves).sum(axis=-1).T
        own = max(radius * spread(rng, 0.7, 1.3), _THINNEST)
        strokes.append(np.column_stack([points, np.full(len(points), own)]))
    return strokes or _fibres(side, radius, rng)


def _cracks(side: int, radius: float, rng: Generator) -> list[Stroke]:
    return _tree(side, radius, rng, jagged=rng.uniform(0.2, 0.6))
