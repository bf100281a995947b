"""Following objects and strands from frame to frame, head first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.graph.chains import Chains
from midrib.graph.graph import Graph
from midrib.skeleton import Skeleton
from midrib.skeleton.measuring import Track, Tracks, strand_keys

_ALONG = np.linspace(0, 1, 12)  # where each curve is sampled
_GAP, _HIDDEN = 5, 100  # frames that a track outlasts: unseen, and within another
_LEAST_RANGE = 15  # pixels that anything may move in a frame; a longer thing, its own length
_CHANGED = 1.4  # a curve so much longer or shorter than before is not all of it, or not it alone
_SETTLING = 0.3  # how far one frame changes a speed or a usual length
_NEIGHBOURS, _FEW_PAIRS = 6, 50_000


@dataclass
class _Trail:
    number: int
    points: Array  # complex, from the head
    size: float
    velocity: complex = 0j  # pixels a frame
    age: int = 0  # frames since it was seen by itself
    missing: int = 0  # frames since it was seen at all

    def expected(self) -> Array:
        return self.points + self.velocity * (self.age + 1)

    def move(self, points: Array, size: float) -> None:
        measured = complex((points - self.points).mean()) / (self.age + 1)
        self.velocity += (measured - self.velocity) * (_SETTLING if self.velocity else 1)
        self.size += _SETTLING * (size - self.size)
        self.points, self.age, self.missing = points, 0, 0


class Tracker:
    """Call it with the skeleton of each frame in turn."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._objects: list[_Trail] = []
        self._strands: list[_Trail] = []

    def __call__(self, skeleton: Skeleton) -> Skeleton:
        graph = skeleton._graph
        lengths = np.bincount(graph.branch_objects, graph.branches.lengths, len(graph.regions))
        axes = _follow(self._objects, graph.main_axes[0], lengths, graph, self._numbers)
        objects = dict(zip(graph.regions, axes, strict=True))
        # An object's longest strand goes by its number, unless a strand has that already.
        chains, owners, *_ = graph.strands
        found = _follow(
            self._strands, chains, chains.lengths, graph, self._numbers, [axes[k] for k in owners]
        )
        return replace(
            skeleton, tracks=Tracks(objects, dict(zip(strand_keys(chains), found, strict=True)))
        )


def track(skeletons: Iterable[Skeleton]) -> Iterator[Skeleton]:
    """The skeletons of a film, with a `track` on each object and strand, and each head first."""
    return map(Tracker(), skeletons)


def _follow(
    trails: list[_Trail],
    chains: Chains,
    lengths: Array,
    graph: Graph,
    numbers: Iterator[int],
    inherited: list[Track] | None = None,
) -> list[Track]:
    """Give each curve a trail, and bring the trails up to date."""
    places = chains.firsts[:, None] + np.rint((chains.sizes[:, None] - 1) * _ALONG).astype(int)
    curves = chains.points[places] @ (1j, 1)
    sizes = lengths + 2 * chains.sums(chains.radii) / chains.sizes
    paired = _pairs(trails, curves, sizes)
    seen = {trail.number for trail, _ in paired.values()}
    lost = [trail for trail in trails if trail.number not in seen]
    hidden = _covered(lost, graph)
    for trail, covered in zip(lost, hidden.tolist(), strict=True):
        trail.age, trail.missing = trail.age + 1, 0 if covered else trail.missing + 1
    trails[:] = [trail for trail in trails if trail.missing <= _GAP and trail.age <= _HIDDEN]
    taken, tracks = {trail.number for trail in trails}, []
    for index, (points, size) in enumerate(zip(curves, sizes.tolist(), strict=True)):
        if index in paired:
            trail, way = paired[index]
            points = points[::way]
            if hidden.any() and size > _CHANGED * trail.size and trail.age < _HIDDEN:
                trail.age += 1  # it has met another, whose shape is not its own
            else:
                trail.move(points, size)
        else:
            number = inherited[index].number if inherited else 0
            if number in taken or not number:
                number = next(numbers)
            elif (
                inherited
                and np.abs(points[[0, -1]] - np.dot(inherited[index].head, (1j, 1))).argmin()
            ):
                points = points[::-1]
            trails.append(trail := _Trail(number, points, size))
            taken.add(number)
        tracks.append(Track(trail.number, (int(points[0].imag), int(points[0].real))))
    return tracks


def _pairs(trails: list[_Trail], curves: Array, sizes: Array) -> dict[int, tuple[_Trail, int]]:
    """For the curves that go on a trail: that trail, and -1 if the curve runs from its tail."""
    if not trails or not len(curves):
        return {}
    expected, usual = np.array([t.expected() for t in trails]), np.array([t.size for t in trails])
    old, new = _near(expected.mean(axis=1), curves.mean(axis=1))
    apart = np.array([np.abs(expected[old] - curves[new, ::way]).mean(axis=1) for way in (1, -1)])
    change = np.abs(np.log(sizes[new] / usual[old]))
    ranges = np.maximum(np.maximum(usual[old], sizes[new]), _LEAST_RANGE)
    costs = apart.min(axis=0) + 0.25 * change * usual[old]
    paired: dict[int, tuple[_Trail, int]] = {}
    taken = set()
    for k in costs.argsort(kind="stable").tolist():
        if apart[:, k].min() <= ranges[k] and old[k] not in taken and new[k] not in paired:
            paired[int(new[k])] = trails[old[k]], -1 if apart[1, k] < apart[0, k] else 1
            taken.add(old[k])
    return paired


def _near(ones: Array, others: Array, most: int = _NEIGHBOURS) -> tuple[Array, Array]:
    """Pairs of indices: each of some complex places, with the nearest few of the others."""
    most = min(most, len(others))
    if len(ones) * len(others) <= _FEW_PAIRS:  # SciPy takes longer to load than such a film to run
        nearest = np.abs(ones[:, None] - others).argpartition(most - 1)[:, :most]
    else:
        from scipy.spatial import KDTree

        nearest = KDTree(np.c_[others.real, others.imag]).query(np.c_[ones.real, ones.imag], most)[
            1
        ]
    return np.arange(len(ones)).repeat(most), nearest.ravel()


def _covered(lost: list[_Trail], graph: Graph) -> Mask:
    """Whether each lies in what the frame shows, as it does while it overlaps another."""
    if not lost or not graph.regions:
        return np.zeros(len(lost), bool)
    points, radii = graph.discs
    expected, shown = np.ravel([trail.expected() for trail in lost]), points @ (1j, 1)
    own, nearest = _near(expected, shown, 1)
    inside = np.abs(expected[own] - shown[nearest]) <= 2 * radii[nearest] + 3
    return np.asarray(inside.reshape(len(lost), -1).mean(axis=1) >= 0.5)
