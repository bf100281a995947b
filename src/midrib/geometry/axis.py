"""A medial axis: a thin set of pixels, each the centre of a disc."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from midrib.arrays import Array, Mask
from midrib.geometry import curves, pixels
from midrib.geometry.tracing import Trace, trace


@dataclass(frozen=True, eq=False)
class Axis:
    points: Array  # (N, 2) rows and columns, in reading order
    radii: Array  # (N,) float32
    regions: Array  # (N,) the object that each pixel belongs to; all 0 until they are told apart
    table: Array  # (8, N) neighbours within a region

    @classmethod
    def of(cls, points: Array, radii: Array, regions: Array | None = None) -> Self:
        """From pixels in any order."""
        order = pixels.reading_order(points)
        points = points.take(order, axis=0)
        radii = radii[order].astype(float).round(2).astype(np.float32)  # as they are saved
        regions = None if regions is None else regions[order]
        table = pixels.neighbours(points, regions)
        regions = np.zeros(len(points), int) if regions is None else regions
        return cls(points, radii, regions, table)

    @classmethod
    def joined(cls, axes: Sequence[Self]) -> Self:
        columns = zip(*((axis.points, axis.radii, axis.regions) for axis in axes), strict=True)
        return cls.of(*map(np.concatenate, columns))

    def only(self, keep: Mask) -> Self:
        if keep.all():  # so what is traced already stays traced
            return self
        points = self.points.compress(keep, axis=0)
        return type(self)(
            points, self.radii[keep], self.regions[keep], pixels.subset(self.table, keep)
        )

    def thinned(self) -> Self:
        axis = self
        while True:
            if pixels.THICK.take(axis.codes).any():
                axis = axis.only(pixels.thin(axis.table))
            elif (nubs := pixels.NUB.take(axis.codes)).any():
                axis = axis.only(~nubs)
            else:
                return axis

    @cached_property
    def codes(self) -> Array:
        return pixels.codes(self.table)

    def numbered(self) -> Self:
        """With each connected piece as a region, numbered from the top."""
        pieces = self.trace.pixel_pieces
        return replace(self, regions=pixels.distinct(pieces).argsort().argsort()[pieces])

    @cached_property
    def trace(self) -> Trace:
        return trace(self.table)

    @cached_property
    def curves(self) -> Array:
        """The points of `trace.path`, smoothed so that a staircase becomes a line."""
        return curves.smooth(self.points.take(self.trace.path, axis=0), self.trace.bounds)

    @cached_property
    def steps(self) -> Array:
        """The length from each point of `curves` back to the one before on its branch."""
        return curves.steps(self.curves, self.trace.bounds)

    @cached_property
    def lengths(self) -> Array:
        return np.add.reduceat(self.steps, self.trace.bounds[:-1])
