"""A medial axis: a thin set of pixels, each the centre of a disc."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.geometry import curves, pixels
from midrib.geometry.tracing import Trace, trace


@dataclass(frozen=True, eq=False)
class Spine:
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
    def joined(cls, spines: Sequence[Self]) -> Self:
        columns = zip(
            *((spine.points, spine.radii, spine.regions) for spine in spines), strict=True
        )
        return cls.of(*map(np.concatenate, columns))

    def only(self, keep: Mask) -> Self:
        if keep.all():  # so what is traced already stays traced
            return self
        points = self.points.compress(keep, axis=0)
        return type(self)(
            points, self.radii[keep], self.regions[keep], pixels.subset(self.table, keep)
        )

    def thinned(self) -> Self:
        spine = self
        while True:
            if pixels.THICK.take(spine.codes).any():
                spine = spine.only(pixels.thin(spine.table))
            elif (nubs := pixels.NUB.take(spine.codes)).any():
                spine = spine.only(~nubs)
            else:
                return spine

    @cached_property
    def codes(self) -> Array:
        return pixels.codes(self.table)

    @cached_property
    def trace(self) -> Trace:
        return trace(self.table)

    @cached_property
    def curves(self) -> Array:
        """The points of `trace.path`, smoothed so that a staircase becomes a line."""
        path = self.trace.path
        return curves.smooth(self.points.take(path, axis=0), self.radii[path], self.trace.bounds)
