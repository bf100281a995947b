"""Removing branches. A spur is one that runs from a junction to a free end."""

from collections.abc import Callable

import numpy as np

from midrib.arrays import Array, Mask
from midrib.geometry import pixels
from midrib.geometry.axis import Axis
from midrib.geometry.tracing import join

# Where the radius grows faster than this along the axis, the discs only fill a round cap.
_CAP_SLOPE = 0.8
# That finds a cap's centre to a few pixels. Within those, it is where the radius stops growing.
_CAP_SEARCH, _RADIUS_NOISE = 4, 0.85
# A path in eight directions may stray 22.5 degrees from the true one, and seem longer for it.
_STRAIGHT = 0.92


def prune(axis: Axis, worth: Callable[[Axis], Array], least: float) -> Axis:
    """Remove the spurs worth less than `least`, until there is none.

    A junction keeps two branches, which become one. So no object or loop is lost, and a limb
    that ends in a small fork keeps its full length.
    """
    while True:
        trace = axis.trace
        roots = trace.ends[:, 1]
        [spurs] = (trace.free[:, 0] & (trace.degrees[roots] > 2)).nonzero()
        if not len(spurs):
            return axis
        worths = worth(axis)
        spurs = spurs[worths[spurs] < least]
        if not len(spurs):
            return axis
        spurs = spurs[np.lexsort((worths[spurs], roots[spurs]))]
        rank = np.arange(len(spurs)) - np.searchsorted(roots[spurs], roots[spurs])
        doomed = np.zeros(len(roots), bool)
        doomed[spurs[rank < trace.degrees[roots[spurs]] - 2]] = True
        axis = _without(axis, doomed[trace.branch_of])


def without_stubs(axis: Axis) -> Axis:
    """Remove the spurs of one pixel. Most axes have none, which shows without tracing them."""
    degrees = pixels.DEGREE.take(axis.codes)
    beside_ends = axis.table.compress(degrees == 1, axis=1).min(axis=0)
    return prune(axis, span, 2) if (degrees[beside_ends] > 2).any() else axis


def span(axis: Axis) -> Array:
    """Each branch's length to within a few percent if it is short, without smoothing it."""
    trace = axis.trace
    starts, stops = _as_complex(axis.points)[trace.centres[trace.ends.T]]
    return np.asarray(np.maximum(np.abs(stops - starts), trace.sizes - 1))


def reach(axis: Axis) -> Array:
    """How far each spur's discs stick out of the disc at its junction, in pixels."""
    return np.maximum.reduceat(_reaches(axis), axis.trace.bounds[:-1])


def significance(axis: Axis) -> Array:
    """The share of its object's area that each spur adds to the disc at its junction."""
    trace = axis.trace
    widths = 2 * axis.radii[trace.path]
    gained = -np.diff(_reaches(axis).clip(0), prepend=0)
    gained[trace.bounds[:-1]] = 0
    added = np.add.reduceat(widths * gained, trace.bounds[:-1])
    pieces = trace.node_pieces[trace.ends[:, 0]]
    # An object is about a ribbon along its branches, and at least its largest disc.
    ribbons = np.bincount(pieces[trace.branch_of], widths * axis.steps)
    discs = np.zeros(len(ribbons))
    np.maximum.at(discs, pieces[trace.branch_of], np.pi * widths**2 / 4)
    return np.asarray(added / np.maximum(ribbons, discs)[pieces])


def trim_caps(axis: Axis) -> Axis:
    """Draw each free end back to the centre of the last disc that adds to the shape."""
    trace = axis.trace
    if not len(trace.ends):
        return axis
    points, radii = _as_complex(axis.points)[trace.path], axis.radii[trace.path]
    branch, place, starts = trace.branch_of, np.arange(len(trace.path)), trace.bounds[:-1]

    def from_ends(ends: Array) -> Array:
        return np.asarray(np.abs(points - points[ends][branch]))

    def outermost(values: Array, slack: float, way: int) -> Array:
        near_best = values >= np.maximum.reduceat(values, starts)[branch] - slack
        return way * np.maximum.reduceat(np.where(near_best, way * place, -len(place)), starts)

    limits = []
    for way, free, tips in zip((-1, 1), trace.free.T, (starts, trace.bounds[1:] - 1), strict=True):
        rough = outermost(radii - _CAP_SLOPE * from_ends(tips), 0, way)
        nearby = np.where(from_ends(rough) <= _CAP_SEARCH, radii, -np.inf)
        limits.append(np.where(free, outermost(nearby, _RADIUS_NOISE, way), tips))
    first, last = limits
    # Ends that have met or crossed are the two sides of one disc.
    met = (last - first < np.minimum(3, radii[first] / 2)) & trace.free.all(axis=1)
    last = np.where(met, first, last)
    cut = (place < first[branch]) | (place > last[branch])
    return _without(axis, cut) if cut.any() else axis


def cut_weak_loops(axis: Axis, strength: Array, least: float) -> Axis:
    """Remove the branches that hold nothing together, and are weak on average in a soft map."""
    trace = axis.trace
    means = (
        np.add.reduceat(pixels.values_at(strength, axis.points)[trace.path], trace.bounds[:-1])
        / trace.sizes
    )
    doomed = means < least
    if not doomed.any():
        return axis
    strongest_first = np.argsort(-means, kind="stable")
    doomed[strongest_first] &= np.array(
        join(len(trace.clumps), trace.ends[strongest_first])[1], bool
    )
    return _without(axis, doomed[trace.branch_of]) if doomed.any() else axis


def trim_weak_ends(axis: Axis, strength: Array, least: float) -> Axis:
    """Draw every free end back until it stands on a strong pixel of a soft map."""
    while True:
        strong = pixels.values_at(strength, axis.points) >= least
        if strong[pixels.DEGREE.take(axis.codes) == 1].all():
            return axis
        trace = axis.trace
        strong = strong[trace.path]
        seen = np.concatenate([[0], strong.cumsum()])
        free = trace.free.take(trace.branch_of, axis=0)
        none_before = seen[1:] == seen[trace.bounds[:-1]][trace.branch_of]
        none_after = seen[:-1] == seen[trace.bounds[1:]][trace.branch_of]
        cut = (free[:, 0] & none_before) | (free[:, 1] & none_after)
        axis = _without(axis, cut)


def _reaches(axis: Axis) -> Array:
    trace = axis.trace
    root = trace.centres[trace.ends[:, 1]][trace.branch_of]
    points = _as_complex(axis.points)
    away = np.abs(points[trace.path] - points[root])
    return np.asarray(_STRAIGHT * away + axis.radii[trace.path] - axis.radii[root])


def _as_complex(points: Array) -> Array:
    """One number for each point, which NumPy gathers and subtracts far faster than a pair."""
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[:, 0]


def _without(axis: Axis, cut: Mask) -> Axis:
    """Remove entries of the traced path. Junction pixels go only if thinning spares them."""
    keep = np.ones(len(axis.points), bool)
    keep[axis.trace.path[cut]] = False
    return axis.only(keep | (pixels.DEGREE.take(axis.codes) > 2)).thinned()
