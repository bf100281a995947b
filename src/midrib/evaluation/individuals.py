"""Whether each individual came out as one row, of the right length."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

import numpy as np
from scipy.spatial import KDTree

from midrib.base.arrays import Array
from midrib.datasets import Label
from midrib.geometry.spine import Spine
from midrib.graph.graph import Graph
from midrib.skeleton import Skeleton

_OBJECT_DISTANCE, _OBJECT_AGREEMENT = 0.02, 0.7  # of the diagonal; an F
_STRAND_AGREEMENT = 0.8


@dataclass(frozen=True)
class Individuals:
    found: int
    true: int
    length_errors: Array  # of each pair, as a share of the true length


def score_individuals(
    skeleton: Skeleton, label: Label, strand_distance: float | None
) -> Individuals:
    """Strands count if there is a distance for them, and else objects."""
    assert label.individuals is not None
    numbers = label.individuals[:, 0]
    true = [label.individuals[numbers == each, 1:] for each in np.unique(numbers)]
    if strand_distance:
        parts = [(each.points, each.tip_to_tip_length) for each in skeleton.strands]
        rule = strand_distance, _STRAND_AGREEMENT
    else:
        parts = [
            (
                np.concatenate([p.points for p in each.branches or each.nodes]),
                each.tip_to_tip_length,
            )
            for each in skeleton.objects
        ]
        rule = _OBJECT_DISTANCE * hypot(*label.shape), _OBJECT_AGREEMENT
    if label.ignore is not None:
        parts = [each for each in parts if label.ignore[tuple(each[0].T)].mean() < 0.5]
    pairs = pair_off([points for points, _ in parts], [each[:, :2] for each in true], *rule)
    errors = [abs(parts[ours][1] / _tape_length(true[theirs], label) - 1) for ours, theirs in pairs]
    return Individuals(len(parts), len(true), np.array(errors))


def pair_off(
    found: Sequence[Array], true: Sequence[Array], distance: float, least: float
) -> list[tuple[int, int]]:
    """As many pairs of point sets as agree, by the F of their shares that are near each other."""
    from scipy.optimize import linear_sum_assignment  # it loads slowly, and maps need none of it

    if not found or not true:
        return []
    ours, theirs = (np.arange(len(sets)).repeat(list(map(len, sets))) for sets in (found, true))
    trees = KDTree(np.concatenate(found)), KDTree(np.concatenate(true))
    near = trees[0].sparse_distance_matrix(trees[1], distance, output_type="ndarray")
    precision = _shares(near["i"], ours, theirs[near["j"]], len(true))
    recall = _shares(near["j"], theirs, ours[near["i"]], len(found)).T
    agreement = 2 * precision * recall / (precision + recall + 1e-12)
    good = agreement >= least
    rows, columns = linear_sum_assignment(good * (len(true) + agreement), maximize=True)
    return [(a, b) for a, b in zip(rows.tolist(), columns.tolist(), strict=True) if good[a, b]]


def _shares(points: Array, owners: Array, partners: Array, count: int) -> Array:
    """For each set and each partner, the share of the set's points that are near it."""
    points, partners = np.divmod(np.unique(points * count + partners), count)
    sizes = np.bincount(owners)
    near = np.bincount(owners[points] * count + partners, minlength=len(sizes) * count)
    return np.asarray(near.reshape(-1, count) / sizes[:, None])


def _tape_length(discs: Array, label: Label) -> float:
    """From rows, columns and radii. An individual in pieces counts them all."""
    graph = Graph.traced(Spine.of(discs[:, :2].astype(int), discs[:, 2]).thinned())
    return max(sum(each.tip_to_tip_length for each in Skeleton(label.shape, graph).objects), 1)
