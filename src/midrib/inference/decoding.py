"""From a network's maps to a skeleton that is one pixel wide and connected."""

import cv2
import numpy as np

from midrib.arrays import Array, Mask, Shape
from midrib.geometry import curves, pixels, pruning, ridges
from midrib.geometry.axis import Axis
from midrib.geometry.peeling import peel
from midrib.geometry.regions import fill_pinholes
from midrib.inference.maps import Maps
from midrib.recipe import Decoding

_STRIP_PIXELS = 1 << 22  # a large map's crest is found in strips, to bound memory
_STRIP_MARGIN = 8


def decode(maps: Maps, settings: Decoding) -> Axis:
    """Trace at the working size, where the ridge has a known width, and scale the curves."""
    points = _scaled(_traced(maps, settings), maps.working, maps.shape)
    on_grid = _moved(points, maps.shape, maps.radius.shape)
    axis = Axis.of(points, ridges.sample(maps.radius, on_grid).clip(0.5)).thinned()
    return pruning.prune(axis, pruning.length, 2).numbered()


def _traced(maps: Maps, settings: Decoding) -> Axis:
    strength = ridges.triangle_blur(maps.strength_at(maps.working), 1)
    points = _follow_ridges(strength, settings)
    axis = Axis.of(points, np.zeros(len(points))).thinned()
    axis = pruning.cut_weak_loops(axis, strength, settings.threshold)
    axis = pruning.trim_weak_ends(axis, strength, settings.threshold)
    axis = pruning.prune(axis, pruning.length, settings.least_branch)
    return _without_specks(axis, pixels.values_at(strength, axis.points), settings)


def _follow_ridges(strength: Array, settings: Decoding) -> Array:
    """The points of strong crests, and of the weak stretches that link them."""
    floor = settings.link * settings.threshold
    crest = _crest(strength, floor)
    # A crest stops short of a junction. Widening it closes those gaps, and leaves valleys open.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * settings.gap + 1,) * 2)
    band = np.pad((cv2.dilate(crest.view(np.uint8), disc) > 0) & (strength >= floor), 1)
    fill_pinholes(band, settings.gap + 1)
    height = np.pad(strength, 1)
    np.maximum(height, floor, out=height)
    height *= band
    return peel(band, height, np.pad(crest & (strength >= settings.threshold), 1)) - 1


def _crest(strength: Array, floor: float) -> Mask:
    crest = np.zeros(strength.shape, bool)
    rows = max(_STRIP_PIXELS // strength.shape[1], _STRIP_MARGIN)
    for top in range(0, len(strength), rows):
        first = max(top - _STRIP_MARGIN, 0)
        points = ridges.crest(strength[first : top + rows + _STRIP_MARGIN], floor) + (first, 0)
        crest[tuple(points[(points[:, 0] >= top) & (points[:, 0] < top + rows)].T)] = True
    return crest


def _without_specks(axis: Axis, strength: Array, settings: Decoding) -> Axis:
    """A short piece stays only if the network is sure of it, as at the centre of a ball."""
    pieces = axis.trace.pixel_pieces
    strong = np.bincount(pieces, strength >= settings.threshold)
    sure = np.bincount(pieces, strength >= (1 + settings.threshold) / 2)
    return axis.only(((strong >= settings.least_piece) | (sure > 0))[pieces])


def _scaled(axis: Axis, before: Shape, after: Shape) -> Array:
    """The pixels that the axis's curves cross in a picture of another size."""
    line = _moved(axis.curves, before, after)
    joined = np.flatnonzero(np.diff(axis.trace.branch_of) == 0)
    nodes = _moved(axis.points[axis.trace.centres], before, after)
    points = np.concatenate([curves.rasterise(line[joined], line[joined + 1]), nodes])
    return np.asarray(np.rint(points).astype(int).clip(0, np.array(after) - 1))


def _moved(points: Array, before: tuple[int, ...], after: tuple[int, ...]) -> Array:
    return np.asarray((points + 0.5) * np.divide(after, before) - 0.5)
