"""Pictures of a skeleton: its overlay, and the mask that it stands for."""

from typing import TYPE_CHECKING, Literal

import cv2
import numpy as np

from midrib import drawing
from midrib.base.arrays import Array, Mask, rescaled
from midrib.base.errors import UsageError
from midrib.geometry import discs, outlines
from midrib.graph.tips import headings
from midrib.reading import Picture, read

if TYPE_CHECKING:
    from midrib.skeleton.skeleton import Skeleton

Colouring = Literal["width", "strand"]
_SUBPIXEL_BITS = 4


def rebuilt_mask(skeleton: "Skeleton") -> Mask:
    """What lies in the objects' outlines; for those with none, in their discs."""
    outlined = {n: each.outline for n, each in skeleton._graph.regions.items() if each.outline}
    mask = _covered(skeleton.without(objects=outlined) if outlined else skeleton)
    for rings in outlined.values():
        outlines.paint(mask, rings)
    return mask


def _covered(skeleton: "Skeleton") -> Mask:
    """The union of the discs, with the corners of each square end."""
    graph, shape = skeleton._graph, skeleton.shape
    points, radii = graph.discs
    # Discs are round only on square pixels.
    grid = round(shape[0] * max(graph.aspect, 1)), round(shape[1] / min(graph.aspect, 1))
    zoom = max(graph.aspect, 1 / graph.aspect) ** 0.5
    covered = discs.union(grid, rescaled(points, shape, grid), zoom * radii).view(np.uint8)
    nodes, ahead = headings(graph)
    for node, step in zip(nodes[graph.flat[nodes]], ahead[graph.flat[nodes]], strict=True):
        row, column = rescaled(graph.centres[node], shape, grid)
        step = step.real * grid[1] / shape[1] + 1j * step.imag * grid[0] / shape[0]
        reach, half = graph.reaches[node] - 0.5, graph.nodes.radii[graph.nodes.firsts[node]] - 0.5
        corners = (
            column + 1j * row + step * (reach * np.r_[0, 1, 1, 0] + 1j * half * np.r_[1, 1, -1, -1])
        )
        outline = np.rint(np.c_[corners.real, corners.imag] * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(covered, outline, (1,), shift=_SUBPIXEL_BITS)
    return cv2.resize(covered, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(bool)


def overlay(skeleton: "Skeleton", picture: Picture | None, colour: Colouring) -> Array:
    if colour not in ("width", "strand"):
        raise UsageError(f"an overlay is coloured by width or by strand, not by '{colour}'")
    frame = read(skeleton.to_mask() * np.uint8(90) if picture is None else picture)
    if frame.shape != skeleton.shape:
        raise UsageError(f"{frame.name}: is not of the skeleton's size")
    canvas, measured = frame.rgb.copy(), skeleton._parts.measured
    if colour == "strand":
        chains, tracks = measured.strands.chains, measured.strand_tracks
        names = [track.number if track else k for k, track in enumerate(tracks, 1)]
        drawing.draw_points(canvas, chains.points, drawing.distinct_colours(names)[chains.chain_of])
    else:
        chains, objects = measured.main_axes.chains, measured.objects
        names = [
            track or label for track, label in zip(objects["track"], objects["label"], strict=True)
        ]
        both = measured.branches, measured.main_axes
        points = np.concatenate([each.chains.points for each in both])
        drawing.draw_widths(
            canvas, points, np.concatenate([c.widths for c in both]), skeleton.units
        )
    # In a film, the number marks the head.
    places = chains.firsts if skeleton.tracks.objects else chains.firsts + chains.sizes // 2
    for name, point in zip(names, chains.points[places], strict=True):
        drawing.draw_text(canvas, str(name), point)
    return canvas
