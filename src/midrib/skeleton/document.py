"""The skeleton JSON format. docs/formats.md describes it."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from midrib.base.arrays import Array
from midrib.geometry.regions import Region
from midrib.geometry.tracing import join
from midrib.graph.chains import Chains
from midrib.graph.graph import Graph, Issued
from midrib.reading import MAX_PIXELS, Calibration
from midrib.reading.georeference import Georeference
from midrib.skeleton.measuring import Tracks
from midrib.skeleton.parts import CURVE_MEASUREMENTS, KINDS, OBJECT_MEASUREMENTS, Kind
from midrib.skeleton.provenance import Provenance

if TYPE_CHECKING:
    from midrib.skeleton.skeleton import Skeleton

_Count = Annotated[int, Field(ge=0, le=MAX_PIXELS)]
_Number = Annotated[int, Field(gt=0, le=MAX_PIXELS)]
_Place = Annotated[float, Field(ge=-1, le=MAX_PIXELS)]
_Size = Annotated[float, Field(ge=0, le=MAX_PIXELS)]


class _Part(BaseModel):
    """Measurements are ignored on reading, since they follow from the pixels and radii."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class _Pixels(_Part):
    number: _Number
    points: list[tuple[_Count, _Count]] = Field(min_length=1)
    radii: list[_Size]


class _Node(_Pixels):
    kind: Kind
    reach: _Size | None = None
    flat: bool = False


class _Branch(_Pixels):
    start: int
    end: int


class _Object(_Part):
    number: _Number
    label: int
    area: float = Field(ge=0)
    mask_pixels: _Size | None = None
    touches_border: bool
    outline: list[Annotated[list[tuple[_Place, _Place]], Field(min_length=3)]] = []
    nodes: list[_Node] = Field(min_length=1)
    branches: list[_Branch]


class _Map(_Part):
    place: Georeference
    rows: tuple[tuple[float, float, float], ...]


class SkeletonDocument(_Part):
    """Version 1 lacks every key that has a default."""

    format_version: Literal[1, 2]
    source: str | None
    width: _Number
    height: _Number
    units: str
    pixel_size: PositiveFloat
    model: str | None
    threshold: float | None
    objects: list[_Object]
    pixel_height: PositiveFloat | None = None
    scale: PositiveFloat | None = None
    frame: _Count | None = None
    time: float | None = None
    region_pixels: _Count | None = None
    aspect: float = Field(default=1, ge=1e-3, le=1e3)
    issued: tuple[_Count, _Count, _Count] = (0, 0, 0)
    map: _Map | None = None
    tracks: Tracks | None = None

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.width * self.height > MAX_PIXELS:
            raise ValueError("the picture is larger than midrib's limit")
        if self.format_version > 1 and not self.model_fields_set >= type(self).model_fields.keys():
            raise ValueError(
                f"{min(type(self).model_fields.keys() - self.model_fields_set)} is missing"
            )
        self.calibration()
        nodes = [node for each in self.objects for node in each.nodes]
        branches = [branch for each in self.objects for branch in each.branches]
        for parts in self.objects, nodes, branches:
            if len({part.number for part in parts}) < len(parts):
                raise ValueError("two parts have one number")
        for part in *nodes, *branches:
            if len(part.points) != len(part.radii):
                raise ValueError("a node or branch has not one radius for each point")
            if any(x >= self.width or y >= self.height for x, y in part.points):
                raise ValueError("a point lies outside the picture")
        for each in self.objects:
            _require_whole(each)
        return self

    def calibration(self) -> Calibration:
        place = (self.map.place, self.map.rows) if self.map else ()
        return Calibration(
            self.pixel_size, self.pixel_height or self.pixel_size, self.units, *place
        )

    def provenance(self) -> Provenance:
        return Provenance(**{name: getattr(self, name) for name in asdict(Provenance())})

    def graph(self) -> Graph:
        owned = sorted(
            ((node, each.number) for each in self.objects for node in each.nodes),
            key=lambda pair: pair[0].number,
        )
        nodes = [node for node, _ in owned]
        branches = sorted(
            (b for each in self.objects for b in each.branches), key=lambda b: b.number
        )
        numbers = [
            np.array([p.number for p in parts], int) for parts in (nodes, branches, self.objects)
        ]
        ends = np.array([(each.start, each.end) for each in branches], int).reshape(-1, 2)
        return Graph(
            _chains(nodes),
            numbers[0],
            np.array([owner for _, owner in owned], int),
            np.array([each.radii[0] if each.reach is None else each.reach for each in nodes]),
            np.array([each.flat for each in nodes], bool),
            _chains(branches),
            numbers[1],
            numbers[0].searchsorted(ends),
            {
                each.number: self._region(each)
                for each in sorted(self.objects, key=lambda o: o.number)
            },
            Issued(*(int(own.max(initial=n)) for own, n in zip(numbers, self.issued, strict=True))),
            self.aspect,
        )

    def _region(self, each: _Object) -> Region:
        area = each.mask_pixels
        if self.format_version == 1 and not self.model:
            area = round(each.area / self.pixel_size**2)
        label = None if each.label == each.number else each.label
        rings = tuple(np.array(ring)[:, ::-1] for ring in each.outline)
        return Region(label, area, each.touches_border, rings)


def _chains(parts: list[_Node] | list[_Branch]) -> Chains:
    points = np.array([point for part in parts for point in part.points], int).reshape(-1, 2)
    radii = np.array([radius for part in parts for radius in part.radii], np.float32)
    return Chains(points[:, ::-1].copy(), radii, np.cumsum([0, *(len(p.radii) for p in parts)]))


def _require_whole(found: _Object) -> None:
    """A file that has lost a stretch or a branch must not pass for a shorter object."""
    nodes = {node.number: node for node in found.nodes}
    degrees = dict.fromkeys(nodes, 0)
    for branch in found.branches:
        name, points = f"branch {branch.number}", branch.points
        for number, point in (branch.start, points[0]), (branch.end, points[-1]):
            if number not in nodes or nodes[number].points[0] != point or len(points) < 2:
                raise ValueError(f"{name} does not reach its node {number}")
            degrees[number] += 1
        for (x, y), (u, v) in pairwise(points):
            if not (-2 < u - x < 2 and -2 < v - y < 2):
                # A branch may step straight across a junction of many pixels.
                own = {*nodes[branch.start].points, *nodes[branch.end].points}
                if not {(x, y), (u, v)} <= own:
                    raise ValueError(f"{name} has a gap after the point {x}, {y}")
    for number, degree in degrees.items():
        if nodes[number].kind != KINDS[min(degree, 3)]:
            raise ValueError(f"node {number} is a {nodes[number].kind}, but has {degree} branches")
    places = {number: place for place, number in enumerate(nodes)}
    edges = np.array([(places[b.start], places[b.end]) for b in found.branches], int)
    if any(join(len(nodes), edges)[0]):
        raise ValueError(f"object {found.number} is in pieces")


def describe(skeleton: "Skeleton") -> dict[str, Any]:
    parts, calibration = skeleton._parts, skeleton.calibration
    graph, measured, tracks = parts.graph, parts.measured, skeleton.tracks
    objects = _rows(
        parts.object_columns, ("number", "label", "touches_border", *OBJECT_MEASUREMENTS, "track")
    )
    for row, region, pixels in zip(
        objects, graph.regions.values(), _pixels(measured.main_axes.chains), strict=True
    ):
        row.update(
            mask_pixels=region.area and float(region.area), main_axis=pixels, nodes=[], branches=[]
        )
        if region.outline:
            row["outline"] = [ring[:, ::-1].tolist() for ring in region.outline]
    nodes = {
        "number": graph.node_numbers.tolist(),
        "kind": [KINDS[degree] for degree in graph.degrees.clip(max=3).tolist()],
        "reach": graph.reaches.tolist(),
        "flat": graph.flat.tolist(),
    }
    starts, ends = graph.node_numbers[graph.ends].T.tolist()
    branches = {"number": graph.branch_numbers.tolist(), "start": starts, "end": ends}
    branches |= {name: measured.branches.columns[name] for name in CURVE_MEASUREMENTS}
    for key, columns, chains, owners in (
        ("nodes", nodes, graph.nodes, graph.node_objects),
        ("branches", branches, graph.branches, graph.branch_objects),
    ):
        for row, pixels, owner in zip(
            _rows(columns, columns), _pixels(chains), owners.tolist(), strict=True
        ):
            objects[owner][key].append(row | pixels)
    return {
        "format_version": 2,
        "width": skeleton.shape[1],
        "height": skeleton.shape[0],
        "units": calibration.units,
        "pixel_size": calibration.x,
        "pixel_height": calibration.y,
        **vars(skeleton.provenance),
        "aspect": float(graph.aspect),
        "issued": graph.issued,
        "map": calibration.place and {"place": calibration.place, "rows": calibration.rows},
        "tracks": tracks if tracks.objects else None,
        "objects": objects,
    }


def _rows(columns: dict[str, list[Any]], names: Iterable[str]) -> list[dict[str, Any]]:
    chosen = {name: rounded(columns[name]) for name in names}
    return [dict(zip(chosen, values, strict=True)) for values in zip(*chosen.values(), strict=True)]


def _pixels(chains: Chains) -> list[dict[str, Any]]:
    points, radii = chains.points[:, ::-1].tolist(), hundredths(chains.radii)
    return [
        {"points": points[a:b], "radii": radii[a:b]} for a, b in pairwise(chains.bounds.tolist())
    ]


def rounded(values: Iterable[Any]) -> list[Any]:
    """To seven significant digits, whatever the unit."""
    return [float(f"{each:.7g}") if isinstance(each, float) else each for each in values]


def hundredths(values: Array) -> list[Any]:
    return list(values.astype(float).round(2).tolist())
