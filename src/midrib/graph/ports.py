"""How each branch leaves its nodes. Port 2b is the start of branch b, and 2b + 1 its end."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midrib.base.arrays import Array
from midrib.graph.chains import Chains

# The length of each stretch that is averaged: a share of the branch, within bounds. A long branch
# bends slowly, so more of it tells its direction.
_STRETCH_SHARE, _STRETCH_RADII, _STRETCH_PIXELS = 0.08, (0.7, 4), 5
_SIDESTEP, _MISMATCH, _CURVATURE = 0.5, 0.2, 0.85  # how much each counts in a bend


@dataclass(frozen=True, eq=False)
class Ports:
    """Seen from just outside a junction, where its blob no longer bends the branch."""

    nodes: Array
    degrees: Array  # of every node
    node_radii: Array
    places: Array  # complex
    headings: Array  # complex, of length 1, away from the node
    curvatures: Array  # radians for each pixel, away from the node
    radii: Array

    @classmethod
    def of(cls, branches: Chains, ends: Array, degrees: Array, reaches: Array) -> Self:
        nodes, outermost = ends.ravel(), branches.outermost
        ways, sizes = 1 - 2 * (np.arange(len(nodes)) & 1), branches.sizes.repeat(2)
        node_radii = branches.radii[outermost]
        typical = (branches.sums(branches.radii) / branches.sizes).repeat(2)
        skipped = np.minimum(
            np.maximum(node_radii, reaches[nodes]) * (degrees[nodes] > 2), (sizes - 2) / 3
        ).astype(int)
        own = np.minimum(typical, node_radii)
        wanted = (sizes * _STRETCH_SHARE).clip(*np.outer(_STRETCH_RADII, own))
        wanted = wanted.astype(int).clip(_STRETCH_PIXELS)
        stretch = np.minimum(wanted, (sizes - skipped) // 2).clip(1)
        # The means of three stretches in a row, by differences of running sums.
        marks = np.minimum(skipped + stretch * np.arange(4)[:, None], sizes)
        marks = outermost + (ways < 0) + ways * marks
        sums = np.zeros((2, len(branches.radii) + 1), complex)
        np.cumsum(branches.points @ (1j, 1), out=sums[0, 1:])
        np.cumsum(branches.radii, dtype=complex, out=sums[1, 1:])
        totals = sums.take(marks, axis=1)
        (near, middle, far), radii = (totals[:, 1:] - totals[:, :-1]) * (ways / stretch)
        heading = middle - near + 1e-9
        whole = sizes - skipped >= 3 * wanted
        curvatures = whole * np.angle((far - middle) / heading) / np.abs(heading)
        places, radius = (near + middle) / 2, np.minimum(radii[0].real, radii[1].real).clip(0.5)
        return cls(
            nodes, degrees, node_radii, places, heading / np.abs(heading), curvatures, radius
        )

    @cached_property
    def _by_node(self) -> tuple[Array, Array]:
        return self.nodes.argsort(kind="stable"), self.degrees.cumsum() - self.degrees

    def beside(self, ports: Array) -> tuple[Array, Array]:
        """Every other port at the node of each: which of `ports` it is beside, and itself."""
        order, firsts = self._by_node
        nodes = self.nodes[ports]
        counts = self.degrees[nodes]
        which = np.arange(len(ports)).repeat(counts)
        others = order[np.arange(len(which)) + (firsts[nodes] + counts - counts.cumsum())[which]]
        apart = others != ports[which]
        return which[apart], others[apart]

    def bends(self, ones: Array, others: Array) -> Array:
        """How badly a line fits that comes in by one port and leaves by another, in radians."""
        chord = self.places[others] - self.places[ones] + 1e-9
        before, after = (
            np.angle(-chord / self.headings[ones]),
            np.angle(self.headings[others] / chord),
        )
        expected = (
            _CURVATURE * np.abs(chord) * (self.curvatures[others] - self.curvatures[ones]) / 2
        )
        mismatch = np.abs(np.log((self.radii[ones] + 0.5) / (self.radii[others] + 0.5)))
        turn = np.abs(before + after - expected)
        return np.asarray(turn + _SIDESTEP * np.abs(before - after) + _MISMATCH * mismatch)
