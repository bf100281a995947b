"""The nodes, branches and objects of a skeleton.

Points and radii are always in pixels. Lengths, widths and areas are in the skeleton's units.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from midrib.arrays import Array


@dataclass(eq=False, slots=True)
class Node:
    number: int
    kind: Literal["end", "junction", "loop", "point"]
    points: Array = field(repr=False)  # (N, 2) rows and columns of its pixels, the centre first
    radii: Array = field(repr=False)


@dataclass(eq=False, slots=True)
class Curve:
    points: Array = field(repr=False)  # (N, 2) rows and columns, in order
    radii: Array = field(repr=False)
    widths: Array = field(repr=False)
    distances: Array = field(repr=False)  # from the first point, along the smoothed curve
    length: float
    chord: float  # the straight distance between its ends
    tortuosity: float | None  # length over chord; None if it is closed
    orientation: float | None  # of the chord: 0 to 180 degrees, anticlockwise from the x axis
    mean_width: float
    median_width: float
    min_width: float
    max_width: float

    def measurements(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CURVE_MEASUREMENTS}


@dataclass(eq=False, slots=True)
class Branch(Curve):
    number: int
    start: int  # the numbers of its two nodes
    end: int


class MainAxes(Protocol):
    """Those of all objects, which are measured together when the first is asked for."""

    @property
    def curves(self) -> list[Curve]: ...


@dataclass(eq=False, slots=True)
class Object:
    """One connected piece of a skeleton."""

    number: int
    label: int  # its value in a label image, and else its number
    nodes: list[Node] = field(repr=False)
    branches: list[Branch] = field(repr=False)
    length: float  # of all its branches
    area: float
    ends: int
    junctions: int
    loops: int
    touches_border: bool
    _main_axes: MainAxes = field(repr=False)

    @property
    def main_axis(self) -> Curve:
        """Its longest path."""
        return self._main_axes.curves[self.number - 1]

    @property
    def tip_to_tip_length(self) -> float:
        """The main axis, carried on to the outline at both ends. A ring has no ends."""
        axis = self.main_axis
        closed = axis.length > 0 and not axis.chord
        return axis.length + (0 if closed else float(axis.widths[0] + axis.widths[-1]) / 2)

    def measurements(self) -> dict[str, Any]:
        axis = self.main_axis
        values = (
            *(self.length, axis.length, self.tip_to_tip_length, self.area),
            *(axis.mean_width, axis.median_width, axis.min_width, axis.max_width),
            *(len(self.branches), self.ends, self.junctions, self.loops),
        )
        return dict(zip(OBJECT_MEASUREMENTS, values, strict=True))


_WIDTHS = ("mean_width", "median_width", "min_width", "max_width")
CURVE_MEASUREMENTS = ("length", "chord", "tortuosity", "orientation", *_WIDTHS)
OBJECT_MEASUREMENTS = (
    *("length", "main_axis_length", "tip_to_tip_length", "area"),
    *_WIDTHS,
    *("branch_count", "ends", "junctions", "loops"),
)
