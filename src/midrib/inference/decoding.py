"""From a network's maps to a skeleton that is one pixel wide and connected."""

import math
from dataclasses import replace

import cv2
import numpy as np

from midrib.arrays import Array, Mask, Shape
from midrib.geometry import curves, pixels, pruning, ridges
from midrib.geometry.axis import Axis
from midrib.geometry.peeling import peel
from midrib.geometry.regions import fill_pinholes
from midrib.inference.maps import Maps
from midrib.recipe import Decoding

_DOWN, _ALONG = np.ones((3, 1), np.uint8), np.ones((1, 3), np.uint8)
_CURVATURE = np.array([[1, -2, 1]], np.float32)
_NEARLY = 0.98  # a pixel this near the highest across its ridge is on the crest's shoulder
_ALONE_WITHIN = 0.9  # radii
_COMPASS = np.array([(math.sin(k * math.tau / 32), math.cos(k * math.tau / 32)) for k in range(32)])


def decode(maps: Maps, settings: Decoding) -> Axis:
    """Trace at the working size, where the ridge has a known width, and scale the curves."""
    height, width = (round(settings.scale * side) for side in maps.working)
    maps = replace(maps, working=(height, width))
    points = _scaled(_traced(maps, settings), maps.working, maps.shape)
    on_grid = _moved(points, maps.shape, maps.radius.shape)
    axis = Axis.of(points, ridges.sample(maps.radius, on_grid).clip(0.5)).thinned()
    return pruning.without_stubs(axis)


def _traced(maps: Maps, settings: Decoding) -> Axis:
    strength = ridges.triangle_blur(maps.strength_at(maps.working), 1)
    points = _follow_ridges(strength, settings)
    axis = Axis.of(points, np.zeros(len(points))).thinned()
    axis = pruning.cut_weak_loops(axis, strength, settings.threshold)
    axis = pruning.trim_weak_ends(axis, strength, settings.threshold)
    axis = pruning.prune(axis, pruning.span, settings.least_branch)
    return _without_specks(axis, strength, maps, settings)


def _follow_ridges(strength: Array, settings: Decoding) -> Array:
    """The points of strong crests, and of the weak stretches that link them."""
    floor = settings.link * settings.threshold
    band, anchors = _band_and_anchors(strength, floor, settings)
    fill_pinholes(band, settings.gap + 1)
    height = _rimmed(strength)
    np.maximum(height, floor, out=height)
    height *= band
    return peel(band, height, anchors) - 1


def _band_and_anchors(strength: Array, floor: float, settings: Decoding) -> tuple[Mask, Mask]:
    """The pixels around any crest, and those on a strong one; both with a rim."""
    highest = _highest_across(strength)
    anchors = (strength >= highest) & (strength >= settings.threshold)
    highest *= _NEARLY
    possible = strength >= floor
    shoulders = (strength >= highest) & possible
    # A crest stops short of a junction. Widening it closes those gaps, and leaves valleys open.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * settings.gap + 1,) * 2)
    band = cv2.dilate(shoulders.view(np.uint8), disc).view(bool) & possible
    return _rimmed(band), _rimmed(anchors)


def _highest_across(strength: Array) -> Array:
    """The highest of each pixel and its two neighbours across the ridge.

    Across is down the column or along the row, whichever curves more, either way: so a valley has
    no crest. Thinning needs no finer direction, which `ridges.crest` takes far longer to find.
    """
    curvatures = (cv2.filter2D(strength, -1, kernel) for kernel in (_CURVATURE.T, _CURVATURE))
    down = np.greater(*(np.abs(each, out=each) for each in curvatures))
    highest = cv2.dilate(strength, _ALONG)
    return cv2.copyTo(cv2.dilate(strength, _DOWN), down.view(np.uint8), highest)


def _rimmed(values: Array) -> Array:
    """With a rim of zeros; several times faster than `np.pad` on a small map."""
    rimmed = np.zeros((values.shape[0] + 2, values.shape[1] + 2), values.dtype)
    rimmed[1:-1, 1:-1] = values
    return rimmed


def _without_specks(axis: Axis, strength: Array, maps: Maps, settings: Decoding) -> Axis:
    """A short piece stays only if the network is sure of it, or it is a round object's centre."""
    pieces, values = axis.trace.pixel_pieces, pixels.values_at(strength, axis.points)
    strong = np.bincount(pieces, values >= settings.threshold)
    sure = np.bincount(pieces, values >= (1 + settings.threshold) / 2)
    kept = ((strong >= settings.least_piece) | (sure > 0))[pieces]
    if not kept.all():
        central = _stand_alone(axis.points[~kept], strength, maps, settings)
        kept |= np.bincount(pieces[~kept], central, len(strong))[pieces] > 0
    return axis.only(kept)


def _stand_alone(points: Array, strength: Array, maps: Maps, settings: Decoding) -> Mask:
    """Whether the map dies out all around each point, well within its radius.

    A speck is the high point of a faint ridge, which runs on.
    """
    radii = ridges.sample(maps.radius, _moved(points, maps.working, maps.radius.shape))
    reach = _ALONE_WITHIN * radii * (math.prod(maps.working) / math.prod(maps.shape)) ** 0.5
    around = points[:, None] + reach[:, None, None] * _COMPASS
    highest = ridges.sample(strength, around.reshape(-1, 2)).reshape(len(points), -1).max(axis=1)
    return np.asarray(highest < settings.link * settings.threshold)


def _scaled(axis: Axis, before: Shape, after: Shape) -> Array:
    """The pixels that the axis's curves cross in a picture of another size."""
    line = _moved(axis.curves, before, after)
    [joined] = (axis.trace.branch_of[1:] == axis.trace.branch_of[:-1]).nonzero()
    crossed = curves.rasterise(line.take(joined, axis=0), line.take(joined + 1, axis=0))
    points = np.concatenate([crossed, _moved(axis.points[axis.trace.centres], before, after)])
    return np.asarray(np.rint(points).astype(int).clip(0, np.array(after) - 1))


def _moved(points: Array, before: tuple[int, ...], after: tuple[int, ...]) -> Array:
    return np.asarray((points + 0.5) * np.divide(after, before) - 0.5)
