"""A line's ridge fades where it passes under another, or over a blot. This carries it on."""

import numpy as np

from midrib.base.arrays import Array
from midrib.geometry import curves, pixels, ridges
from midrib.geometry.spine import Spine

_BACK = 10  # pixels, over which an end's heading is taken
_STEPS, _SIDESTEPS = np.mgrid[1:41, -8:9].reshape(2, -1)
_CONE = np.abs(_SIDESTEPS) <= 1 + 0.3 * _STEPS
_AHEAD = (_STEPS + 1j * _SIDESTEPS)[_CONE]
_COSTS = (_STEPS + 1.5 * np.abs(_SIDESTEPS))[_CONE]
_FURTHER, _AIM = 2.5, 0.85  # a link goes so much further to an end that points back, by this cosine
_FAINTEST = 0.12  # the mean strength along a link
_WIDEST = 3  # pixels of radius; a wider line has no longer gaps
_AT_ONCE = 4000  # ends


def mended(spine: Spine, strength: Array, radii: Array, span: float) -> Spine:
    """With each free end linked to what lies ahead of it, within `span` of its radii."""
    trace = spine.trace
    branches, sides = trace.free.nonzero()
    outermost = trace.bounds[branches + sides] - sides
    back = np.minimum(_BACK, trace.sizes[branches] - 1) * (1 - 2 * sides)
    ends, behind = trace.path[outermost], trace.path[outermost + back]
    headings = np.zeros(len(spine.points), complex)
    headings[ends] = np.exp(1j * np.angle((spine.points[ends] - spine.points[behind]) @ (1j, 1)))
    reaches = span * radii[behind].clip(max=_WIDEST) + 3
    links = [np.zeros((0, 2), int)]
    for first in range(0, len(ends), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        links.append(_links(spine, ends[some], headings, reaches[some]))
    starts, stops = spine.points[np.sort(np.concatenate(links)).T]  # so that mutual ones coincide
    along = starts[:, None] + (stops - starts)[:, None] * np.linspace(0, 1, 7)[1:-1, None]
    fair = ridges.sample(strength, along.reshape(-1, 2)).reshape(-1, 5).mean(axis=1) >= _FAINTEST
    if not fair.any():
        return spine
    added = np.rint(curves.rasterise(starts[fair], stops[fair])).astype(int)
    points = np.concatenate([spine.points, added])
    return Spine.of(points, np.zeros(len(points))).thinned()


def _links(spine: Spine, ends: Array, headings: Array, reaches: Array) -> Array:
    """Pairs of pixels: an end, and the best of those in a narrow cone ahead of it."""
    which, probes = (_FURTHER * reaches[:, None] >= _AHEAD.real).nonzero()
    offsets = headings[ends[which]] * _AHEAD[probes]
    probed = spine.points[ends[which]] + np.rint([offsets.imag, offsets.real]).T.astype(int)
    hits = pixels.find(spine.points, probed)
    facing = (-headings[hits] * np.conj(offsets)).real > _AIM * np.abs(offsets)
    good = (hits >= 0) & (facing | (_AHEAD.real[probes] <= reaches[which]))
    order = good.nonzero()[0][np.lexsort((_COSTS[probes[good]], ~facing[good]))]
    best = order[pixels.distinct(which[order])]
    return np.column_stack([ends[which[best]], hits[best]])
