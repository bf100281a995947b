"""Recognising a dataset from its folder."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Literal

from midrib.base.errors import DatasetError
from midrib.base.files import Document, PathLike, read_document, read_text
from midrib.datasets.dataset import Dataset, Pair
from midrib.datasets.tolerance import Tolerance
from midrib.reading.folders import PICTURES, is_picture

MANIFEST = "dataset.json"


class Entry(Document):
    name: str
    image: str
    label: str


class Manifest(Document):
    """What `midrib dataset build` writes. Paths start at its folder."""

    format_version: Literal[1] = 1
    tolerance: str
    splits: dict[str, list[Entry]]


def open_dataset(path: PathLike) -> Dataset:
    folder = Path(path)
    if not folder.is_dir():
        raise DatasetError(f"{folder}: no such folder")
    folder = folder.absolute()  # workers may have another working folder
    for layout in _built, _matlab, _pair_lists:
        dataset = layout(folder)
        if dataset and any(dataset.splits.values()):
            for split, pairs in dataset.splits.items():
                for name, count in Counter(pair.name for pair in pairs).most_common(1):
                    if count > 1:
                        raise DatasetError(f"{folder}: '{split}' has {count} pictures named {name}")
            return dataset
    raise DatasetError(
        f"{folder}: is not a dataset. Expected images/ and groundTruth/, imgs/ and gt/, or "
        "lists such as train_pair.lst. To make one from masks, run: midrib dataset build"
    )


def _built(folder: Path) -> Dataset | None:
    if not (folder / MANIFEST).is_file():
        return None
    manifest = read_document(folder / MANIFEST, Manifest, DatasetError)
    splits = {
        split: [Pair(entry.name, folder / entry.image, folder / entry.label) for entry in entries]
        for split, entries in manifest.splits.items()
    }
    return Dataset(folder, splits, Tolerance.parse(manifest.tolerance))


def _matlab(folder: Path) -> Dataset | None:
    """SK-LARGE, SK-SMALL and SYM-PASCAL use the first two names; WH-SYMMAX the others."""
    for pictures, labels in ("images", "groundTruth"), ("imgs", "gt"):
        if (folder / pictures).is_dir() and (folder / labels).is_dir():
            splits = {
                split.name: [
                    Pair(path.stem, path, folder / labels / split.name / f"{path.stem}.mat")
                    for path in sorted(filter(is_picture, split.iterdir()))
                ]
                for split in sorted(filter(Path.is_dir, (folder / pictures).iterdir()))
            }
            return Dataset(folder, splits)
    return None


def _pair_lists(folder: Path) -> Dataset:
    lists = sorted([*folder.glob("*_pair.lst"), *folder.glob("*/*_pair.lst")])
    splits = {path.name.removesuffix("_pair.lst"): _read_pairs(path, folder) for path in lists}
    return Dataset(folder, splits)


def _read_pairs(listing: Path, folder: Path) -> list[Pair]:
    lines = read_text(listing, DatasetError).splitlines()
    pairs = []
    for number, line in enumerate(map(str.strip, lines), 1):
        # A header, a title or an empty row names no file.
        if line.startswith("#") or not any(end in line.lower() for end in PICTURES):
            continue
        # The picture's extension ends its path, so a name may hold spaces.
        match = re.fullmatch(r'"?(.+?\.\w+)"?[\s,;]+"?(.+?\.\w+)"?[\s,;]*', line.replace("\\", "/"))
        if not match:
            raise DatasetError(f"{listing}, line {number}: expected a picture and its label")
        image, label = Path(match[1]), Path(match[2])
        # Published lists start their paths with the dataset's folder, which may be renamed.
        below = folder / Path(*image.parts[1:]), folder / Path(*label.parts[1:])
        places = [(root / image, root / label) for root in (listing.parent, folder)] + [below]
        found = next((place for place in places if place[0].is_file()), None)
        if found is None:
            raise DatasetError(f"{listing}, line {number}: there is no picture {image}")
        pairs.append(Pair(image.with_suffix("").as_posix(), *found))
    # Augmented lists repeat a file's name in many folders; the others go by that name alone.
    short = [replace(pair, name=pair.image_path.stem) for pair in pairs]
    return short if len({pair.name for pair in short}) == len(short) else pairs
