"""The commands that turn pictures into skeletons."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from midrib.cli.options import Invert, MinSize, Output, Workers
from midrib.console import say
from midrib.defaults import MIN_SIZE

if TYPE_CHECKING:
    from midrib.batch.methods import Detect, Skeletonize


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Results(Workers):
    """
    Args:
        format: Repeat for several: overlay, json, skeleton, strength, radius, mask, csv, svg,
            graphml, geojson, swc.
        prune: Remove side branches shorter than this many pixels.
        significance: Remove side branches that add less than this share of their object's area.
        pixel_size: Such as 0.2mm, for lengths and widths in that unit.
        overwrite: Redo finished pictures, and replace files that midrib did not write.
    """

    format: Annotated[list[str], Parameter(show_default=False)] = field(
        default_factory=lambda: ["overlay", "json"]
    )
    prune: float = 0
    significance: float = 0
    pixel_size: str | None = None
    overwrite: bool = False

    def run(self, method: "Detect | Skeletonize", inputs: list[Path], output: Path) -> int:
        from midrib.batch.runner import Settings, run_batch
        from midrib.skeleton import PixelSize

        settings = Settings(method, self.prune, self.significance, PixelSize.parse(self.pixel_size))
        formats = [name.strip().lower() for given in self.format for name in given.split(",")]
        tally = run_batch(inputs, output, settings, formats, self.pool(), self.overwrite)
        say(f"{tally['done']} done, {tally['skipped']} already done, {tally['failed']} failed")
        if tally["done"] or tally["skipped"]:
            print(output)
        return int(tally["failed"] > 0)


_RESULTS = Results()


def demo(*, output: Output = Path("midrib-demo")) -> int:
    """Find the skeletons in a few sample pictures.

    Args:
        output: The folder for the results.
    """
    from midrib.batch.methods import Detect
    from midrib.batch.samples import sample_photographs

    samples = sample_photographs()
    status = _RESULTS.run(Detect.checked("default"), samples, output)
    for overlay in sorted(output.glob("*.overlay.png")):
        print(overlay)
    return status


def detect(
    inputs: list[Path],
    /,
    *,
    output: Output,
    model: str = "default",
    threshold: float | None = None,
    thorough: bool = False,
    tile: int | None = None,
    results: Results = _RESULTS,
) -> int:
    """Find the skeletons of the objects in photographs.

    Args:
        inputs: Pictures, or folders of them.
        output: The folder for the results, which mirrors the input tree.
        model: A bundled model (see `midrib models`), or a model folder.
        threshold: Between 0 and 1; lower finds more. By default, the model's own.
        thorough: Average over three sizes and their mirror images; six times the work.
        tile: The side of the squares in which a model of fixed scale runs.
    """
    from midrib.batch.methods import Detect

    return results.run(Detect.checked(model, threshold, thorough, tile), inputs, output)


def skeletonize(
    inputs: list[Path],
    /,
    *,
    output: Output,
    invert: Invert = None,
    min_size: MinSize = MIN_SIZE,
    results: Results = _RESULTS,
) -> int:
    """Find the skeletons of masks or label images, with no network.

    Args:
        inputs: Masks, or folders of them.
        output: The folder for the results, which mirrors the input tree.
    """
    from midrib.batch.methods import Skeletonize

    return results.run(Skeletonize(invert, min_size), inputs, output)
