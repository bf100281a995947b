"""COCO's instance annotations, as sources of a dataset."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator

from midrib.base.arrays import Mask, Shape
from midrib.base.errors import DatasetError, UsageError
from midrib.base.files import comparable, read_document
from midrib.datasets.dataset import require_shape
from midrib.datasets.sources import Masks, require_known_turn
from midrib.reading import Frame
from midrib.reading.folders import list_files

# Tools write one id as 1, 1.0 or "1".
_Id = Annotated[str, BeforeValidator(lambda given: str(given).removesuffix(".0"))]
_FURTHEST = 4  # times the picture's side, that a polygon may reach


class _RunLengths(BaseModel):
    size: tuple[int, int]
    counts: str | list[int]


class _Annotation(BaseModel):
    image_id: _Id
    category_id: _Id
    segmentation: list[list[float]] | _RunLengths | None = None
    iscrowd: bool | None = False
    attributes: dict[str, Any] | None = None

    @property
    def is_crowd(self) -> bool:
        """CVAT, which alone writes `attributes`, sets `iscrowd` on every mask from its brush."""
        if self.attributes is None:
            return bool(self.iscrowd)
        return str(self.attributes.get("is_crowd")).lower() in ("true", "1")


class _Picture(BaseModel):
    id: _Id
    file_name: str
    height: int | None = None
    width: int | None = None


class _Category(BaseModel):
    id: _Id
    name: str


class _Coco(BaseModel):
    images: list[_Picture]
    annotations: list[_Annotation]
    categories: list[_Category]


@dataclass(frozen=True)
class CocoPicture:
    photograph: Path
    file: Path
    drawn_on: Shape | None
    objects: list[_Annotation]
    crowds: list[_Annotation]

    def masks(self, frame: Frame) -> Masks:
        require_known_turn(frame, self.drawn_on or (0, 0), self.file)
        require_shape(self.file, self.drawn_on or frame.shape, self.photograph, frame.shape)
        void = np.zeros(frame.shape, bool)
        for crowd in self.crowds:
            void |= self._mask(crowd, frame.shape)
        for each in self.objects if self.crowds else ():
            void &= ~self._mask(each, frame.shape)
        layers = (self._mask(each, frame.shape) for each in self.objects)
        return Masks(layers, True, void if void.any() else None)

    def _mask(self, annotation: _Annotation, shape: Shape) -> Mask:
        from pycocotools import mask as codec

        outline, name = annotation.segmentation, f"{self.file}: a mask of {self.photograph.name}"
        if isinstance(outline, _RunLengths):
            require_shape(self.file, outline.size, self.photograph, shape)
            counts = outline.counts
        elif polygons := [polygon for polygon in outline or [] if len(polygon) >= 6]:
            if not all(
                len(each) % 2 == 0 and np.abs(each).max() <= _FURTHEST * max(shape)
                for each in polygons
            ):
                raise DatasetError(f"{name} has a point that is no number, or far outside it")
            counts = codec.merge(codec.frPyObjects(polygons, *shape))["counts"].decode()
        else:
            return np.zeros(shape, bool)
        runs = _unpacked(counts) if isinstance(counts, str) else counts
        if sum(runs) != shape[0] * shape[1] or min(runs) < 0:
            raise DatasetError(f"{name} has run lengths that do not add up to its pixels")
        # They run down the columns, and begin with the background.
        columns = (np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(shape[::-1])
        return np.ascontiguousarray(columns.T)


def read_coco(
    file: Path,
    photographs: Path,
    categories: Sequence[str],
    keep_crowds: bool,
    report: Callable[[str], None],
) -> list[CocoPicture]:
    """The pictures that show any of the categories, or of all if none is named."""
    coco = read_document(file, _Coco, DatasetError)
    known = {category.name.casefold() for category in coco.categories}
    names = {name.casefold() for name in categories}
    if unknown := names - known:
        raise UsageError(f"{file}: has no category '{min(unknown)}': {', '.join(sorted(known))}")
    wanted = {category.id for category in coco.categories if category.name.casefold() in names}
    chosen = [
        a for a in coco.annotations if a.segmentation and (not names or a.category_id in wanted)
    ]
    if not chosen:
        raise DatasetError(f"{file}: has no polygons or masks; boxes are not enough")
    pictures = {picture.id: picture for picture in coco.images}
    if len(pictures) < len(coco.images):
        raise DatasetError(f"{file}: two of its pictures have one id")
    # If all were crowds, there would be nothing to learn.
    keep_crowds |= all(each.is_crowd for each in chosen)
    grouped: dict[str, tuple[list[_Annotation], list[_Annotation]]] = defaultdict(lambda: ([], []))
    for each in chosen:
        if each.image_id not in pictures:
            raise DatasetError(
                f"{file}: has an annotation for the picture {each.image_id}, and no such picture"
            )
        grouped[each.image_id][each.is_crowd and not keep_crowds].append(each)
    if crowds := sum(len(own) for _, own in grouped.values()):
        report(
            f"left out: {crowds} masks marked iscrowd; if each is one object, pass --keep-crowds"
        )
    labelled = [picture for picture in coco.images if picture.id in grouped]
    return [
        CocoPicture(
            path,
            file,
            (each.height, each.width) if each.height and each.width else None,
            *grouped[each.id],
        )
        for each, path in zip(labelled, _locate(labelled, photographs, file), strict=True)
    ]


def _locate(pictures: list[_Picture], photographs: Path, file: Path) -> list[Path]:
    """Tools store the paths of their own machine. Each is found in IMAGES by its longest ending."""
    by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in list_files(photographs).found:
        parts = tuple(map(comparable, path.relative_to(photographs).parts))
        for first in range(len(parts)):
            by_ending[parts[first:]].append(path)
    owners: dict[Path, str] = {}
    for picture in pictures:
        name = picture.file_name.replace("\\", "/")
        parts = tuple(comparable(name).split("/"))
        found = next(
            (by_ending[parts[k:]] for k in range(len(parts)) if parts[k:] in by_ending), []
        )
        exact = [path for path in found if name.endswith(path.relative_to(photographs).as_posix())]
        if len(exact or found) > 1:
            raise DatasetError(f"{file}: its {name} could be {found[0]} or {found[1]}")
        [path] = exact or found or [photographs / Path(name).name]
        if path in owners:
            raise DatasetError(f"{file}: its {owners[path]} and its {name} would both be {path}")
        owners[path] = name
    return list(owners)


def _unpacked(text: str) -> list[int]:
    """Run lengths from text: five bits in each letter, each run less the one two before it."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32 or shift > 40:
            value -= bool(code & 16) << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
