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

Matching = Literal["one-to-one", "nearest"]
THRESHOLDS = np.arange(1, 100) / 100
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
    truth = label.points[pixels.thin(pixels.neighbours(label.points))]
    truth = truth[scored(truth, label)]
    counts = np.zeros((present.shape[1], 4), int)
    counts[:, 1], counts[:, 3] = len(truth), present.sum(axis=0)
    used = present.any(axis=1)
    points, present = points[used], present[used]
    near = KDTree(points).sparse_distance_matrix(
        KDTree(truth), protocol.tolerance, output_type="ndarray"
    )
    near = near[np.lexsort((near["j"], near["i"]))]
    mine, theirs = near["i"].astype(np.int32), near["j"].astype(np.int32)
    previous = None
    for column, row in zip(present.T, counts, strict=True):
        edges = column[mine]
        if previous is None or (edges != previous).any():
            if protocol.matching == "nearest":
                matched = len(np.unique(theirs[edges])), len(np.unique(mine[edges]))
            else:
                matched = (_largest_matching(mine[edges], theirs[edges], len(truth)),) * 2
        row[::2], previous = matched, edges
    return counts


def radius_errors(points: Array, radii: Array, label: Label, tolerance: float) -> Array:
    """Relative errors of the pixels near the label, where the true radius is at least 2."""
    if label.radii is None or not len(label.points):
        return np.zeros(0, np.float32)
    distance, nearest = KDTree(label.points).query(points)
    true = label.radii[nearest]
    counted = (distance <= tolerance) & (true >= 2)
    return np.asarray(np.abs(radii[counted] / true[counted] - 1), np.float32)


def _largest_matching(left: Array, right: Array, rights: int) -> int:
    """As a flow: SciPy's own bipartite matching can take minutes on pixels along curves."""
    if not len(left):
        return 0
    degrees = np.bincount(left)
    degrees = degrees[degrees > 0]
    lefts = len(degrees)
    # Vertices in order: the source, the left pixels, the right pixels, the sink.
    sink = 1 + lefts + rights
    targets = np.concatenate([np.arange(1, lefts + 1), right + 1 + lefts, np.full(rights, sink)])
    starts = np.concatenate([[0, lefts], degrees, np.ones(rights, int), [0]]).cumsum()
    graph = csr_array(
        (np.ones(len(targets), np.int32), targets.astype(np.int32), starts.astype(np.int32)),
        shape=(sink + 1, sink + 1),
    )
    return int(maximum_flow(graph, 0, sink).flow_value)
