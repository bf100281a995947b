"""`Skeleton`: what every detector and mask gives, and what every format takes."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic_core import to_json

from midrib import drawing, files, images
from midrib.arrays import Array, Mask, Shape
from midrib.defaults import MIN_SIZE
from midrib.errors import FileError, UsageError
from midrib.files import PathLike
from midrib.geometry import discs, pruning
from midrib.geometry.axis import Axis
from midrib.geometry.regions import Region, axis_of_regions
from midrib.images import Picture
from midrib.masks import read_mask
from midrib.skeleton import measuring
from midrib.skeleton.document import SkeletonDocument, describe_objects
from midrib.skeleton.parts import Branch, Node, Object
from midrib.skeleton.units import PixelSize

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, eq=False, repr=False)
class Skeleton:
    """Curves through the middle of objects, with a radius at every pixel.

    Only the skeleton's own pixels are kept. Arrays of the picture's size, the graph and the
    measurements are made when they are first asked for.
    """

    shape: Shape
    axis: Axis
    regions: Sequence[Region] | None = None  # if it comes from a mask
    pixel_size: PixelSize = field(default_factory=PixelSize)
    source: str | None = None
    model: str | None = None
    threshold: float | None = None
    soft_map: Callable[[Shape], Array] | None = None

    @cached_property
    def pixels(self) -> Mask:
        """Bool (H, W), one pixel wide."""
        return self._spread(np.ones(len(self.axis.points), bool))

    @cached_property
    def radius(self) -> Array:
        """Float32 (H, W), in pixels; 0 off the skeleton."""
        return self._spread(self.axis.radii)

    @cached_property
    def strength(self) -> Array:
        """Float32 (H, W): the model's soft map, or else the skeleton as 0 and 1."""
        return self.soft_map(self.shape) if self.soft_map else self.pixels.astype(np.float32)

    @property
    def units(self) -> str:
        """Of all lengths and widths."""
        return self.pixel_size.units

    @cached_property
    def nodes(self) -> list[Node]:
        return measuring.nodes_of(self.axis)

    @cached_property
    def branches(self) -> list[Branch]:
        return measuring.branches_of(self.axis, self.pixel_size.size)

    @cached_property
    def objects(self) -> list[Object]:
        regions = self.regions or measuring.regions_of_discs(self._numbered, self.shape)
        parts = self.nodes, self.branches
        return measuring.objects_of(self._numbered, regions, *parts, self.pixel_size.size)

    @cached_property
    def _numbered(self) -> Axis:
        """The axis, with regions that number the objects. A model leaves that until here."""
        return self.axis if self.regions or self.axis.regions.any() else self.axis.numbered()

    def graph(self) -> "networkx.MultiGraph":
        """Nodes by number, and an edge for each branch, keyed by its number."""
        import networkx

        graph = networkx.MultiGraph(units=self.units, pixel_size=self.pixel_size.size)
        for each in self.objects:
            owner = {"object": each.number, "label": each.label}
            for node in each.nodes:
                y, x = node.points[0].tolist()
                radius = round(float(node.radii[0]), 2)
                graph.add_node(node.number, x=x, y=y, radius=radius, kind=node.kind, **owner)
            for branch in each.branches:
                data = (
                    owner | branch.measurements() | {"points": branch.points, "radii": branch.radii}
                )
                graph.add_edge(branch.start, branch.end, branch.number, **data)
        return graph

    def prune(self, length: float = 0, *, significance: float = 0) -> Self:
        """A new skeleton without its slight side branches. No object or loop is lost.

        Args:
            length: remove those shorter than this many pixels.
            significance: remove those that add less than this share of their object's area.
        """
        check_pruning(length, significance)
        if not length and not significance:
            return replace(self)

        def margin(axis: Axis) -> Array:
            added = pruning.significance(axis) if significance else np.inf
            return np.minimum(axis.lengths - length, added - significance)

        return replace(self, axis=pruning.prune(self._numbered, margin, 0))

    def with_pixel_size(self, pixel_size: str | None) -> Self:
        """The same skeleton, measured in physical units such as `"0.2mm"` for each pixel."""
        return replace(self, pixel_size=PixelSize.parse(pixel_size))

    def to_mask(self) -> Mask:
        """Bool (H, W): the objects, rebuilt as the union of the discs along the skeleton."""
        return discs.union(self.shape, self.axis.points, self.axis.radii)

    def overlay(self, picture: Picture | None = None) -> Array:
        """An RGB array: the skeleton, coloured by width, on a picture or on its rebuilt mask."""
        if picture is None:
            canvas = images.read_rgb(self.to_mask() * np.uint8(90))
        else:
            canvas = images.read_rgb(picture).copy()
            if canvas.shape[:2] != self.shape:
                raise UsageError(f"{images.name_of(picture)}: is not of the skeleton's size")
        widths = 2 * self.pixel_size.size * self.axis.radii
        drawing.draw_widths(canvas, self.axis.points, widths, self.units)
        for each in self.objects:
            points = each.main_axis.points
            drawing.draw_text(canvas, str(each.label), points[len(points) // 2])
        return canvas

    def to_json(self) -> bytes:
        header: dict[str, Any] = {
            "format_version": 1,
            "source": self.source,
            "width": self.shape[1],
            "height": self.shape[0],
            "units": self.units,
            "pixel_size": self.pixel_size.size,
            "model": self.model,
            "threshold": self.threshold,
        }
        return to_json(header | {"objects": describe_objects(self.objects)})

    def save(self, path: PathLike) -> None:
        """Write it as JSON. `midrib.export` writes the other formats."""
        if Path(path).suffix.lower() != ".json":
            raise UsageError(f"{path}: save writes .json files; use midrib.export for others")
        files.write(Path(path), self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        stored = files.read_document(Path(path), SkeletonDocument, FileError)
        return cls(
            (stored.height, stored.width),
            stored.axis(),
            None if stored.model else stored.regions(),
            PixelSize(stored.pixel_size, stored.units),
            stored.source,
            stored.model,
            stored.threshold,
        )

    def __eq__(self, other: object) -> bool:
        """Equal if they would be saved alike."""
        return isinstance(other, Skeleton) and self.to_json() == other.to_json()

    def __repr__(self) -> str:
        height, width = self.shape
        counts = f"{len(self.objects)} objects, {len(self.branches)} branches"
        return f"<Skeleton {width}x{height}: {counts}>"

    def _repr_png_(self) -> bytes:
        return images.encode_png(drawing.shrunk(self.overlay(), 1000))

    def _spread(self, values: Array) -> Array:
        dense = np.zeros(self.shape, values.dtype)
        dense[tuple(self.axis.points.T)] = values
        return dense


def skeletonize(
    mask: Picture,
    *,
    invert: bool | None = None,
    min_size: float = MIN_SIZE,
    pixel_size: str | None = None,
) -> Skeleton:
    """The skeleton of a binary mask or a label image.

    Args:
        mask: a path, a PIL image or an array.
        invert: True for dark objects on a light background, False for the reverse. By default,
            a mask with a light border is refused as ambiguous.
        min_size: specks and holes fewer than this many pixels across are dropped, and bumps that
            stick out less get no branch. 0 keeps every speck and hole.
        pixel_size: such as `"0.2mm"`, for lengths and widths in that unit.
    """
    require_size("min_size", min_size)
    size = PixelSize.parse(pixel_size)
    labels = read_mask(mask, invert).values
    axis, regions = axis_of_regions(labels, min_size)
    return Skeleton((labels.shape[0], labels.shape[1]), axis, regions, size, source_name(mask))


def source_name(picture: Picture) -> str | None:
    """The file's name alone: a shared result should not tell of its owner's folders."""
    return files.printable(Path(picture).name) if isinstance(picture, str | os.PathLike) else None


def check_pruning(length: float, significance: float) -> None:
    require_size("the length to prune", length)
    if not 0 <= significance <= 1:
        raise UsageError(f"significance must be a share from 0 to 1, not {significance}")


def require_size(name: str, pixels: float) -> None:
    if not 0 <= pixels < math.inf:
        raise UsageError(f"{name} must be 0 or more pixels, not {pixels}")
