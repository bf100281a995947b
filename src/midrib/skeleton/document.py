"""The skeleton JSON format. docs/formats.md describes it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, model_validator

from midrib.arrays import Array
from midrib.geometry.axis import Axis
from midrib.geometry.regions import Region
from midrib.images import MAX_PIXELS
from midrib.skeleton.parts import Curve, Node, Object

_Side = Annotated[int, Field(gt=0, le=MAX_PIXELS)]


class _Part(BaseModel):
    """Measurements are ignored on reading, since they follow from the pixels and radii."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class _Pixels(_Part):
    points: list[tuple[NonNegativeInt, NonNegativeInt]] = Field(min_length=1)
    radii: list[Annotated[float, Field(ge=0, le=MAX_PIXELS)]]


class _Object(_Part):
    label: int
    area: float = Field(ge=0)
    touches_border: bool
    nodes: list[_Pixels] = Field(min_length=1)
    branches: list[_Pixels]


class SkeletonDocument(_Part):
    format_version: Literal[1]
    source: str | None
    width: _Side
    height: _Side
    units: str
    pixel_size: PositiveFloat
    model: str | None
    threshold: float | None
    objects: list[_Object]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.width * self.height > MAX_PIXELS:
            raise ValueError("the picture is larger than midrib's limit")
        for _, part in self._parts():
            if len(part.points) != len(part.radii):
                raise ValueError("a node or branch has not one radius for each point")
            if any(x >= self.width or y >= self.height for x, y in part.points):
                raise ValueError("a point lies outside the picture")
        return self

    def axis(self) -> Axis:
        parts = self._parts()
        points = np.array([point for _, part in parts for point in part.points], int)
        radii = np.array([radius for _, part in parts for radius in part.radii])
        owners = np.array([owner for owner, part in parts for _ in part.radii], int)
        return Axis.of(points.reshape(-1, 2)[:, ::-1], radii, owners)

    def regions(self) -> list[Region]:
        return [
            Region(each.label, round(each.area / self.pixel_size**2), each.touches_border)
            for each in self.objects
        ]

    def _parts(self) -> list[tuple[int, _Pixels]]:
        return [
            (owner, part)
            for owner, each in enumerate(self.objects)
            for part in (*each.nodes, *each.branches)
        ]


def describe_objects(objects: Sequence[Object]) -> list[dict[str, Any]]:
    return [
        {
            "number": each.number,
            "label": each.label,
            "touches_border": each.touches_border,
            **rounded(each.measurements()),
            "area": each.area,  # whole, since it is read back
            "main_axis": describe_pixels(each.main_axis),
            "nodes": [
                {"number": node.number, "kind": node.kind, **describe_pixels(node)}
                for node in each.nodes
            ],
            "branches": [
                {
                    **{"number": branch.number, "start": branch.start, "end": branch.end},
                    **rounded(branch.measurements()),
                    **describe_pixels(branch),
                }
                for branch in each.branches
            ],
        }
        for each in objects
    ]


def describe_pixels(part: Node | Curve) -> dict[str, Any]:
    return {"points": part.points[:, ::-1].tolist(), "radii": _hundredths(part.radii)}


def rounded(measurements: dict[str, Any]) -> dict[str, Any]:
    """To seven significant digits, whatever the unit."""
    return {k: float(f"{v:.7g}") if isinstance(v, float) else v for k, v in measurements.items()}


def _hundredths(radii: Array) -> list[float]:
    return list(radii.astype(float).round(2).tolist())
