"""Many rows of pixels, kept end to end so that they are worked on all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midrib.base.arrays import Array, read_only
from midrib.geometry import curves


@dataclass(frozen=True, eq=False)
class Chains:
    points: Array  # (N, 2) rows and columns
    radii: Array  # (N,) float32
    bounds: Array  # chain k is [bounds[k], bounds[k + 1])

    def __post_init__(self) -> None:
        read_only(self.points), read_only(self.radii)

    @classmethod
    def of(cls, points: Sequence[Array], radii: Sequence[Array]) -> Self:
        return cls(
            np.concatenate([np.zeros((0, 2), int), *points]),
            np.concatenate([np.zeros(0), *radii]).round(2).astype(np.float32),  # as they are saved
            np.cumsum([0, *map(len, points)]),
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def span(self, chain: int) -> slice:
        return slice(self.bounds[chain], self.bounds[chain + 1])

    @property
    def firsts(self) -> Array:
        return self.bounds[:-1]

    @cached_property
    def lasts(self) -> Array:
        return self.bounds[1:] - 1

    @cached_property
    def sizes(self) -> Array:
        return np.asarray(self.bounds[1:] - self.bounds[:-1])

    @cached_property
    def chain_of(self) -> Array:
        return np.arange(len(self)).repeat(self.sizes)

    @cached_property
    def outermost(self) -> Array:
        """The index of each port's pixel. Port 2k is the start of chain k, and 2k + 1 its end."""
        ports = self.bounds.repeat(2)[1:-1]
        ports[1::2] -= 1
        return ports

    @cached_property
    def line(self) -> Array:
        """The points, smoothed so that a staircase becomes a line."""
        return read_only(curves.smooth(self.points, self.radii, self.bounds))

    @cached_property
    def lengths(self) -> Array:
        """In pixels."""
        return self.sums(curves.steps(self.line, self.bounds))

    def sums(self, values: Array) -> Array:
        return np.add.reduceat(values, self.firsts)

    def spliced(self, starts: Array, stops: Array, counts: Array | Sequence[int]) -> Self:
        """New chains, each of `counts` stretches, which run from one index to another.

        A stretch starts on the pixel where the one before it stops.
        """
        leading = np.cumsum(counts, dtype=int) - np.asarray(counts, int)
        ways, skipped = np.sign(stops - starts), np.ones(len(starts), int)
        skipped[leading] = 0
        sizes = np.abs(stops - starts) + 1 - skipped
        bounds = np.concatenate([[0], sizes.cumsum()])
        origins = starts + ways * (skipped - bounds[:-1])
        taken = origins.repeat(sizes) + ways.repeat(sizes) * np.arange(bounds[-1])
        points = self.points.take(taken, axis=0)
        return type(self)(points, self.radii[taken], np.concatenate([bounds[leading], bounds[-1:]]))

    def walked(self, walks: Sequence[Sequence[int]]) -> Self:
        """A chain for each walk, which lists the ports by which it enters these."""
        ports = np.array([port for walk in walks for port in walk], int)
        return self.spliced(self.outermost[ports], self.outermost[ports ^ 1], list(map(len, walks)))

    def only(self, chosen: Array) -> Self:
        return self.spliced(self.firsts[chosen], self.lasts[chosen], np.ones(len(chosen), int))

    def followed_by(self, others: Self) -> Self:
        return type(self)(
            np.concatenate([self.points, others.points]),
            np.concatenate([self.radii, others.radii]),
            np.concatenate([self.firsts, others.bounds + len(self.points)]),
        )
