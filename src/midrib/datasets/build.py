"""From photographs with masks, tracings or COCO annotations to a dataset."""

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

from midrib.base import files
from midrib.base.arrays import Array, Mask, Shape
from midrib.base.console import say
from midrib.base.defaults import MIN_SIZE, TEST_SHARE
from midrib.base.errors import DatasetError, FileError, MidribError, UsageError
from midrib.base.parallel import Pool
from midrib.datasets import splits
from midrib.datasets.labels import Label, encode_label
from midrib.datasets.layouts import MANIFEST, Entry, Manifest
from midrib.datasets.pairing import pair_files
from midrib.datasets.sources import MaskFile, Masks, Source
from midrib.datasets.tolerance import Tolerance
from midrib.datasets.tracings import Tracing
from midrib.drawing import encode_png
from midrib.geometry.pose import Pose
from midrib.geometry.regions import spine_of_regions
from midrib.geometry.spine import Spine
from midrib.reading import read
from midrib.reading.folders import is_picture

_CROP_MARGIN = 0.05  # of the object's longer side
_TRACED_RADIUS = 3  # pixels; about how well people trace
_LEAST_CROP = 32  # pixels; a smaller object shows too little to learn from


@dataclass(frozen=True)
class Options:
    test: float = TEST_SHARE
    seed: int = 0
    split: Path | None = None
    suffix: str = ""
    invert: bool | None = None
    background: int | None = None
    min_size: float = MIN_SIZE
    categories: Sequence[str] = ()
    keep_crowds: bool = False
    crop: bool = False
    tolerance: str | None = None


@dataclass(frozen=True)
class _Built:
    entry: Entry
    radius: float | None  # the median; None where there is no skeleton
    diagonal: float
    traced: bool  # with no radii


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
    tolerance = options.tolerance and Tolerance.parse(options.tolerance)
    sources = _sources(photographs, labels, options, report)
    relative = [source.photograph.relative_to(photographs) for source in sources]
    split_of = splits.assign(relative, options.test, options.seed, options.split)
    names = [files.printable(name.as_posix()) for name in files.distinct_stems(relative)]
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
        manifest = Manifest(tolerance=str(tolerance or _tolerance(built)), splits=listed)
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
) -> Sequence[Source | Tracing]:
    if not photographs.is_dir():
        raise DatasetError(f"{photographs}: no such folder")
    if labels.is_file():
        from midrib.datasets.coco import read_coco

        return read_coco(labels, photographs, options.categories, options.keep_crowds, report)
    if not labels.is_dir():
        raise DatasetError(f"{labels}: no such folder or file")
    if options.categories:
        raise UsageError("--category needs a COCO file; masks have no named categories")
    pairing = pair_files(photographs, labels, options.suffix)
    for message in pairing.unpaired:
        report(f"left out: {message}")
    if options.crop and not all(map(is_picture, pairing.pairs.values())):
        raise UsageError("--crop needs masks; a tracing has no outline")
    return [
        MaskFile(photo, path, options.invert, options.background)
        if is_picture(path)
        else Tracing(photo, path)
        for photo, path in pairing.pairs.items()
    ]


def _build_one(job: tuple[Source | Tracing, str], output: Path, options: Options) -> list[_Built]:
    source, name = job
    frame = read(source.photograph)
    image = frame.rgb  # now, so that a damaged photograph is left out
    if isinstance(source, Tracing):
        label = source.label(frame)
    elif options.crop:
        layers, individual, void = source.masks(frame)
        crops = (crop for layer in layers for crop in _crops(image, layer, void))
        return [
            _write(
                output,
                f"{name}.{number}",
                ".png",
                encode_png(crop),
                _label(Masks([mask], individual, own), mask.shape, options),
            )
            for number, (crop, mask, own) in enumerate(crops, 1)
        ]
    else:
        label = _label(source.masks(frame), frame.shape, options)
    return [_write(output, name, source.photograph.suffix, source.photograph.read_bytes(), label)]


def _label(masks: Masks, shape: Shape, options: Options) -> Label:
    spines = []
    for layer in masks.layers:
        pose = Pose.of(layer)
        spine, regions = spine_of_regions(layer, options.min_size, pose)
        # An individual may be in several pieces.
        numbers = np.unique([each.label or 0 for each in regions], return_inverse=True)[1]
        points = pose.undone(spine.points, shape)
        spines.append(Spine.of(points, spine.radii, numbers[spine.regions]))
    return Label.of(shape, spines, True, masks.individual, masks.void)


def _write(output: Path, name: str, suffix: str, picture: bytes, label: Label) -> _Built:
    entry = Entry(name=name, image=f"images/{name}{suffix}", label=f"labels/{name}.npz")
    files.write(output / entry.image, picture)
    files.write(output / entry.label, encode_label(label))
    radius = None
    if len(label.points):
        radius = _TRACED_RADIUS if label.radii is None else float(np.median(label.radii))
    return _Built(entry, radius, math.hypot(*label.shape), label.radii is None)


def _crops(
    image: Array, values: Array, void: Mask | None
) -> Iterator[tuple[Array, Mask, Mask | None]]:
    """A crop around each object, in which only that object is labelled."""
    from scipy.ndimage import find_objects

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
            yield image[box], numbers[box] == number, None if void is None else void[box]


def _tolerance(built: list[_Built]) -> Tolerance:
    """The benchmarks' 1% of the diagonal, unless that reaches outside a typical object."""
    radius = np.median([each.radius for each in built if each.radius is not None])
    pixels = max(2, math.ceil(radius))
    usual = Tolerance()
    loose = usual.amount * np.median([each.diagonal for each in built]) > pixels
    traced = any(each.traced for each in built)
    return Tolerance(pixels, in_pixels=True) if loose or traced else usual
