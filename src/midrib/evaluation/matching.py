"""Counting the pixels of one map that match its label, at every threshold."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

from midrib.base.arrays import Array, Mask
from midrib.datasets import Label
from midrib.geometry import pixels, ridges
from midrib.geometry.tracing import trace

Matching = Literal["one-to-one", "nearest"]
THRESHOLDS = np.arange(1, 100) / 100
_EDGES = 150_000  # in one flow
_FADE = 5  # pixels over which the protocol fades a map towards the picture's edge


@dataclass(frozen=True)
class Protocol:
    tolerance: float  # pixels
    nms: bool = True
    matching: Matching = "one-to-one"


def candidates(strength: Array, label: Label, nms: bool) -> tuple[Array, Array]:
    """The pixels of a soft map that can pass a threshold, and their values."""
    if nms:
        strength = ridges.triangle_blur(strength / (strength.max() or 1), 1)
        points = ridges.crest(strength, THRESHOLDS[0])
        fade = np.minimum(_FADE, np.array(strength.shape) // 2).min() or 1
        inset = np.minimum(points, np.array(strength.shape) - 1 - points)
        values = pixels.values_at(strength, points) * (inset / fade).clip(max=1).prod(axis=1)
    else:
        points = pixels.points_of(strength >= THRESHOLDS[0])
        values = pixels.values_at(strength, points)
    keep = (values >= THRESHOLDS[0]) & scored(points, label)
    return points[keep], values[keep]


def scored(points: Array, label: Label) -> Mask:
    if label.ignore is None:
        return np.ones(len(points), bool)
    return ~pixels.values_at(label.ignore, points)


def thinned(points: Array, present: Mask) -> Mask:
    """Each column of `present` thinned to one pixel, without its lone pixels."""
    table = pixels.neighbours(points)
    alive = np.pad(pixels.thin(table, present), ((0, 1), (0, 0)))
    return np.asarray(alive[:-1] & alive[table].any(axis=0))


def count_matches(points: Array, present: Mask, label: Label, protocol: Protocol) -> Array:
    """For each column of `present`: matched true, true, matched predicted and predicted pixels."""
    truth = _along_curves(label.points)
    truth = truth[scored(truth, label)]
    counts = np.zeros((present.shape[1], 4), int)
    counts[:, 1], counts[:, 3] = len(truth), present.sum(axis=0)
    used = present.any(axis=1)
    points, present = points[used], present[used]
    near = KDTree(points).sparse_distance_matrix(
        KDTree(truth), protocol.tolerance, output_type="ndarray"
    )
    mine, theirs = near["i"].astype(np.int32), near["j"].astype(np.int32)
    # Only the pixels near the label count, and thresholds that agree on those are worked out once.
    # In order along the label, the flow's first, greedy pass leaves little to mend.
    furthest = np.full(len(points), -1)
    np.maximum.at(furthest, mine, theirs)
    reaching = furthest.argsort(kind="stable")[np.count_nonzero(furthest < 0) :]
    furthest[reaching] = np.arange(len(reaching))
    mine = furthest[mine]
    present = present[reaching].T
    fresh = np.r_[True, (present[1:] != present[:-1]).any(axis=1)]
    graph = csr_array((np.ones(len(mine), np.int32), (mine, theirs)), (len(reaching), len(truth)))
    if protocol.matching == "nearest":
        matched = np.c_[
            np.count_nonzero(present[fresh] @ graph, axis=1), present[fresh].sum(axis=1)
        ]
    else:
        batches = np.array_split(
            present[fresh], min(fresh.sum(), 1 + fresh.sum() * len(mine) // _EDGES)
        )
        matched = np.concatenate([_largest_matchings(graph, each) for each in batches])[:, None]
    counts[:, ::2] = matched[fresh.cumsum() - 1]
    return counts


def _along_curves(points: Array) -> Array:
    """Thinned, and in order along each branch."""
    table = pixels.neighbours(points)
    kept = pixels.thin(table)
    order = np.r_[trace(pixels.subset(table, kept)).path, : kept.sum()]
    return np.asarray(points[kept][order[np.sort(pixels.distinct(order))]])


def radius_errors(points: Array, radii: Array, label: Label, tolerance: float) -> Array:
    """Relative errors of the pixels near the label, where the true radius is at least 2."""
    if label.radii is None or not len(label.points):
        return np.zeros(0, np.float32)
    distance, nearest = KDTree(label.points).query(points)
    true = label.radii[nearest]
    counted = (distance <= tolerance) & (true >= 2)
    return np.asarray(np.abs(radii[counted] / true[counted] - 1), np.float32)


def _largest_matchings(graph: csr_array, subsets: Mask) -> Array:
    """The size of the largest matching for each subset of a bipartite graph's rows.

    As one flow for all: SciPy's own bipartite matching can take minutes on pixels along curves,
    and a flow for each would spend most of its time on setting up.
    """
    subset, rows = subsets.nonzero()
    if not len(rows):
        return np.zeros(len(subsets), int)
    lefts, rights, chosen = len(rows), len(subsets) * graph.shape[1], graph[rows]
    degrees = np.diff(chosen.indptr)
    # Vertices in order: the source, the left pixels, the right pixels, the sink.
    sink = 1 + lefts + rights
    partners = chosen.indices + (1 + lefts + subset * graph.shape[1]).repeat(degrees)
    targets = np.concatenate(
        [np.arange(1, lefts + 1), partners, np.full(rights, sink)], dtype=np.int32
    )
    starts = np.concatenate([[0, lefts], degrees, np.ones(rights, int), [0]]).cumsum(dtype=np.int32)
    network = csr_array((np.ones(len(targets), np.int32), targets, starts), (sink + 1, sink + 1))
    flow = maximum_flow(network, 0, sink).flow
    used = flow.indices[: flow.indptr[1]][flow.data[: flow.indptr[1]] > 0]
    return np.bincount(subset[used - 1], minlength=len(subsets))
