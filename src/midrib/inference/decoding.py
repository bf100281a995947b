"""From a network's maps to a skeleton that is one pixel wide and connected."""

import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask, Shape, rescaled
from midrib.geometry import curves, pixels, pruning, ridges
from midrib.geometry.peeling import peel
from midrib.geometry.regions import fill_pinholes
from midrib.geometry.spine import Spine
from midrib.graph.crossings import merge_crossings
from midrib.graph.graph import Graph
from midrib.inference.extents import with_extents
from midrib.inference.grouping import find_bodies, smoothly
from midrib.inference.maps import Maps
from midrib.inference.mending import mended, united
from midrib.recipes import Decoding

_NEARLY = 0.98  # a pixel this near the highest across its ridge is on the crest's shoulder
_ALONE_WITHIN = 0.9  # radii
_FILLED, _LEAST_RADIUS = 0.9, 3
_COMPASS = np.array([(math.sin(k * math.tau / 32), math.cos(k * math.tau / 32)) for k in range(32)])


def decode(maps: Maps, settings: Decoding) -> Graph:
    """Trace at the working size, where the ridge has a known width, and scale the curves."""
    height, width = (round(settings.scale * side) for side in maps.working)
    traced, pieces = _traced(replace(maps, working=(height, width)), settings)
    points = _scaled(traced, (height, width), maps.shape)
    on_grid = rescaled(points, maps.shape, maps.radius.shape)
    spine = Spine.of(points, ridges.sample(maps.radius, on_grid).clip(0.5)).thinned()
    graph = merge_crossings(Graph.traced(pruning.without_stubs(spine)))
    overshoots, branches = np.zeros(len(graph.nodes)), graph.branches
    overshoots[graph.ends.T] = settings.overshoot * branches.sums(branches.radii) / branches.sizes
    overshoots *= graph.degrees == 1
    graph = replace(
        graph, aspect=maps.aspect, reaches=(graph.reaches - overshoots).clip(0).round(2)
    )
    if maps.grouping is None or pieces is None:
        return graph
    inside = smoothly(maps.grouping.extent, maps.working) > settings.inside
    return with_extents(graph, maps.shape, pieces, inside)


def _traced(maps: Maps, settings: Decoding) -> tuple[Spine, Array | None]:
    """With a grouping, also the number of the body at each pixel."""
    strength = ridges.triangle_blur(maps.strength_at(maps.working), 1)
    bodies = maps.grouping and find_bodies(maps.grouping, strength, settings)
    strength = bodies.strength if bodies else strength
    points, band = _follow_ridges(strength, bodies and bodies.barrier, settings)
    spine = Spine.of(points, np.zeros(len(points))).thinned()
    spine = pruning.cut_weak_loops(spine, strength, settings.threshold)
    spine = pruning.trim_weak_ends(spine, strength, settings.threshold)
    spine = pruning.prune(spine, pruning.span, settings.least_branch)
    if not bodies:
        if settings.least_radii:
            spine = replace(spine, radii=_radii(spine.points, maps).clip(0.5))
            spine = _without_swellings(spine, strength, settings.least_radii)
        spine = _without_specks(spine, strength, maps, settings)
        if settings.mend:
            spine = mended(spine, strength, _radii(spine.points, maps), settings.mend)
        return spine, None
    pieces = cv2.connectedComponents((band | bodies.inside).view(np.uint8))[1]
    spine = _with_a_body(spine, pieces * bodies.inside, maps)
    return united(spine, pixels.values_at(pieces, spine.points), settings.least_piece), pieces


def _follow_ridges(strength: Array, barrier: Mask | None, settings: Decoding) -> tuple[Array, Mask]:
    """The points of strong crests and of what links them, and the band that held them."""
    marks = _rimmed(
        ridges.by_strips(partial(_marks, settings=settings), strength, settings.gap + 1)
    )
    if settings.margin:  # a slope that the edge cuts off is no crest: only one from within runs out
        for side in marks, marks.T:
            side[[1, -2]] = 2 * (side[[2, -3]] > 1)
    band, anchors = marks > 0, marks > 1
    del marks
    height = _rimmed(strength)
    np.maximum(height, settings.link * settings.threshold, out=height)
    if barrier is not None:
        band[1:-1, 1:-1] &= ~barrier
    fill_pinholes(band, settings.gap + 1)
    height *= band
    return peel(band, height, anchors) - 1, band[1:-1, 1:-1]


def _marks(strength: Array, settings: Decoding) -> Array:
    """1 around any crest, and 2 on a strong one."""
    highest = ridges.highest_across(strength)
    anchors = (strength >= highest) & (strength >= settings.threshold)
    highest *= _NEARLY
    possible = strength >= settings.link * settings.threshold
    shoulders = (strength >= highest) & possible
    # A crest stops short of a junction. Widening it closes those gaps, and leaves valleys open.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * settings.gap + 1,) * 2)
    band: Array = cv2.dilate(shoulders.view(np.uint8), disc)
    return np.asarray((band & possible) + anchors)


def _rimmed(values: Array) -> Array:
    """With a rim of zeros; several times faster than `np.pad` on a small map."""
    rimmed = np.zeros((values.shape[0] + 2, values.shape[1] + 2), values.dtype)
    rimmed[1:-1, 1:-1] = values
    return rimmed


def _with_a_body(spine: Spine, bodies: Array, maps: Maps) -> Spine:
    """A piece stays if its body could hold its discs: what is cut off from a neighbour cannot."""
    pieces = spine.trace.pixel_pieces
    areas = np.bincount(bodies.ravel())
    areas[0] = 0
    own = np.zeros(pieces.max(initial=-1) + 1)
    np.maximum.at(own, pieces, areas[pixels.values_at(bodies, spine.points)])
    radii = np.bincount(pieces, _radii(spine.points, maps)) / np.bincount(pieces)
    return spine.only((own >= _FILLED * np.pi * radii * (radii + _LEAST_RADIUS))[pieces])


def _radii(points: Array, maps: Maps) -> Array:
    """In the pixels that are traced."""
    radii = ridges.sample(maps.radius, rescaled(points, maps.working, maps.radius.shape))
    return np.asarray(radii * (math.prod(maps.working) / math.prod(maps.shape)) ** 0.5)


def _without_swellings(spine: Spine, strength: Array, least: float) -> Spine:
    """A wide line's ridge forks and parts where it is rough, all within the line's own width."""
    spine = pruning.prune(spine, pruning.span_in_radii, least)
    spine = pruning.cut_tight_loops(spine, strength, least)
    return pruning.prune(spine, pruning.span_in_radii, least)


def _without_specks(spine: Spine, strength: Array, maps: Maps, settings: Decoding) -> Spine:
    """A short piece stays only if the network is sure of it, or it is a round object's centre."""
    pieces, values = spine.trace.pixel_pieces, pixels.values_at(strength, spine.points)
    strong = np.bincount(pieces, values >= settings.threshold)
    sure = np.bincount(pieces, values >= (1 + settings.threshold) / 2)
    least_sure = 0 if settings.dots else settings.least_branch
    kept = ((strong >= settings.least_piece) | (sure > least_sure))[pieces]
    if settings.dots and not kept.all():
        central = _stand_alone(spine.points[~kept], strength, maps, settings)
        kept |= np.bincount(pieces[~kept], central, len(strong))[pieces] > 0
    inset = np.minimum(spine.points, np.subtract(maps.working, 1) - spine.points).min(axis=1)
    return spine.only(kept & (np.bincount(pieces, inset >= settings.margin) > 0)[pieces])


def _stand_alone(points: Array, strength: Array, maps: Maps, settings: Decoding) -> Mask:
    """Whether the map dies out all around each point, well within its radius.

    A speck is the high point of a faint ridge, which runs on.
    """
    reach = _ALONE_WITHIN * _radii(points, maps)
    around = points[:, None] + reach[:, None, None] * _COMPASS
    highest = ridges.sample(strength, around.reshape(-1, 2)).reshape(len(points), -1).max(axis=1)
    return np.asarray(highest < settings.link * settings.threshold)


def _scaled(spine: Spine, before: Shape, after: Shape) -> Array:
    """The pixels that the axis's curves cross in a picture of another size."""
    line = rescaled(spine.curves, before, after)
    [joined] = (spine.trace.branch_of[1:] == spine.trace.branch_of[:-1]).nonzero()
    crossed = curves.rasterise(line.take(joined, axis=0), line.take(joined + 1, axis=0))
    points = np.concatenate([crossed, rescaled(spine.points[spine.trace.centres], before, after)])
    return np.asarray(np.rint(points).astype(int).clip(0, np.array(after) - 1))
