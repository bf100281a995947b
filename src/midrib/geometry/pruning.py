"""Removing branches. A spur is one that runs from a junction to a free end."""

from collections.abc import Callable

import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.geometry import pixels
from midrib.geometry.spine import Spine
from midrib.geometry.tracing import join

# Where the radius grows faster than this along the axis, the discs only fill a cap or a corner.
# Out of a square corner it grows by 0.71.
_CAP_SLOPE = 0.6
# That finds a cap's centre to a few pixels. Within those, it is where the radius stops growing.
_CAP_SEARCH, _RADIUS_NOISE = 4, 0.8
# A path in eight directions may stray 22.5 degrees from the true one, and seem longer for it.
_STRAIGHT = 0.92


def prune(spine: Spine, worth: Callable[[Spine], Array], least: float) -> Spine:
    """Remove the spurs worth less than `least`, until there is none.

    A junction keeps two branches, which become one. So no object or loop is lost, and a limb
    that ends in a small fork keeps its full length.
    """
    while True:
        trace = spine.trace
        roots = trace.ends[:, 1]
        [spurs] = (trace.free[:, 0] & (trace.degrees[roots] > 2)).nonzero()
        if not len(spurs):
            return spine
        worths = worth(spine)
        spurs = spare_spurs(spurs[worths[spurs] < least], worths, roots, trace.degrees)
        if not len(spurs):
            return spine
        doomed = np.zeros(len(roots), bool)
        doomed[spurs] = True
        spine = _without(spine, doomed[trace.branch_of])


def spare_spurs(spurs: Array, worths: Array, roots: Array, degrees: Array) -> Array:
    """Those of them that can go, the slightest first, and leave each junction two branches."""
    spurs = spurs[np.lexsort((worths[spurs], roots[spurs]))]
    rank = np.arange(len(spurs)) - np.searchsorted(roots[spurs], roots[spurs])
    return np.asarray(spurs[rank < degrees[roots[spurs]] - 2])


def without_stubs(spine: Spine) -> Spine:
    """Remove the spurs of one pixel. Most axes have none, which shows without tracing them."""
    degrees = pixels.DEGREE.take(spine.codes)
    beside_ends = spine.table.compress(degrees == 1, axis=1).min(axis=0)
    return prune(spine, span, 2) if (degrees[beside_ends] > 2).any() else spine


def span(spine: Spine) -> Array:
    """Each branch's length to within a few percent if it is short, without smoothing it."""
    trace = spine.trace
    starts, stops = _as_complex(spine.points)[trace.centres[trace.ends.T]]
    return np.asarray(np.maximum(np.abs(stops - starts), trace.sizes - 1))


def span_in_radii(spine: Spine) -> Array:
    """In those of each spur's junction."""
    return np.asarray(span(spine) / spine.radii[spine.trace.centres[spine.trace.ends[:, 1]]])


def reach(spine: Spine) -> Array:
    """How far each spur's discs stick out of the disc at its junction; not at all, for a corner."""
    trace, radii = spine.trace, spine.radii[spine.trace.path]
    firsts, lasts = trace.bounds[:-1], trace.bounds[1:] - 1
    reaches = beyond(spine.points.take(trace.path, axis=0), radii, lasts[trace.branch_of])
    corners = radii[lasts] - radii[firsts] >= _CAP_SLOPE * span(spine)
    return np.asarray(np.maximum.reduceat(reaches, firsts) * ~corners)


def beyond(points: Array, radii: Array, roots: Array) -> Array:
    """How far each disc sticks out of another, given by its index."""
    places = _as_complex(points)
    return np.asarray(_STRAIGHT * np.abs(places - places[roots]) + radii - radii[roots])


def trim_caps(spine: Spine) -> Spine:
    """Draw each free end back to the centre of the last disc that adds to the shape."""
    trace = spine.trace
    if not len(trace.ends):
        return spine
    points, radii = _as_complex(spine.points)[trace.path], spine.radii[trace.path]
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
    return _without(spine, cut) if cut.any() else spine


def cut_weak_loops(spine: Spine, strength: Array, least: float) -> Spine:
    """Remove the branches that hold nothing together, and are weak on average in a soft map."""
    trace, means = spine.trace, _means(spine, pixels.values_at(strength, spine.points))
    doomed = means < least
    if not doomed.any():
        return spine
    strongest_first = np.argsort(-means, kind="stable")
    doomed[strongest_first] &= np.array(
        join(len(trace.clumps), trace.ends[strongest_first])[1], bool
    )
    return _without(spine, doomed[trace.branch_of]) if doomed.any() else spine


def cut_tight_loops(spine: Spine, strength: Array, least: float) -> Spine:
    """Of one or two branches round a hole of less than `least` radii, remove the weaker."""
    trace, ends = spine.trace, np.sort(spine.trace.ends, axis=1)
    order = np.lexsort((-_means(spine, pixels.values_at(strength, spine.points)), *ends.T))
    rings = ends[:, 0] == ends[:, 1]
    partners = np.arange(len(ends))
    partners[order[1:]] = order[:-1]
    twins = (ends == ends[partners]).all(axis=1) & (partners != np.arange(len(ends))) & ~rings
    if not (rings | twins).any():
        return spine
    places = _as_complex(spine.points)[trace.path]
    places -= places[trace.bounds[:-1]][trace.branch_of]
    swept = np.add.reduceat((places.conj() * np.roll(places, -1)).imag, trace.bounds[:-1])
    swept *= np.where(trace.ends[:, 0] == ends[:, 0], 1, -1)
    # Twice the area over the way round is the radius of a circle, and near it for other shapes.
    holes = np.abs(swept - twins * swept[partners]) / (trace.sizes + twins * trace.sizes[partners])
    doomed = (rings | twins) & (holes < least * _means(spine, spine.radii))
    return _without(spine, doomed[trace.branch_of]) if doomed.any() else spine


def trim_weak_ends(spine: Spine, strength: Array, least: float) -> Spine:
    """Draw every free end back until it stands on a strong pixel of a soft map."""
    while True:
        strong = pixels.values_at(strength, spine.points) >= least
        if strong[pixels.DEGREE.take(spine.codes) == 1].all():
            return spine
        trace = spine.trace
        strong = strong[trace.path]
        seen = np.concatenate([[0], strong.cumsum()])
        free = trace.free.take(trace.branch_of, axis=0)
        none_before = seen[1:] == seen[trace.bounds[:-1]][trace.branch_of]
        none_after = seen[:-1] == seen[trace.bounds[1:]][trace.branch_of]
        cut = (free[:, 0] & none_before) | (free[:, 1] & none_after)
        spine = _without(spine, cut)


def _means(spine: Spine, values: Array) -> Array:
    """Over each branch, of a value at each pixel."""
    trace = spine.trace
    return np.asarray(np.add.reduceat(values[trace.path], trace.bounds[:-1]) / trace.sizes)


def _as_complex(points: Array) -> Array:
    """One number for each point, which NumPy gathers and subtracts far faster than a pair."""
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[:, 0]


def _without(spine: Spine, cut: Mask) -> Spine:
    """Remove entries of the traced path. Junction pixels go only if thinning spares them."""
    keep = np.ones(len(spine.points), bool)
    keep[spine.trace.path[cut]] = False
    return spine.only(keep | (pixels.DEGREE.take(spine.codes) > 2)).thinned()
