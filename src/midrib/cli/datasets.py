"""`midrib dataset build` and `midrib dataset check`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from midrib.base.console import say, show
from midrib.base.defaults import MIN_SIZE, TEST_SHARE
from midrib.base.parallel import Pool
from midrib.cli.options import Background, Invert, MinSize, Output


def build(
    images: Path,
    labels: Path,
    /,
    *,
    output: Output,
    test: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=1))] = TEST_SHARE,
    seed: int = 0,
    split: Path | None = None,
    suffix: str = "",
    invert: Invert = None,
    background: Background = None,
    min_size: MinSize = MIN_SIZE,
    category: list[str] | None = None,
    keep_crowds: bool = False,
    crop: bool = False,
    tolerance: str | None = None,
    workers: int | None = None,
) -> int:
    """Make a dataset from photographs and their masks, tracings or COCO annotations.

    Args:
        images: The folder of photographs.
        labels: A folder of masks, label images or tracings (RSML, SWC, GeoJSON or midrib's own
            JSON), or a COCO JSON file.
        output: A new folder for the dataset.
        test: The share of photographs to keep for testing.
        seed: Picks those photographs.
        split: A text file that gives each photograph's split: lines such as `a.jpg,train`.
        suffix: Use only the masks whose names end so, such as `_1stHO`.
        category: A COCO category to keep; repeat for several. By default, all.
        keep_crowds: Take each COCO mask that is marked `iscrowd` for one object.
        crop: Make a picture of each object, as SK-LARGE does.
        tolerance: How far off a line may be when scored, such as 3px. By default, by the radii.
        workers: Processes to run. By default, up to one for each core.
    """
    from midrib.datasets.build import Options, build_dataset

    options = Options(
        test,
        seed,
        split,
        suffix,
        invert,
        background,
        min_size,
        category or (),
        keep_crowds,
        crop,
        tolerance,
    )
    manifest, failed = build_dataset(images, labels, output, options, Pool(workers, progress=True))
    counts = ", ".join(f"{len(entries)} {name}" for name, entries in manifest.splits.items())
    show(f"{output}: {counts}; tolerance {manifest.tolerance}")
    if failed:
        say(f"{failed} failed, and were left out")
    return int(failed > 0)


def check(dataset: Path, /, *, sheet: Path | None = None, workers: int | None = None) -> int:
    """Count a dataset's pictures and radii, name its problems, and draw a contact sheet.

    Args:
        dataset: Its folder.
        sheet: The PNG file for the contact sheet. By default, NAME.sheet.png in this folder.
        workers: Processes to run. By default, up to one for each core.
    """
    from midrib.base import files
    from midrib.datasets import open_dataset
    from midrib.datasets.check import check_dataset, contact_sheet

    opened = open_dataset(dataset)
    findings = check_dataset(opened, Pool(workers, progress=True))
    for line in str(findings).split("\n"):
        show(line)
    sheet = sheet or Path(f"{opened.name}.sheet.png")
    files.write(sheet, contact_sheet(findings.readable))
    show(f"contact sheet: {sheet}")
    return int(bool(findings.problems))
