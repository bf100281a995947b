"""The commands that turn pictures into skeletons, and skeletons into tables."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from midrib.base.console import say, show
from midrib.base.defaults import MIN_SIZE
from midrib.base.errors import UsageError
from midrib.cli.options import Background, Invert, MinSize, Output, Workers

if TYPE_CHECKING:
    from midrib.pipeline import Detect, Reload, Skeletonize


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Selection:
    """
    Args:
        channel: The one channel to read, from 1.
        frames: Those of a stack or film to measure, from 0: N, A:B or A:B:STEP. A lone : is all.
        project: Flatten a stack by its max, min or mean.
    """

    channel: int | None = None
    frames: str | None = None
    project: str | None = None


_ALL = Selection()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Results(Workers):
    """
    Args:
        format: Repeat for several: overlay, strand-overlay, json, skeleton, strength, radius, mask,
            csv, svg, graphml, geojson, swc, rsml.
        pixel_size: Such as 0.2mm, 0.2x0.4mm or 600dpi. Or `file`, to trust a scanner's dpi; or
            `px`, for pixels. By default, a microscope's or a map's own calibration.
        region: Keep only what lies in X,Y,WIDTH,HEIGHT, in a mask, or in GeoJSON polygons.
        bridge: Join ends that point at each other across up to this many pixels.
        prune: Remove side branches shorter than this many pixels.
        significance: Remove side branches that add less than this share of their object's area.
        width_classes: Limits such as 0.5,1,2, for the length in each class in pictures.csv.
        overwrite: Redo finished pictures, and replace files that midrib did not write, or that
            have been changed since.
    """

    format: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    pixel_size: str | None = None
    region: str | None = None
    bridge: float = 0
    prune: float = 0
    significance: float = 0
    width_classes: str | None = None
    overwrite: bool = False

    def run(
        self,
        method: "Detect | Skeletonize | Reload",
        inputs: list[Path],
        output: Path,
        selection: Selection = _ALL,
        usual_formats: str = "overlay,json",
    ) -> int:
        from midrib.batch.runner import run_batch
        from midrib.pipeline import Pipeline
        from midrib.reading import Planes

        pipeline = Pipeline(
            method,
            Planes(
                selection.channel, selection.frames, selection.project and selection.project.lower()
            ),
            *(self.pixel_size, self.region, self.bridge, self.prune, self.significance),
            _limits(self.width_classes),
        )
        names = ",".join(self.format) or usual_formats
        formats = [name.strip().lower() for name in names.split(",")]
        if pipeline.width_classes and "csv" not in formats:
            say("warning: --width-classes shows only in the tables; add --format csv")
        tally = run_batch(inputs, output, pipeline, formats, self.pool(), self.overwrite)
        say(f"{tally['done']} done, {tally['skipped']} already done, {tally['failed']} failed")
        if tally["done"] or tally["skipped"]:
            show(str(output))
        return int(tally["failed"] > 0)


_RESULTS = Results()


def demo(*, output: Output = Path("midrib-demo")) -> int:
    """Find the skeletons in a few sample pictures, of objects and of thin structures.

    Args:
        output: The folder for the results.
    """
    from midrib.batch.samples import PHOTOGRAPHS, sample
    from midrib.pipeline import Detect

    statuses = [
        _RESULTS.run(Detect.checked(model), list(map(sample, names)), output)
        for model, names in PHOTOGRAPHS.items()
    ]
    for overlay in sorted(output.glob("*.overlay.png")):
        show(str(overlay))
    return max(statuses)


def detect(
    inputs: list[Path],
    /,
    *,
    output: Output,
    model: str = "default",
    threshold: float | None = None,
    thorough: bool = False,
    tile: int | None = None,
    width: float | None = None,
    selection: Selection = _ALL,
    results: Results = _RESULTS,
) -> int:
    """Find the skeletons in photographs, stacks and films.

    Args:
        inputs: Files, or folders of them.
        output: The folder for the results, which mirrors the input tree.
        model: `default` for whole objects, `lines` for vessels, roots, cracks and worms; another
            bundled model (see `midrib models`); or a model folder.
        threshold: Between 0 and 1; lower finds more. By default, the model's own.
        thorough: Average over three sizes and their mirror images; six times the work.
        tile: The side of the squares in which a model of thin structures runs.
        width: About how many pixels wide the lines are, if `lines` picks a wrong scale.
    """
    from midrib.pipeline import Detect

    return results.run(
        Detect.checked(model, threshold, thorough, tile, width), inputs, output, selection
    )


def skeletonize(
    inputs: list[Path],
    /,
    *,
    output: Output,
    invert: Invert = None,
    background: Background = None,
    min_size: MinSize = MIN_SIZE,
    selection: Selection = _ALL,
    results: Results = _RESULTS,
) -> int:
    """Find the skeletons of masks or label images, with no network.

    Args:
        inputs: Masks, or folders of them.
        output: The folder for the results, which mirrors the input tree.
    """
    from midrib.pipeline import Skeletonize

    return results.run(Skeletonize(invert, min_size, background), inputs, output, selection)


def measure(skeletons: list[Path], /, *, output: Output, results: Results = _RESULTS) -> int:
    """Turn saved or corrected skeletons into tables and other formats, with no network.

    Args:
        skeletons: Their JSON files, or folders of them.
        output: The folder for the results. Unless --format says otherwise, they are the tables.
    """
    from midrib.pipeline import Reload

    return results.run(Reload(), skeletons, output, usual_formats="csv")


def _limits(text: str | None) -> tuple[float, ...]:
    if text is None:
        return ()
    # Where semicolons part the numbers, a comma is a decimal mark.
    parts = (
        text.replace(",", ".").split(";") if ";" in text else re.split(r"\s*[,\s]\s*", text.strip())
    )
    try:
        limits = tuple(map(float, parts))
    except ValueError:
        limits = ()
    if not limits or not all(a < b for a, b in zip((0, *limits), (*limits, math.inf), strict=True)):
        raise UsageError(f"width classes '{text}': give rising widths above 0, such as 0.5,1,2")
    return limits
