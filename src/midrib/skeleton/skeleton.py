"""`Skeleton`: what every detector and mask gives, and what every format takes."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic_core import to_json

from midrib import drawing
from midrib.base import files
from midrib.base.arrays import Array, Mask, Shape, read_only
from midrib.base.errors import FileError, UsageError
from midrib.base.files import PathLike
from midrib.graph import edits
from midrib.graph.graph import Graph
from midrib.reading import Calibration, Picture
from midrib.skeleton import rendering, tables
from midrib.skeleton.document import SkeletonDocument, describe
from midrib.skeleton.measuring import Measured, Tracks
from midrib.skeleton.parts import Branch, Node, Object, Parts, Strand
from midrib.skeleton.provenance import Provenance
from midrib.skeleton.region import Area, region_mask

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, eq=False, repr=False)
class Skeleton:
    """A graph of curves through the middle of objects, with a radius at every point.

    It never changes: each edit gives a new one, in which untouched parts keep their numbers.
    Arrays of the picture's size and the measurements are made when they are first asked for.

    Attributes:
        shape: the picture's height and width, in pixels.
        calibration: a pixel's width `x` and height `y`, in `units`.
        provenance: where it came from, with the `frame` of a film and its `time` in seconds.
    """

    shape: Shape
    _graph: Graph
    calibration: Calibration = field(default_factory=Calibration)
    provenance: Provenance = field(default_factory=Provenance)
    tracks: Tracks = field(default_factory=Tracks)
    _soft_map: Callable[[Shape], Array] | None = None

    @cached_property
    def pixels(self) -> Mask:
        """Bool (H, W), one pixel wide."""
        return self._spread(True, bool)

    @cached_property
    def radius(self) -> Array:
        """Float32 (H, W), in pixels; 0 off the skeleton."""
        return self._spread(None, np.float32)

    @cached_property
    def strength(self) -> Array:
        """Float32 (H, W): the model's soft map, or else the skeleton as 0 and 1."""
        return (
            read_only(self._soft_map(self.shape)) if self._soft_map else self._spread(1, np.float32)
        )

    @property
    def units(self) -> str:
        """Of all lengths and widths: `"px"`, or such as `"mm"`. Points and radii are in pixels."""
        return self.calibration.units

    @property
    def source(self) -> str | None:
        """The picture's name."""
        return self.provenance.source

    @property
    def model(self) -> str | None:
        """The name of the model that found it; None for a mask."""
        return self.provenance.model

    @property
    def threshold(self) -> float | None:
        """At which the model found it, from 0 to 1; None for a mask."""
        return self.provenance.threshold

    @property
    def scale(self) -> float | None:
        """The size at which the model saw the picture, over its own."""
        return self.provenance.scale

    @property
    def nodes(self) -> list[Node]:
        """Its ends and junctions, in the order of their numbers."""
        return self._parts.nodes

    @property
    def branches(self) -> list[Branch]:
        """The curves between them, in the order of their numbers."""
        return self._parts.branches

    @property
    def strands(self) -> list[Strand]:
        """Unbranched curves, followed through crossings."""
        return self._parts.strands

    @property
    def objects(self) -> list[Object]:
        """One for each individual or connected piece, in the order of their numbers."""
        return self._parts.objects

    def table(self, kind: str = "objects") -> dict[str, list[Any]]:
        """The `objects`, `strands` or `branches` by column, as `pandas.DataFrame` takes them."""
        if kind not in tables.COLUMNS:
            raise UsageError(f"there is no table '{kind}', only {', '.join(tables.COLUMNS)}")
        return tables.table_of(self, kind)

    def graph(self) -> "networkx.MultiGraph":
        """Nodes by number, and an edge for each branch, keyed by its number."""
        import networkx

        graph = networkx.MultiGraph(units=self.units, pixel_size=self.calibration.x)
        for each in self.objects:
            owner = {"object": each.number, "label": each.label}
            for node in each.nodes:
                y, x = node.points[0].tolist()
                radius = round(float(node.radii[0]), 2)
                graph.add_node(node.number, x=x, y=y, radius=radius, kind=node.kind, **owner)
            for branch in each.branches:
                arrays = {"points": branch.points, "line": branch.line, "radii": branch.radii}
                data = owner | branch.measurements() | arrays
                graph.add_edge(branch.start, branch.end, branch.number, **data)
        return graph

    def prune(self, length: float = 0, *, significance: float = 0) -> Self:
        """Without its slight side branches. No object or loop is lost.

        Args:
            length: remove those shorter than this many pixels.
            significance: remove those that add less than this share of their object's area.
        """
        check_pruning(length, significance)
        if not length and not significance:
            return self
        return replace(self, _graph=edits.prune(self._graph, length, significance))

    def without(
        self,
        *,
        branches: Collection[int] = (),
        objects: Collection[int] = (),
        strands: Collection[int] = (),
    ) -> Self:
        """Without the parts of these numbers. A stretch that another strand shares stays."""
        return replace(
            self, _graph=edits.without(self._graph, self.shape, branches, objects, strands)
        )

    def cut(self, point: Sequence[float]) -> Self:
        """Parted at the place nearest to a row and column."""
        return replace(self, _graph=edits.cut(self._graph, self.shape, point))

    def join(self, one: Sequence[float], other: Sequence[float]) -> Self:
        """With a straight line between the places nearest to two rows and columns."""
        return replace(self, _graph=edits.join(self._graph, self.shape, one, other))

    def within(self, region: Area) -> Self:
        """Only what lies in a box `(x, y, width, height)`, a mask, or GeoJSON polygons."""
        inside = region_mask(region, self.shape, self.calibration)
        looked_at = min(int(np.count_nonzero(inside)), self.provenance.region_pixels or inside.size)
        provenance = replace(self.provenance, region_pixels=looked_at)
        return replace(self, _graph=edits.within(self._graph, inside), provenance=provenance)

    def bridge(self, gap: float) -> Self:
        """With the ends joined that point at each other across at most `gap` pixels."""
        require_size("the gap to bridge", gap)
        return replace(self, _graph=edits.bridge(self._graph, self.shape, gap)) if gap else self

    def with_pixel_size(self, pixel_size: str | None) -> Self:
        """The same skeleton, measured in physical units such as `"0.2mm"` for each pixel."""
        chosen = self.calibration.chosen(pixel_size or "px", None, self.source or "the skeleton")
        return replace(self, calibration=chosen)

    def named(self, source: str | None) -> Self:
        """The same skeleton, under another picture's name."""
        return replace(self, provenance=replace(self.provenance, source=source))

    def to_mask(self) -> Mask:
        """Bool (H, W): the objects, from a model's outlines or else from the discs."""
        return rendering.rebuilt_mask(self)

    def overlay(
        self, picture: Picture | None = None, *, colour: rendering.Colouring = "width"
    ) -> Array:
        """An RGB array: on a picture or on its rebuilt mask, coloured by `width` or `strand`."""
        return rendering.overlay(self, picture, colour)

    def to_json(self) -> bytes:
        """What `save` writes."""
        return to_json(describe(self))

    def save(self, path: PathLike) -> None:
        """Write it as JSON. `midrib.export` writes the other formats."""
        if Path(path).suffix.lower() != ".json":
            raise UsageError(f"{path}: save writes .json files; use midrib.export for others")
        files.write(Path(path), self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """A skeleton that any release of midrib saved."""
        return cls._of_document(files.read_document(Path(path), SkeletonDocument, FileError))

    @classmethod
    def _of_document(cls, stored: SkeletonDocument) -> Self:
        shape, tracks = (stored.height, stored.width), stored.tracks or Tracks()
        return cls(shape, stored.graph(), stored.calibration(), stored.provenance(), tracks)

    def __eq__(self, other: object) -> bool:
        """Equal if they would be saved alike."""
        return isinstance(other, Skeleton) and self.to_json() == other.to_json()

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is cached, which can be of the picture's size."""
        own = self.calibration, self.provenance, self.tracks, self._soft_map
        return type(self), (self.shape, self._graph, *own)

    def __repr__(self) -> str:
        height, width = self.shape
        counts = f"{len(self._graph.regions)} objects, {len(self._graph.branches)} branches"
        return f"<Skeleton {width}x{height}: {counts}>"

    def _repr_png_(self) -> bytes:
        return drawing.encode_png(drawing.shrunk(self.overlay(), 1000))

    @cached_property
    def _parts(self) -> Parts:
        return Parts(Measured(self._graph, self.shape, self.calibration, self.tracks))

    def _spread(self, value: float | None, kind: type) -> Array:
        dense: Array = np.zeros(self.shape, kind)
        for chains in self._graph.branches, self._graph.nodes:
            dense[tuple(chains.points.T)] = chains.radii if value is None else value
        return read_only(dense)


def check_pruning(length: float, significance: float) -> None:
    require_size("the length to prune", length)
    if not 0 <= significance <= 1:
        raise UsageError(f"significance must be a share from 0 to 1, not {significance}")


def require_size(name: str, pixels: float) -> None:
    if not 0 <= pixels < math.inf:
        raise UsageError(f"{name} must be 0 or more pixels, not {pixels}")
