"""How far a mask goes on beyond each free end, and whether it ends square."""

from dataclasses import replace

import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.graph.graph import Graph

_SAMPLES = np.linspace(0, 1, 48)
_CORNERS = 1.25 * np.exp(0.25j * np.pi * np.array([-1, 1]))  # in radii, ahead of an end
_LEAST_FLAT = 3  # pixels of radius


def with_tips(graph: Graph, labels: Array) -> Graph:
    nodes, ahead = headings(graph)
    if not len(nodes):
        return graph
    ends = graph.centres[nodes] @ (1j, 1)
    own = labels[tuple(graph.centres[nodes].T)][:, None]
    radii = graph.reaches[nodes]

    def inside(offsets: Array) -> Mask:
        places = ends[:, None] + offsets * ahead[:, None]
        rows, columns = np.rint(places.imag).astype(int), np.rint(places.real).astype(int)
        within = (
            (rows >= 0) & (rows < labels.shape[0]) & (columns >= 0) & (columns < labels.shape[1])
        )
        return np.asarray(within & (labels[rows * within, columns * within] == own))

    nearest, span = (radii - 2).clip(0), radii + 6
    along = nearest[:, None] + span[:, None] * _SAMPLES
    within = inside(np.hstack([along, radii[:, None] * _CORNERS]))
    first_outside = within[:, :-2].argmin(axis=1)
    found = nearest + span * (first_outside - 0.5) * _SAMPLES[1]
    reaches, flat = graph.reaches.copy(), graph.flat.copy()
    reaches[nodes] = np.where(first_outside > 0, found, radii).round(2)
    flat[nodes] = within[:, -2:].all(axis=1) & (radii >= _LEAST_FLAT)
    return replace(graph, reaches=reaches, flat=flat)


def headings(graph: Graph) -> tuple[Array, Array]:
    """The free ends, and for each a complex step outwards, as long as a unit of radius."""
    branches = graph.branches
    [ports] = (graph.degrees[graph.ends.ravel()] == 1).nonzero()
    tips = branches.outermost[ports]
    back = np.minimum(1.5 * branches.radii[tips] + 4, branches.sizes[ports >> 1] - 1).astype(int)
    course = branches.points[tips] - branches.points[tips + back * (1 - 2 * (ports & 1))]
    side = graph.aspect**0.5
    ahead = (course @ (1j, 1) + 1e-9) / np.abs(course @ (1j * side, 1 / side) + 1e-9)
    return graph.ends.ravel()[ports], ahead
