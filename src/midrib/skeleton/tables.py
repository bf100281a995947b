"""A skeleton's tables, as a list of values for each column."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from midrib.base.arrays import Array
from midrib.skeleton.measuring import Columns
from midrib.skeleton.parts import CURVE_MEASUREMENTS, OBJECT_MEASUREMENTS

if TYPE_CHECKING:
    from midrib.skeleton.skeleton import Skeleton

_IDENTITY = ("file", "object", "label", "touches_border", "units")
_MOMENT = ("frame", "time", "track")
_PLACE = ("start_x", "start_y", "end_x", "end_y")
COLUMNS = {
    "objects": (*_IDENTITY, *OBJECT_MEASUREMENTS, *_MOMENT, *_PLACE),
    "strands": (*_IDENTITY, "strand", "tip_to_tip_length", *CURVE_MEASUREMENTS, *_MOMENT, *_PLACE),
    "branches": (
        *(*_IDENTITY, "branch", "start_node", "end_node", *CURVE_MEASUREMENTS),
        *("order", "angle", "frame", "time"),
    ),
}
PICTURE_COLUMNS = (
    *("file", "frame", "status", "units", "objects", "length", "strands", "branches", "area"),
    *("picture_area", "length_per_area", "mean_width", "ends", "junctions", "loops"),
    *("surface", "volume", "time", "pixel_width", "pixel_height", "model", "scale", "note"),
)


def table_of(skeleton: "Skeleton", kind: str) -> Columns:
    parts, origin = skeleton._parts, skeleton.provenance
    graph, measured = parts.graph, parts.measured
    if kind == "objects":
        own, owners = parts.object_columns, np.arange(len(graph.regions))
    elif kind == "strands":
        owners = graph.strands.objects
        own = measured.strands.columns | {
            "strand": list(range(1, len(owners) + 1)),
            "track": [track and track.number for track in measured.strand_tracks],
        }
    else:
        starts, ends = graph.node_numbers[graph.ends].T.tolist()
        numbers = {"branch": graph.branch_numbers.tolist(), "start_node": starts, "end_node": ends}
        own, owners = measured.branches.columns | measured.tree | numbers, graph.branch_objects
    alike = {
        "file": origin.source or "",
        "units": skeleton.units,
        "frame": origin.frame,
        "time": origin.time,
    }
    columns = own | {name: [value] * len(owners) for name, value in alike.items()}
    columns["object"] = graph.object_numbers[owners].tolist()
    for name in "label", "touches_border":
        columns[name] = list(map(measured.objects[name].__getitem__, owners.tolist()))
    return {name: list(columns[name]) for name in COLUMNS[kind]}


def totals(skeleton: "Skeleton", width_classes: Sequence[float] = ()) -> dict[str, Any]:
    """Its row of `pictures.csv`. Surface and volume take each branch for a tube."""
    measured, origin, calibration = (
        skeleton._parts.measured,
        skeleton.provenance,
        skeleton.calibration,
    )
    branches, objects = measured.branches, measured.objects
    steps: Array = np.diff(branches.distances, prepend=0).clip(0)
    widths = (branches.widths + np.roll(branches.widths, 1)) / 2
    length, ribbon = float(steps.sum()), float(steps @ widths)
    rows = np.column_stack([np.linspace(0, skeleton.shape[0] - 1, 64), np.zeros(64)])
    pixel = float(calibration.sizes_at(rows).prod(axis=1).mean())
    area = pixel * (origin.region_pixels or skeleton.shape[0] * skeleton.shape[1])
    values = (
        *(origin.source or "", origin.frame, "done" if objects["number"] else "empty"),
        *(skeleton.units, len(objects["number"]), length, len(measured.graph.strands.chains)),
        *(len(branches.chains), sum(objects["area"]), area, length / area),
        ribbon / length if length else None,
        *(sum(objects[name]) for name in ("ends", "junctions", "loops")),
        *(np.pi * ribbon, np.pi / 4 * float(steps @ widths**2), origin.time),
        *(calibration.x, calibration.y, origin.model, origin.scale, ""),
    )
    row = dict(zip(PICTURE_COLUMNS, values, strict=True))
    if names := width_columns(width_classes):
        lengths = np.bincount(np.digitize(widths.round(9), width_classes), steps, len(names))
        row |= zip(names, lengths.astype(float).tolist(), strict=True)
    return row


def width_columns(width_classes: Sequence[float]) -> list[str]:
    """A class holds the widths from its lower limit up to, but not with, its upper one."""
    limits = ["0", *(f"{each:g}" for each in width_classes)]
    bounded = [f"length_{low}_to_{high}" for low, high in pairwise(limits)]
    return [*bounded, f"length_{limits[-1]}_up"] if width_classes else []
