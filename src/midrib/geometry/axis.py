"""A medial axis: a thin set of pixels, each the centre of a disc."""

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
        points = points[order]
        radii = radii[order].astype(float).round(2).astype(np.float32)  # as they are saved
        regions = None if regions is None else regions[order]
        table = pixels.neighbours(points, regions)
        regions = np.zeros(len(points), int) if regions is None else regions
        return cls(points, radii, regions, table)

    def only(self, keep: Mask) -> Self:
        table = pixels.subset(self.table, keep)
        return type(self)(self.points[keep], self.radii[keep], self.regions[keep], table)

    def thinned(self, present: Mask | None = None) -> Self:
        thin = self.only(pixels.thin(self.table, present))
        nubs = pixels.nubs(thin.table)
        return thin.thinned(~nubs) if nubs.any() else thin

    def numbered(self) -> Self:
        """With each connected piece as a region, numbered from the top."""
        _, firsts, pieces = np.unique(self.trace.pixel_pieces, True, True)
        return replace(self, regions=firsts.argsort().argsort()[pieces])

    @cached_property
    def trace(self) -> Trace:
        return trace(self.table)

    @cached_property
    def curves(self) -> Array:
        """The points of `trace.path`, smoothed so that a staircase becomes a line."""
        return curves.smooth(self.points[self.trace.path], self.trace.bounds)

    @cached_property
    def steps(self) -> Array:
        """The length from each point of `curves` back to the one before on its branch."""
        return curves.steps(self.curves, self.trace.bounds)

    @cached_property
    def lengths(self) -> Array:
        return np.add.reduceat(self.steps, self.trace.bounds[:-1])
