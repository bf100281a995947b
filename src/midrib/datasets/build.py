"""From photographs with masks or COCO annotations to a dataset."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from midrib import files, images
from midrib.arrays import Array
from midrib.console import say
from midrib.datasets import splits
from midrib.datasets.labels import Label, encode_label
from midrib.datasets.layouts import MANIFEST, Entry, Manifest
from midrib.datasets.pairing import pair_files
from midrib.datasets.sources import MaskFile, Source
from midrib.defaults import MIN_SIZE, TEST_SHARE
from midrib.errors import DatasetError, FileError, MidribError, UsageError
from midrib.geometry.regions import axis_of_regions
from midrib.masks import Labels
from midrib.parallel import Pool
from midrib.tolerance import Tolerance

_CROP_MARGIN = 0.05  # of the object's longer side
_LEAST_CROP = 32  # pixels; a smaller object shows too little to learn from


@dataclass(frozen=True)
class Options:
    test: float = TEST_SHARE
    seed: int = 0
    split: Path | None = None
    suffix: str = ""
    invert: bool | None = None
    min_size: float = MIN_SIZE
    categories: Sequence[str] = ()
    crop: bool = False


@dataclass(frozen=True)
class _Built:
    entry: Entry
    radius: float | None  # the median; None where there is no skeleton
    diagonal: float


def build_dataset(
    photographs: Path,
    labels: Path,
    output: Path,
    options: Options,
    pool: Pool,
    report: Callable[[str], None] = say,
) -> tuple[Manifest, int]:
    """Write a dataset. Returns it, and the number of files that failed and were left out."""
    if not files.is_vacant(output):
        raise UsageError(f"{output}: exists already; name a new folder")
    sources = _sources(photographs, labels, options, report)
    relative = [source.photograph.relative_to(photographs) for source in sources]
    split_of = splits.assign(relative, options.test, options.seed, options.split)
    names = [name.as_posix() for name in files.distinct_stems(relative)]
    entries: dict[str, list[_Built]] = defaultdict(list)
    failed = 0
    work = partial(_build_one, output=output.absolute(), options=options)
    results = pool.map(work, list(zip(sources, names, strict=True)), "building")
    with _whole_or_nothing(output), closing(results):
        for photo, result in zip(relative, results, strict=True):
            if isinstance(result, FileError):  # the disk's fault, so the rest would fail too
                raise result
            if isinstance(result, MidribError):
                failed += 1
                report(f"error: {result}")
            else:
                entries[split_of[photo]] += result
        built = [each for split in entries.values() for each in split]
        if all(each.radius is None for each in built):
            cause = "gives no skeleton pixels" if built else "has nothing that could be used"
            raise DatasetError(f"{labels}: {cause}, so no dataset was made")
        listed = {name: [each.entry for each in split] for name, split in sorted(entries.items())}
        manifest = Manifest(tolerance=str(_tolerance(built)), splits=listed)
        files.write(output / MANIFEST, manifest.model_dump_json(indent=1))
    return manifest, failed


@contextmanager
def _whole_or_nothing(output: Path) -> Iterator[None]:
    """Empty the folder again on failure, so that the same command can be repeated."""
    try:
        yield
    except BaseException:
        for folder in "images", "labels":
            shutil.rmtree(output / folder, ignore_errors=True)
        raise


def _sources(
    photographs: Path, labels: Path, options: Options, report: Callable[[str], None]
) -> Sequence[Source]:
    if not photographs.is_dir():
        raise DatasetError(f"{photographs}: no such folder")
    if labels.is_file():
        from midrib.datasets.coco import read_coco

        return read_coco(labels, photographs, options.categories)
    if not labels.is_dir():
        raise DatasetError(f"{labels}: no such folder or file")
    if options.categories:
        raise UsageError("--category needs a COCO file; masks have no named categories")
    pairing = pair_files(photographs, labels, options.suffix)
    for message in pairing.unpaired:
        report(f"left out: {message}")
    return [MaskFile(photo, mask, options.invert) for photo, mask in pairing.pairs.items()]


def _build_one(job: tuple[Source, str], output: Path, options: Options) -> list[_Built]:
    source, name = job
    image = images.read_rgb(source.photograph)
    labels = source.labels((image.shape[0], image.shape[1]))
    if options.crop:
        parts = [
            (f"{name}.{number}", ".png", images.encode_png(crop), crop_labels)
            for number, (crop, crop_labels) in enumerate(_crops(image, labels), 1)
        ]
    else:
        parts = [(name, source.photograph.suffix, source.photograph.read_bytes(), labels)]
    built = []
    for part, suffix, content, (values, void) in parts:
        axis, _ = axis_of_regions(values, options.min_size)
        entry = Entry(name=part, image=f"images/{part}{suffix}", label=f"labels/{part}.npz")
        label = Label(values.shape, axis.points, axis.radii, void)
        files.write(output / entry.image, content)
        files.write(output / entry.label, encode_label(label))
        radius = float(np.median(axis.radii)) if len(axis.radii) else None
        built.append(_Built(entry, radius, math.hypot(*values.shape)))
    return built


def _crops(image: Array, labels: Labels) -> Iterator[tuple[Array, Labels]]:
    """A crop around each object, in which only that object is labelled."""
    from scipy.ndimage import find_objects

    values = labels.values
    if values.dtype == bool:
        numbers = cv2.connectedComponents(values.astype(np.uint8))[1]
    else:
        numbers = np.unique(values, return_inverse=True)[1] + 1
        numbers[values == 0] = 0
    for number, box in enumerate(find_objects(numbers), 1):
        longer = max(side.stop - side.start for side in box) if box else 0
        if longer >= _LEAST_CROP:
            margin = round(_CROP_MARGIN * longer)
            box = tuple(slice(max(side.start - margin, 0), side.stop + margin) for side in box)
            void = None if labels.void is None else labels.void[box]
            yield image[box], Labels(numbers[box] == number, void)


def _tolerance(built: list[_Built]) -> Tolerance:
    """The benchmarks' 1% of the diagonal, unless that reaches outside a typical object."""
    radius = np.median([each.radius for each in built if each.radius is not None])
    pixels = max(2, math.ceil(radius))
    usual = Tolerance()
    loose = usual.amount * np.median([each.diagonal for each in built]) > pixels
    return Tolerance(pixels, in_pixels=True) if loose else usual
