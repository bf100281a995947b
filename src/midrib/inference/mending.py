"""Closing the gaps in a skeleton: where a line passes under another, or an arm's ridge fades."""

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
_FROM_FLANKS = 2  # how much longer a link counts that starts at no end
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
    return _with_lines(spine.points, starts[fair], stops[fair])


def united(spine: Spine, bodies: Array, least_piece: float) -> Spine:
    """One piece for each body: its largest, with the others linked to it by their nearest ends."""
    pieces = spine.trace.pixel_pieces
    sizes, homes = np.bincount(pieces), bodies[pixels.distinct(pieces)]
    crowded = np.flatnonzero(np.bincount(homes) > 1)
    if not len(crowded):
        return spine
    places, tips = spine.points @ (1j, 1), pixels.DEGREE.take(spine.codes) < 2
    kept, links = np.ones(len(sizes), bool), []
    for body in crowded:
        first, *others = sorted(np.flatnonzero(homes == body), key=lambda piece: -sizes[piece])
        kept[others] = sizes[others] >= least_piece
        joined = pieces == first
        while (loose := (bodies == body) & kept[pieces] & ~joined).any():
            ours, theirs = joined.nonzero()[0], loose.nonzero()[0]
            lengths = np.abs(places[ours, None] - places[theirs])
            lengths *= np.where(tips[ours, None] | tips[theirs], 1, _FROM_FLANKS)
            one, other = np.unravel_index(lengths.argmin(), lengths.shape)
            links.append((ours[one], theirs[other]))
            joined |= pieces == pieces[theirs[other]]
    starts, stops = spine.points[np.array(links, int).reshape(-1, 2).T]
    return _with_lines(spine.points[kept[pieces]], starts, stops)


def _with_lines(points: Array, starts: Array, stops: Array) -> Spine:
    points = np.concatenate([points, np.rint(curves.rasterise(starts, stops)).astype(int)])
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
