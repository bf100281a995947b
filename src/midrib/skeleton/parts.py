"""The nodes, branches, strands and objects of a skeleton: views of it, which never change.

Points and radii are always in pixels. Lengths, widths and areas are in the skeleton's units.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, NoReturn, TypeVar

import numpy as np

from midrib.base.arrays import Array
from midrib.base.errors import UsageError
from midrib.geometry import curves, ridges
from midrib.reading import Picture, read
from midrib.skeleton.meanings import MEANINGS
from midrib.skeleton.measuring import WIDTHS, Curves, Measured

T = TypeVar("T")
Kind = Literal["point", "end", "loop", "junction"]
KINDS: tuple[Kind, ...] = "point", "end", "loop", "junction"  # by the number of branches
CURVE_MEASUREMENTS = ("length", "chord", "tortuosity", "orientation", *WIDTHS)
OBJECT_MEASUREMENTS = (
    *("length", "main_axis_length", "tip_to_tip_length", "area"),
    *WIDTHS,
    *("branch_count", "ends", "junctions", "loops"),
)


class FrozenList(list[T]):
    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a skeleton never changes; copy this with list(), or use its edits")

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


class _Column(Generic[T]):
    """An attribute that reads a part's entry in the column of its own name."""

    def __init__(self, columns: Callable[[Any], dict[str, list[Any]]]) -> None:
        self._columns = columns

    def __set_name__(self, _: type, name: str) -> None:
        self._name, self.__doc__ = name, MEANINGS[name]

    def __get__(self, part: Any, _: type) -> T:
        return self if part is None else self._columns(part)[self._name][part._index]  # type: ignore[return-value]


def _of_curve(curve: "Curve") -> dict[str, list[Any]]:
    return curve._curves.columns


def _of_object(found: "Object") -> dict[str, list[Any]]:
    return found._parts.measured.objects


@dataclass(frozen=True, eq=False, repr=False)
class _Part:
    _parts: "Parts"
    _index: int
    _shown = ("number",)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._shown)
        return f"{type(self).__name__}({shown})"


@dataclass(frozen=True, eq=False, repr=False)
class Node(_Part):
    """An end, a junction, the start of a ring, or an object that is one point."""

    _shown = "number", "kind"  # type: ignore[assignment]

    @property
    def number(self) -> int:
        """It stays through edits and pruning."""
        return int(self._parts.graph.node_numbers[self._index])

    @property
    def kind(self) -> Kind:
        """`"end"`, `"junction"`, `"loop"` or `"point"`."""
        return KINDS[min(int(self._parts.graph.degrees[self._index]), 3)]

    @property
    def points(self) -> Array:
        """(N, 2) rows and columns of its pixels, the centre first."""
        return self._parts.graph.nodes.points[self._parts.graph.nodes.span(self._index)]

    @property
    def radii(self) -> Array:
        """(N,) at each of its points, in pixels."""
        return self._parts.graph.nodes.radii[self._parts.graph.nodes.span(self._index)]


@dataclass(frozen=True, eq=False, repr=False)
class Curve(_Part):
    """A line with a width at every point: a branch, a strand or a main axis."""

    _curves: Curves
    _shown = "length", "mean_width"  # type: ignore[assignment]

    length = _Column[float](_of_curve)
    chord = _Column[float](_of_curve)
    tortuosity = _Column[float | None](_of_curve)
    orientation = _Column[float | None](_of_curve)
    mean_width = _Column[float](_of_curve)
    median_width = _Column[float](_of_curve)
    min_width = _Column[float](_of_curve)
    max_width = _Column[float](_of_curve)

    @property
    def points(self) -> Array:
        """(N, 2) rows and columns of its pixels, in order."""
        return self._curves.chains.points[self._span]

    @property
    def line(self) -> Array:
        """(N, 2) rows and columns of the smooth curve through them, which is what is measured."""
        return self._curves.chains.line[self._span]

    @property
    def radii(self) -> Array:
        """(N,) at each point, in pixels."""
        return self._curves.chains.radii[self._span]

    @property
    def widths(self) -> Array:
        """(N,) at each point, in units."""
        return self._curves.widths[self._span]

    @property
    def distances(self) -> Array:
        """(N,) from the first point, along the line, in units."""
        return self._curves.distances[self._span]

    @property
    def curvature(self) -> Array:
        """At each point, in radians for each unit of length; positive where it turns left."""
        reach = max(6, round(2 * float(np.median(self.radii))))
        return curves.curvature(self._curves.positions[self._span], self.distances, reach)

    def resample(self, count: int) -> Array:
        """(count, 2) rows and columns, evenly spaced along the line from one end to the other."""
        if not isinstance(count, int | np.integer) or count < 2:
            raise UsageError(f"a curve is resampled to 2 or more points, not {count}")
        return curves.resampled(self.line, self.distances, int(count))

    def sample(self, picture: Picture) -> Array:
        """A picture's own values at each point of the line: (N,), or (N, 3) for colour."""
        frame = read(picture)
        if frame.shape != self._parts.measured.shape:
            raise UsageError(f"{frame.name}: is not of the skeleton's size")
        values = ridges.sample(frame.values, self.line)
        return values[:, 0] if values.shape[1] == 1 else values

    def measurements(self) -> dict[str, Any]:
        """Its lengths, widths and direction, by name."""
        return {name: self._curves.columns[name][self._index] for name in CURVE_MEASUREMENTS}

    @property
    def _span(self) -> slice:
        return self._curves.chains.span(self._index)


@dataclass(frozen=True, eq=False, repr=False)
class Branch(Curve):
    """The `Curve` between two nodes."""

    _shown = "number", "start", "end", "length", "mean_width"  # type: ignore[assignment]

    order = _Column[int](lambda branch: branch._parts.measured.tree)
    angle = _Column[float | None](lambda branch: branch._parts.measured.tree)

    @property
    def number(self) -> int:
        """It stays through edits and pruning."""
        return int(self._parts.graph.branch_numbers[self._index])

    @property
    def start(self) -> int:
        """The number of the node at its first point."""
        return int(self._parts.graph.node_numbers[self._parts.graph.ends[self._index, 0]])

    @property
    def end(self) -> int:
        """The number of the node at its last point."""
        return int(self._parts.graph.node_numbers[self._parts.graph.ends[self._index, 1]])


@dataclass(frozen=True, eq=False, repr=False)
class Strand(Curve):
    """An unbranched `Curve`, followed through crossings: one worm, fibre or side branch."""

    _shown = "number", "object", "tip_to_tip_length", "mean_width"  # type: ignore[assignment]

    tip_to_tip_length = _Column[float](_of_curve)

    @property
    def number(self) -> int:
        """From 1, by object and then from the longest down. An edit changes it."""
        return self._index + 1

    @property
    def track(self) -> int | None:
        """In a film, the number that it keeps from frame to frame. Else None."""
        track = self._parts.measured.strand_tracks[self._index]
        return track.number if track else None

    @property
    def object(self) -> int:
        """The number of the object that it is in."""
        graph = self._parts.graph
        return int(graph.object_numbers[graph.strands.objects[self._index]])


@dataclass(frozen=True, eq=False, repr=False)
class Object(_Part):
    """One connected piece of a skeleton, or of one label."""

    _shown = "number", "label", "length", "area", "ends", "junctions", "loops"  # type: ignore[assignment]

    number = _Column[int](_of_object)
    label = _Column[int](_of_object)
    length = _Column[float](_of_object)
    area = _Column[float](_of_object)
    ends = _Column[int](_of_object)
    junctions = _Column[int](_of_object)
    loops = _Column[int](_of_object)
    touches_border = _Column[bool](_of_object)
    track = _Column[int | None](_of_object)
    tip_to_tip_length = _Column[float](lambda found: found._parts.measured.main_axes.columns)

    @property
    def nodes(self) -> list[Node]:
        """Its ends and junctions."""
        return self._parts.nodes_by_object[self._index]

    @property
    def branches(self) -> list[Branch]:
        """The curves between its nodes."""
        return self._parts.branches_by_object[self._index]

    @property
    def main_axis(self) -> Curve:
        """Its longest path; in a film, from its head."""
        return Curve(self._parts, self._index, self._parts.measured.main_axes)

    def measurements(self) -> dict[str, Any]:
        """The numbers of its row in `objects.csv`, by name."""
        columns = self._parts.object_columns
        return {name: columns[name][self._index] for name in OBJECT_MEASUREMENTS}


class Parts:
    def __init__(self, measured: Measured) -> None:
        self.measured, self.graph = measured, measured.graph

    @cached_property
    def nodes(self) -> list[Node]:
        return FrozenList(Node(self, k) for k in range(len(self.graph.nodes)))

    @cached_property
    def branches(self) -> list[Branch]:
        measured = self.measured.branches
        return FrozenList(Branch(self, k, measured) for k in range(len(self.graph.branches)))

    @cached_property
    def strands(self) -> list[Strand]:
        measured = self.measured.strands
        return FrozenList(Strand(self, k, measured) for k in range(len(measured.chains)))

    @cached_property
    def objects(self) -> list[Object]:
        return FrozenList(Object(self, k) for k in range(len(self.graph.regions)))

    @cached_property
    def nodes_by_object(self) -> list[list[Node]]:
        return self._grouped(self.nodes, self.graph.node_objects)

    @cached_property
    def branches_by_object(self) -> list[list[Branch]]:
        return self._grouped(self.branches, self.graph.branch_objects)

    @cached_property
    def object_columns(self) -> dict[str, list[Any]]:
        axes = self.measured.main_axes.columns
        return axes | {"main_axis_length": axes["length"]} | self.measured.objects

    def _grouped(self, parts: list[T], owners: Array) -> list[list[T]]:
        groups: list[list[T]] = [[] for _ in self.graph.regions]
        for part, owner in zip(parts, owners.tolist(), strict=True):
            groups[owner].append(part)
        return list(map(FrozenList, groups))
