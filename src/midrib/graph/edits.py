"""Corrections to a graph. Each gives a new one."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from midrib.base.arrays import Array, Mask, Shape
from midrib.base.errors import UsageError
from midrib.geometry import curves, pixels, pruning
from midrib.graph.chains import Chains
from midrib.graph.draft import Draft, DraftBranch
from midrib.graph.graph import Graph
from midrib.graph.tips import headings

_AIM = math.cos(math.radians(35))  # how well two ends must point at each other
_MISS_PIXELS, _MISS_SHARE = 10, 0.02  # of the diagonal: how far outside an object a point may be


def without(
    graph: Graph,
    shape: Shape,
    branches: Collection[int],
    objects: Collection[int],
    strands: Collection[int],
) -> Graph:
    draft = Draft(graph)
    for kind, wanted, known in (
        ("branch", branches, draft.branches),
        ("object", objects, graph.regions),
        ("strand", strands, range(1, len(graph.strands.chains) + 1) if len(strands) else ()),
    ):
        if unknown := [number for number in wanted if number not in known]:
            raise UsageError(f"the skeleton has no {kind} {unknown[0]}")
    if len(strands):
        _remove_strands(draft, [number - 1 for number in strands], branches)
    for number in set(branches) & draft.branches.keys():
        draft.remove_branch(number)
    for number in graph.node_numbers[np.isin(graph.owners, list(objects))].tolist():
        draft.remove_node(number)
    return draft.finished(shape)


def _remove_strands(draft: Draft, doomed: list[int], gone: Collection[int]) -> None:
    """What another strand runs through stays. A bump goes with the strand that it is on."""
    graph, strands = draft.graph, draft.graph.strands
    spared = np.delete(np.arange(len(strands.chains)), doomed)
    ours, theirs = (
        {
            port >> 1
            for course in set(strands.courses[each].tolist())
            for port in graph.courses[course]
        }
        for each in (doomed, spared)
    )
    held = set(graph.ends[list(theirs)].ravel().tolist())
    loose = set(graph.ends[list(ours)].ravel().tolist()) - held
    bumps = set(np.flatnonzero(np.isin(graph.ends, list(loose)).any(axis=1)).tolist())
    for branch in (ours | bumps) - theirs:
        draft.remove_branch(int(graph.branch_numbers[branch]))
    # Two that touch tip to tip have a branch between them.
    places = (graph.branches.points @ (1j, 1), strands.chains.only(spared).points @ (1j, 1))
    for branch in ours & theirs:
        kept = np.isin(places[0][graph.branches.span(branch)], places[1])
        if not kept.all() and (number := int(graph.branch_numbers[branch])) not in gone:
            draft.keep_stretches(number, _runs(kept))


def _runs(flags: Mask) -> list[tuple[int, int]]:
    """The first and last index of each."""
    return list((np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2) - (0, 1)).tolist())


def cut(graph: Graph, shape: Shape, point: Sequence[float]) -> Graph:
    """Part the nearest branch, or all the branches of a junction."""
    draft = Draft(graph)
    node, branch, index = _nearest(draft, shape, point)
    if node is None:
        last = len(draft.branches[branch].radii) - 1
        draft.keep_stretches(branch, [(0, index), (index + 1, last)])
    elif len(draft.at[node]) < 2:
        raise UsageError(f"there is nothing to cut at {tuple(point)}: the skeleton ends there")
    else:
        for number in sorted(set(draft.at[node])):
            each = draft.branches[number]
            draft.keep_stretches(
                number, [(int(each.start == node), len(each.radii) - 1 - (each.end == node))]
            )
    return draft.finished(shape)


def join(graph: Graph, shape: Shape, one: Sequence[float], other: Sequence[float]) -> Graph:
    """Link the two nearest places by a straight line."""
    draft, nodes = Draft(graph), list[int]()
    for point in one, other:
        node, branch, index = _nearest(draft, shape, point, snap=True, besides=nodes)
        if node is None:
            last = len(draft.branches[branch].radii) - 1
            [node] = draft.keep_stretches(branch, [(0, index), (index, last)])
        nodes.append(node)
    if nodes[0] == nodes[1]:
        raise UsageError(f"{tuple(one)} and {tuple(other)} are one place on the skeleton")
    draft.link(*nodes)
    return draft.finished(shape)


def within(graph: Graph, region: Mask) -> Graph:
    draft, branches = Draft(graph), graph.branches
    inside = pixels.values_at(region, branches.points)
    for branch in np.flatnonzero(branches.sums(~inside * 1)).tolist():
        number = int(graph.branch_numbers[branch])
        ends = draft.branches[number].start, draft.branches[number].end
        draft.clipped.update(
            ends, draft.keep_stretches(number, _runs(inside[branches.span(branch)]))
        )
    for number in graph.node_numbers[~pixels.values_at(region, graph.centres)].tolist():
        draft.remove_node(number)
    return draft.finished((region.shape[0], region.shape[1]))


def bridge(graph: Graph, shape: Shape, gap: float) -> Graph:
    """Link ends that point at each other, where their tips are at most `gap` pixels apart."""
    from scipy.spatial import KDTree

    nodes, ahead = headings(graph)
    ends = graph.centres[nodes] @ (1j, 1)
    tips = ends + ahead * graph.reaches[nodes]
    # Two faint ends may overlap, so their tips' order says nothing of their direction.
    ones, others = (
        KDTree(np.column_stack([tips.real, tips.imag]))
        .query_pairs(gap + 1, output_type="ndarray")
        .T
    )
    chords = ends[others] - ends[ones] + 1e-9
    aims = np.minimum(
        np.cos(np.angle(chords / ahead[ones])), np.cos(np.angle(-chords / ahead[others]))
    )
    good = aims >= _AIM
    order = (np.abs(chords) * (3 - 2 * aims))[good].argsort(kind="stable")
    draft, taken = Draft(graph), set[int]()
    for pair in graph.node_numbers[nodes[np.column_stack([ones, others])[good][order]]].tolist():
        if taken.isdisjoint(pair):
            taken.update(pair)
            draft.link(*pair)
    return draft.finished(shape) if taken else graph


def prune(graph: Graph, length: float, significance: float) -> Graph:
    """Remove the slight spurs, until there is none."""
    while True:
        free = (graph.degrees == 1) & (graph.holes == 0)
        margins = graph.branches.lengths - length
        if significance and len(margins):
            margins = np.minimum(margins, _significances(graph, free) - significance)
        ends = np.where(free[graph.ends[:, 1:]], graph.ends[:, ::-1], graph.ends)
        [slight] = (free[ends[:, 0]] & (margins < 0)).nonzero()
        doomed = pruning.spare_spurs(slight, margins, ends[:, 1], graph.degrees)
        if not len(doomed):
            return graph
        draft = Draft(graph)
        for number in graph.branch_numbers[doomed].tolist():
            draft.remove_branch(number)
        graph = draft.finished(None)


def _significances(graph: Graph, free: Mask) -> Array:
    """The share of its object's area that each spur adds to the disc at its junction."""
    tip_first = 2 * np.arange(len(graph.ends)) + free[graph.ends[:, 1]]
    spurs = graph.branches.walked(tip_first[:, None].tolist())
    widths = 2 * spurs.radii
    reaches = pruning.beyond(spurs.points, spurs.radii, spurs.lasts[spurs.chain_of])
    gained = -np.diff(reaches.clip(0), prepend=0)
    gained[spurs.firsts] = 0
    # An object is about a ribbon along its branches, and at least its largest disc.
    owners = graph.branch_objects[spurs.chain_of]
    areas = np.bincount(owners, widths * curves.steps(spurs.line, spurs.bounds))
    np.maximum.at(areas, owners, np.pi * widths**2 / 4)
    return np.asarray(spurs.sums(widths * gained) / areas[graph.branch_objects].clip(1e-9))


def _nearest(
    draft: Draft,
    shape: Shape,
    point: Sequence[float],
    snap: bool = False,
    besides: Collection[int] = (),
) -> tuple[int | None, int, int]:
    """A node's number, or else None with a branch's number and a place along it."""
    try:
        [row, column] = place = np.array(point, float)
    except (TypeError, ValueError) as error:
        raise UsageError(f"a point is a row and a column, not {point!r}") from error
    parts: list[DraftBranch] = list(draft.branches.values())
    lone = [number for number in draft.nodes if not draft.at[number]]
    parts += [DraftBranch(n, n, draft.nodes[n].points, draft.nodes[n].radii) for n in lone]
    chains = Chains.of([each.points for each in parts], [each.radii for each in parts])
    distances = np.hypot(*(chains.points - place).T)
    allowed = max(_MISS_PIXELS, _MISS_SHARE * math.hypot(*shape))
    if not (distances - chains.radii <= allowed).any():
        raise UsageError(f"row {row:g}, column {column:g} is not near the skeleton")
    which = int(chains.chain_of[nearest := int(distances.argmin())])
    part, index = parts[which], nearest - int(chains.firsts[which])
    for node, steps in (part.start, index), (part.end, len(part.radii) - 1 - index):
        slack = draft.nodes[node].radii[0] + 3 if snap else 1
        if not steps or (steps <= slack and node not in besides):
            return node, 0, 0
    return None, list(draft.branches)[which], index
