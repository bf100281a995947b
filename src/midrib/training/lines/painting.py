"""Backgrounds with no line, lines painted on them, and what a camera does to both."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from midrib.base.arrays import Array
from midrib.geometry import discs
from midrib.nn.targets import Example
from midrib.training.augment import compressed
from midrib.training.lines.strokes import Stroke, segments_of, spread

_FINE = 3  # samples along each side of a pixel, for exact widths


def blank(picture: Array) -> Example:
    return Example(picture, np.zeros((0, 2, 3)), True, np.ones(picture.shape[:2], np.uint8), 1)


def without_lines(photograph: Array, side: int, rng: Generator) -> Array:
    """A close-up of any photograph. A median takes out its own lines, and leaves its edges."""
    part = min(int(side / rng.uniform(1, 2.5)), *photograph.shape[:2])
    top, left = rng.integers(np.subtract(photograph.shape[:2], part) + 1)
    crop = np.ascontiguousarray(photograph[top : top + part, left : left + part])
    smooth = cv2.medianBlur(cv2.medianBlur(crop, 5), 5)
    faded = cv2.convertScaleAbs(smooth, alpha=(kept := rng.uniform(0.3, 1)), beta=99 * (1 - kept))
    return cv2.resize(faded, (side, side), interpolation=cv2.INTER_CUBIC)


def invented_ground(side: int, rng: Generator) -> Array:
    """A plain or mottled surface, perhaps with spots, a step or the rim of a dish."""
    shade = rng.choice([rng.uniform(0, 40), rng.uniform(0, 255), rng.uniform(200, 255)])
    ground = np.empty((side, side, 3), np.float32)
    ground[:] = colour = shade + rng.normal(0, rng.choice([0, 25]), 3)
    for _ in range(rng.choice([0, 1, 2])):
        radius = spread(rng, 0.3 * side, 20 * side)
        angle, away = rng.uniform(0, 2 * np.pi), radius + rng.uniform(-0.4, 0.4) * side
        centre = side / 2 + away * np.array([[np.sin(angle), np.cos(angle)]])
        disc = discs.union((side, side), centre, np.array([radius]))
        ground[disc ^ (rng.random() < 0.5)] = rng.choice([0, rng.uniform(0, 255)])
    for _ in range(rng.choice([0, 0, 4, 30])):
        spines = np.rint(spread(rng, 1, 25 * rng.random() + 2) * rng.uniform(0.7, 1.2, 2))
        box = rng.uniform(0, side, 2).tolist(), (2 * spines).tolist(), rng.uniform(0, 180)
        cv2.ellipse(ground, box, (colour + rng.normal(0, 60)).tolist(), -1)
    for _ in range(rng.choice([0, 1, 3])):
        ground += (spread(rng, 1, 18) * _field(side, spread(rng, 1.5, 60), rng))[..., None]
    return _bytes(cv2.GaussianBlur(ground, (0, 0), spread(rng, 0.4, 1.5)))


def painted(example: Example, strokes: list[Stroke], cluttered: bool, rng: Generator) -> Example:
    """With the strokes in one colour, which is lighter or darker than what lies below."""
    side, points = len(example.picture), np.concatenate(strokes)
    radius = float(np.median(points[:, 2]))
    cover = _coverage(points, side)
    if radius > 2.5 and rng.random() < 0.5:  # round, and perhaps with a highlight or hollow
        depth = cv2.distanceTransform((cover > 0.5).view(np.uint8), cv2.DIST_L2, 3)
        cover *= 1 + rng.uniform(-0.5, 0.6) * (depth / radius).clip(max=1)
    if rng.random() < 0.6:  # fading, or beaded
        unevenness = rng.uniform(0, 0.55) * _field(side, spread(rng, 2.5, 60), rng)
        cover *= np.exp(unevenness.clip(-1, 0.7))
    if rng.random() < 0.25:  # out of focus in places
        smeared = cv2.GaussianBlur(cover, (0, 0), min(radius * rng.uniform(1, 2), 5))
        cover += _field(side, spread(rng, 15, 60), rng).clip(0, 1) * (smeared - cover)
    picture = example.picture.astype(np.float32)
    mean, roughness = float(picture[::4, ::4].mean()), float(picture[::4, ::4, 1].std())
    lighter = rng.random() < np.interp(mean, (50, 205), (1, 0))
    least = 14 + 0.6 * roughness + 8 / radius
    change = spread(rng, least, 200) * (1 + rng.normal(0, rng.choice([0, 0.3]), 3))
    change = (change if lighter else -change).astype(np.float32)
    if radius > 2 and rng.random() < 0.2:
        picture *= 1 - rng.uniform(0.1, 0.4) * _shadow(cover, radius, rng)[..., None]
    if rng.random() < 0.5:  # opaque: it hides the ground's texture
        local = cv2.blur(picture, (31, 31))
        picture += cover.clip(max=1)[..., None] * (local - picture)
    if cluttered:
        cover = _cluttered(cover, radius, rng)
    picture = _bytes(picture + cover[..., None] * change)
    segments = np.concatenate([example.segments, segments_of(strokes)])
    return replace(example, picture=picture, segments=segments)


def photographed(picture: Array, rng: Generator) -> Array:
    """With uneven light, blur, noise and compression, each now and then."""
    side = len(picture)
    values: Array = picture.astype(np.float32)
    if rng.random() < 0.4:
        values = cv2.cvtColor(cv2.cvtColor(values, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.4:
        values *= np.exp(0.2 * _field(side, side, rng))[..., None]
    if rng.random() < 0.75:
        values = cv2.GaussianBlur(values, (0, 0), spread(rng, 0.4, 1.7))
    if rng.random() < 0.8:
        noise = _field(side, rng.choice([1, 1, 1.5, 2.2]), rng)[..., None] * spread(rng, 1, 14)
        values += noise * np.sqrt(values.clip(8) / 100) if rng.random() < 0.5 else noise
    picture = _bytes(values * (spread(rng, 0.2, 1) if rng.random() < 0.15 else 1))
    return compressed(picture, rng) if rng.random() < 0.3 else picture


def _shadow(cover: Array, radius: float, rng: Generator) -> Array:
    shift = np.column_stack([np.eye(2), rng.normal(0, 1.2 * radius, 2)])
    moved = cv2.warpAffine(cover.clip(max=1), shift, cover.shape, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(moved, (0, 0), 0.6 * radius)


def _cluttered(cover: Array, radius: float, rng: Generator) -> Array:
    """Among things of the lines' own colour, as in a tissue: filled cells, specks and grain."""
    side = len(cover)
    count, cells = cv2.connectedComponents((cover < 0.15).view(np.uint8), connectivity=4)
    others: Array = (rng.uniform(0, 0.7) * rng.random(count) ** 2).astype(np.float32)
    others = others.take(cells.astype(int))
    for _ in range(int(spread(rng, 1, 400 / max(radius, 1) ** 2 + 2))):
        size = radius * (spread(rng, 1.5, 4) if rng.random() < 0.97 else rng.uniform(6, 16))
        axes = (size * rng.uniform(0.7, 1.4, 2)).tolist()
        box = rng.uniform(0, side, 2).tolist(), axes, rng.uniform(0, 180)
        cv2.ellipse(others, box, rng.uniform(0.2, 0.9), -1)
    others = cv2.GaussianBlur(others, (0, 0), 0.4 + 0.3 * min(radius, 4))
    if radius < 3:
        others += _bodies(side, rng)
    grain = sum(_field(side, size, rng) for size in (spread(rng, 1, 2.5), spread(rng, 3, 12)))
    roughness = rng.uniform(0, 0.2) * min(radius / 1.5, 1)
    return np.asarray(cover + others * (1 - cover.clip(max=1)) + roughness * grain)


def _bodies(side: int, rng: Generator) -> Array:
    """A few long, mottled cells, perhaps with a faint nucleus. Their rims are no lines."""
    bodies = np.zeros((side, side), np.float32)
    for _ in range(rng.choice([0, 1, 2, 4])):
        centre, angle = rng.uniform(0, side, 2).tolist(), rng.uniform(0, 180)
        width, shade = spread(rng, 9, 35), spread(rng, 0.3, 2)
        cv2.ellipse(bodies, (centre, (width * rng.uniform(1, 3.5), width), angle), shade, -1)
        nucleus = centre, (width * rng.uniform(0.6, 1), width * 0.6), angle
        cv2.ellipse(bodies, nucleus, shade * rng.uniform(0.55, 1.3), -1)
    mottling = 1 + 0.12 * _field(side, 5, rng)
    return np.asarray(cv2.GaussianBlur(bodies, (0, 0), spread(rng, 1, 3)) * mottling)


def _coverage(points: Array, side: int) -> Array:
    """The share of each pixel that the discs cover."""
    near = np.abs(points[:, :2] - side / 2).max(axis=1) < side / 2 + points[:, 2] + 1
    if points[:, 2].min() < 1.5:  # else the discs overlap enough
        between = (points[1:] + points[:-1]) / 2
        joined = near[1:] & (np.abs(points[1:] - points[:-1]).max(axis=1) < 1.5)
        points = np.concatenate([points[near], between[joined]])
    else:
        points = points[near]
    centres = _FINE * (points[:, :2] + 0.5) - 0.5
    fine = discs.union((_FINE * side,) * 2, centres, _FINE * points[:, 2]) * np.uint8(255)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)


def _field(side: int, wavelength: float, rng: Generator) -> Array:
    knots = rng.standard_normal((max(2, round(side / wavelength)),) * 2, np.float32)
    return cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC)


def _bytes(values: Array) -> Array:
    return np.asarray((values + 0.5).clip(0, 255), np.uint8)
