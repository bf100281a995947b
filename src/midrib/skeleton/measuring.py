"""A graph's curves and objects in physical units, measured all at once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from midrib.base.arrays import Array, Shape, read_only
from midrib.geometry import discs
from midrib.graph import hierarchy
from midrib.graph.chains import Chains
from midrib.graph.graph import Graph
from midrib.reading import Calibration

Columns = dict[str, list[Any]]
WIDTHS = ("mean_width", "median_width", "min_width", "max_width")


class Track(NamedTuple):
    number: int
    head: tuple[int, int]  # the row and column of the end that comes first


@dataclass(frozen=True)
class Tracks:
    objects: dict[int, Track] = field(default_factory=dict)  # by their numbers
    strands: dict[str, Track] = field(default_factory=dict)  # by `strand_keys`


@dataclass(frozen=True, eq=False)
class Curves:
    chains: Chains
    calibration: Calibration
    aspect: float
    reaches: Array | None = (
        None  # (K, 2): how far the object goes on beyond each end, in radii's units
    )

    @cached_property
    def distances(self) -> Array:
        totals = self._steps.cumsum()
        return read_only(totals - totals[self.chains.firsts].repeat(self.chains.sizes))

    @cached_property
    def widths(self) -> Array:
        return read_only(2 * self.chains.radii.astype(float) * self._factors[0])

    @cached_property
    def columns(self) -> Columns:
        chains, widths = self.chains, self.widths
        firsts, lasts = chains.firsts, chains.lasts
        lengths = chains.sums(self._steps)
        down, right = (chains.sums(each) for each in self._moves.T)
        closed = (chains.points[firsts] == chains.points[lasts]).all(axis=1)
        chords = np.hypot(down, right) * ~closed
        # One sort for all: each chain's widths are lifted above those before.
        lifts = chains.chain_of * (2 * widths.max(initial=0) + 1)
        ranked = widths[(widths + lifts).argsort()]
        columns: Columns = {
            "length": lengths.tolist(),
            "chord": chords.tolist(),
            "tortuosity": np.maximum(lengths / (chords + closed), 1).tolist(),
            "orientation": (np.degrees(np.arctan2(-down, right)).round(9) % 180).tolist(),
            "mean_width": (chains.sums(widths) / chains.sizes).tolist(),
            "median_width": (
                (ranked[(firsts + lasts) // 2] + ranked[(firsts + lasts + 1) // 2]) / 2
            ).tolist(),
            "min_width": ranked[firsts].tolist(),
            "max_width": ranked[lasts].tolist(),
        }
        for chain in closed.nonzero()[0].tolist():
            columns["tortuosity"][chain] = columns["orientation"][chain] = None
        if self.reaches is not None:
            along = self._factors[1]
            along = along[chains.outermost].reshape(-1, 2) if np.ndim(along) else along
            columns["tip_to_tip_length"] = (lengths + (self.reaches * along).sum(axis=1)).tolist()
            corners = chains.points.take(chains.outermost, axis=0).reshape(-1, 4).T.tolist()
            columns |= zip(("start_y", "start_x", "end_y", "end_x"), corners, strict=True)
        return columns

    @cached_property
    def positions(self) -> Array:
        """The line in physical units, each chain from its own start."""
        totals = self._moves.cumsum(axis=0)
        return np.asarray(totals - totals[self.chains.firsts].repeat(self.chains.sizes, axis=0))

    @cached_property
    def _moves(self) -> Array:
        """From each point of the line to the next, in physical units."""
        line, calibration = self.chains.line, self.calibration
        moves = np.zeros_like(line)
        np.subtract(line[1:], line[:-1], out=moves[1:])
        moves[self.chains.firsts] = 0
        moves *= calibration.x if calibration.square else calibration.sizes_at(line)
        return moves

    @cached_property
    def _steps(self) -> Array:
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", self._moves, self._moves)))

    @cached_property
    def _factors(self) -> tuple[Any, Any]:
        """From the units of the radii to physical ones: across the line, and along it."""
        if self.calibration.square and self.aspect == 1:
            return self.calibration.x, self.calibration.x
        chains = self.chains
        sizes, place = self.calibration.sizes_at(chains.points), np.arange(len(chains.points))
        low, high = chains.firsts[chains.chain_of], chains.lasts[chains.chain_of]
        course = chains.line[np.minimum(place + 4, high)] - chains.line[np.maximum(place - 4, low)]
        traced = np.hypot(*(course * np.power(self.aspect, (0.5, -0.5))).T)
        area = sizes.prod(axis=1)
        # Stretching keeps a strip's area in step: what it gains in length is not gained in width.
        along = np.where(traced > 0, np.hypot(*(course * sizes).T) / traced.clip(1e-9), area**0.5)
        return area / along, along


@dataclass(frozen=True, eq=False)
class Measured:
    """Each part is worked out when it is first asked for."""

    graph: Graph
    shape: Shape
    calibration: Calibration
    tracks: Tracks

    @cached_property
    def branches(self) -> Curves:
        return Curves(self.graph.branches, self.calibration, self.graph.aspect)

    @cached_property
    def strand_tracks(self) -> list[Track | None]:
        chains = self.graph.strands.chains
        if not self.tracks.strands:
            return [None] * len(chains)
        return [self.tracks.strands.get(key) for key in strand_keys(chains)]

    @cached_property
    def strands(self) -> Curves:
        return self._head_first(
            self.graph.strands.chains, self.graph.strands.reaches, self.strand_tracks
        )

    @cached_property
    def main_axes(self) -> Curves:
        return self._head_first(
            *self.graph.main_axes, list(map(self.tracks.objects.get, self.graph.regions))
        )

    @cached_property
    def tree(self) -> Columns:
        entries, parents, orders = hierarchy.parents_and_orders(self.graph)
        headings = self.graph.ports.headings
        headings = headings.real * self.calibration.x + 1j * headings.imag * self.calibration.y
        angles = np.degrees(np.abs(np.angle(-headings[entries] / headings[parents]))).astype(object)
        angles[parents < 0] = None
        return {"order": orders, "angle": angles.tolist()}

    @cached_property
    def objects(self) -> Columns:
        graph, count = self.graph, len(self.graph.regions)
        regions = graph.regions.values()
        areas = np.array([each.area for each in regions], float)
        cut_off = np.array([each.touches_border for each in regions], bool)
        if (unknown := np.isnan(areas)).any():  # with no mask, an object is what its discs cover
            covered, reaching = self._covered()
            areas[unknown] = covered[unknown]
            cut_off |= reaching & unknown
        pixel = self.calibration.sizes_at(graph.centres).prod(axis=1)
        pixel = np.bincount(graph.node_objects, pixel, count) / np.bincount(graph.node_objects)

        def total(owners: Array, values: Any) -> Array:
            return np.bincount(owners, values, count)

        return {
            "number": list(graph.regions),
            "label": [n if each.label is None else each.label for n, each in graph.regions.items()],
            "touches_border": cut_off.tolist(),
            "length": total(graph.branch_objects, self.branches.columns["length"])
            .astype(float)
            .tolist(),
            "area": (areas * pixel).tolist(),
            "branch_count": total(graph.branch_objects, None).tolist(),
            "ends": total(graph.node_objects[graph.degrees == 1], None).tolist(),
            "junctions": total(graph.node_objects[graph.degrees > 2], None).tolist(),
            "loops": graph.loops.tolist(),
            "track": [
                (t := self.tracks.objects.get(number)) and t.number for number in graph.regions
            ],
        }

    def _covered(self) -> tuple[Array, Array]:
        graph = self.graph
        both = graph.nodes.followed_by(graph.branches)
        owners = np.concatenate([graph.node_objects, graph.branch_objects])[both.chain_of]
        # Large discs overlap so much that a few of them cover the same.
        spacing = np.sqrt(both.radii).astype(int).clip(1)
        kept = (np.arange(len(owners)) - both.firsts[both.chain_of]) % spacing == 0
        stretch = np.power(graph.aspect, (0.5, -0.5))
        height, width = np.ceil(self.shape * stretch).astype(int).tolist()
        centres = (both.points[kept] + 0.5) * stretch - 0.5
        return discs.areas((height, width), centres, both.radii[kept], owners[kept])

    def _head_first(self, chains: Chains, reaches: Array, tracks: list[Track | None]) -> Curves:
        if any(tracks):
            ends = chains.outermost.reshape(-1, 2)
            heads = [track.head if track else (np.inf, np.inf) for track in tracks]
            first, last = np.abs(chains.points[ends] - np.reshape(heads, (-1, 1, 2))).sum(axis=2).T
            if (turned := (last < first)[:, None]).any():
                starts, stops = np.where(turned, ends[:, ::-1], ends).T
                chains = chains.spliced(starts, stops, np.ones(len(starts), int))
                reaches = np.where(turned, reaches[:, ::-1], reaches)
        return Curves(chains, self.calibration, self.graph.aspect, reaches)


def strand_keys(strands: Chains) -> list[str]:
    """The x and y of each one's middle, which stays while edits change the strands' numbers."""
    return [f"{x},{y}" for y, x in strands.points[(strands.firsts + strands.lasts) // 2].tolist()]
