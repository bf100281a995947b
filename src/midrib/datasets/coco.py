"""COCO's instance annotations, as sources of a dataset."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from midrib.arrays import Mask, Shape
from midrib.datasets.dataset import require_shape
from midrib.datasets.sources import require_known_turn
from midrib.errors import DatasetError, UsageError, needs_extra
from midrib.files import read_document
from midrib.masks import Labels


class _RunLengths(BaseModel):
    size: tuple[int, int]
    counts: str | list[int]


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[float]] | _RunLengths | None = None
    iscrowd: bool = False


class _Picture(BaseModel):
    id: int | str
    file_name: str
    height: int
    width: int


class _Category(BaseModel):
    id: int | str
    name: str


class _Coco(BaseModel):
    images: list[_Picture]
    annotations: list[_Annotation]
    categories: list[_Category]


@dataclass(frozen=True)
class CocoPicture:
    photograph: Path
    file: Path
    drawn_on: Shape
    annotations: list[_Annotation]

    def labels(self, shape: Shape) -> Labels:
        require_known_turn(self.photograph, shape, self.drawn_on, self.file)
        require_shape(self.file, self.drawn_on, self.photograph, shape)
        values, void = np.zeros(shape, np.int32), np.zeros(shape, bool)
        areas = [np.iinfo(int).max]
        for number, annotation in enumerate(self.annotations, 1):
            mask = self._mask(annotation, shape)
            areas.append(int(mask.sum()))
            if annotation.iscrowd:
                void |= mask
            else:  # where two overlap, the smaller is taken to be in front
                values[mask & (np.take(areas, values) > areas[-1])] = number
        void &= values == 0
        return Labels(values, void if void.any() else None)

    def _mask(self, annotation: _Annotation, shape: Shape) -> Mask:
        with needs_extra("train"):
            from pycocotools import mask as codec

        outline = annotation.segmentation
        if isinstance(outline, _RunLengths):
            require_shape(self.file, outline.size, self.photograph, shape)
            encoded = {"size": list(shape), "counts": outline.counts}
            if isinstance(outline.counts, list):
                encoded = codec.frPyObjects(encoded, *shape)
        elif polygons := [polygon for polygon in outline or [] if len(polygon) >= 6]:
            encoded = codec.merge(codec.frPyObjects(polygons, *shape))
        else:
            return np.zeros(shape, bool)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # of its own use of NumPy
                return np.asarray(codec.decode(encoded), bool)
        except ValueError as error:
            raise DatasetError(f"{self.file}: a mask of {self.photograph.name}: {error}") from error


def read_coco(file: Path, photographs: Path, categories: Sequence[str]) -> list[CocoPicture]:
    """The pictures that show any of the categories, or of all if none is named."""
    coco = read_document(file, _Coco, DatasetError)
    known = {category.name.casefold() for category in coco.categories}
    names = {name.casefold() for name in categories} or known
    if unknown := names - known:
        raise UsageError(f"{file}: has no category '{min(unknown)}': {', '.join(sorted(known))}")
    wanted = {category.id for category in coco.categories if category.name.casefold() in names}
    annotations = defaultdict(list)
    for annotation in coco.annotations:
        if annotation.category_id in wanted and annotation.segmentation:
            annotations[annotation.image_id].append(annotation)
    if not annotations:
        raise DatasetError(f"{file}: has no polygons or masks; boxes are not enough")
    pictures = []
    for picture in coco.images:
        if picture.id in annotations:
            path = Path(picture.file_name.replace("\\", "/"))
            # Labelling tools store the paths of their own machine; only IMAGES is ever read.
            if path.is_absolute() or ".." in path.parts or not (photographs / path).is_file():
                path = Path(path.name)
            shape = picture.height, picture.width
            pictures.append(CocoPicture(photographs / path, file, shape, annotations[picture.id]))
    return pictures
