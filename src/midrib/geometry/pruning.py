"""Removing spurs: branches that run from a junction to a free end."""

from collections.abc import Callable

import numpy as np

from midrib.arrays import Array, Mask
from midrib.geometry.axis import Axis

# Where the radius grows faster than this along the axis, the discs only fill a round cap.
_CAP_SLOPE = 0.8
# A path in eight directions may stray 22.5 degrees from the true one, and seem longer for it.
_STRAIGHT = 0.92


def prune(axis: Axis, worth: Callable[[Axis], Array], least: float) -> Axis:
    """Remove the spurs worth less than `least`, until there is none.

    A junction keeps two branches, which become one. So no object or loop is lost, and a limb
    that ends in a small fork keeps its full length.
    """
    while True:
        trace = axis.trace
        tips, roots = trace.ends.T
        spurs = np.flatnonzero((trace.degrees[tips] == 1) & (trace.degrees[roots] > 2))
        if not len(spurs):
            return axis
        worths = worth(axis)
        spurs = spurs[worths[spurs] < least]
        if not len(spurs):
            return axis
        spurs = spurs[np.lexsort((worths[spurs], roots[spurs]))]
        rank = np.arange(len(spurs)) - np.searchsorted(roots[spurs], roots[spurs])
        doomed = np.zeros(len(tips), bool)
        doomed[spurs[rank < trace.degrees[roots[spurs]] - 2]] = True
        axis = _without(axis, doomed[trace.branch_of])


def length(axis: Axis) -> Array:
    return axis.lengths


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
    points, radii = axis.points[trace.path], axis.radii[trace.path]
    branch, place = trace.branch_of, np.arange(len(trace.path))
    starts = trace.bounds[:-1]
    limits = []
    for side, (tips, nearest) in enumerate(
        [(starts, np.minimum), (trace.bounds[1:] - 1, np.maximum)]
    ):
        cover = radii - _CAP_SLOPE * np.hypot(*(points - points[tips][branch]).T)
        best = cover == np.maximum.reduceat(cover, starts)[branch]
        centre = nearest.reduceat(np.where(best, place, (len(place), -1)[side]), starts)
        limits.append(np.where(trace.degrees[trace.ends[:, side]] == 1, centre, tips))
    first, last = limits[0], np.maximum(*limits)
    cut = (place < first[branch]) | (place > last[branch])
    return _without(axis, cut) if cut.any() else axis


def _reaches(axis: Axis) -> Array:
    trace = axis.trace
    root = trace.centres[trace.ends[:, 1]][trace.branch_of]
    away = np.hypot(*(axis.points[trace.path] - axis.points[root]).T)
    return np.asarray(_STRAIGHT * away + axis.radii[trace.path] - axis.radii[root])


def _without(axis: Axis, cut: Mask) -> Axis:
    """Remove entries of the traced path. Junction pixels go only if thinning spares them."""
    keep = np.ones(len(axis.points), bool)
    keep[axis.trace.path[cut]] = False
    keep |= (axis.table < len(keep)).sum(axis=0) > 2
    return axis.thinned(keep)
