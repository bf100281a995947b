"""A dataset: pairs of picture and label, in named splits."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from midrib.base.arrays import Array, Shape
from midrib.base.errors import DatasetError
from midrib.base.files import comparable
from midrib.datasets.labels import Label, read_label
from midrib.datasets.tolerance import Tolerance
from midrib.reading import read


@dataclass(frozen=True)
class Pair:
    name: str
    image_path: Path
    label_path: Path

    def read(self) -> tuple[Array, Label]:
        image = self.read_picture()
        return image, self._label((image.shape[0], image.shape[1]))

    def read_picture(self) -> Array:
        return read(self.image_path).rgb

    def read_label(self) -> Label:
        return self._label(read(self.image_path).shape)

    def _label(self, shape: Shape) -> Label:
        label = read_label(self.label_path)
        require_shape(self.label_path, label.shape, self.image_path, shape)
        return label


@dataclass(frozen=True)
class Dataset:
    folder: Path
    splits: dict[str, list[Pair]]
    tolerance: Tolerance = field(default_factory=Tolerance)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def split(self, name: str) -> list[Pair]:
        if name == "all" and name not in self.splits:
            return [pair for pairs in self.splits.values() for pair in pairs]
        if not self.splits.get(name):
            others = ", ".join(split for split, pairs in self.splits.items() if pairs)
            raise DatasetError(f"{self.folder}: has no '{name}' pictures; its splits: {others}")
        return self.splits[name]

    def without(self, split: str, names: Collection[str]) -> Self:
        """Less some pictures of a split. A name may have its extension, and any letter case."""
        gone = set(map(comparable, names))
        kept = [
            p
            for p in self.split(split)
            if gone.isdisjoint(map(comparable, (p.name, p.image_path.name)))
        ]
        if not kept:
            raise DatasetError(f"{self.folder}: that leaves no '{split}' picture")
        return replace(self, splits=self.splits | {split: kept})


def require_shape(path: Path, shape: Shape, picture: Path, expected: Shape) -> None:
    if shape != expected:
        raise DatasetError(
            f"{path}: is {shape[1]} x {shape[0]} pixels, "
            f"but {picture.name} is {expected[1]} x {expected[0]}"
        )
