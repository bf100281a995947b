"""What the page does with a visitor's pictures, apart from its widgets."""

from dataclasses import dataclass, replace
from pathlib import Path

from midrib.base import files
from midrib.base.defaults import MIN_SIZE
from midrib.base.errors import MidribError
from midrib.inference.maps import Maps
from midrib.pipeline import Detect, Pipeline, Skeletonize
from midrib.reading import Frame, read
from midrib.skeleton import Skeleton

# The choices that need no network, and the `invert` that each stands for.
MASKS = {
    "none: a mask": None,
    "none: a mask, dark on light": True,
    "none: a mask, light on dark": False,
}
MOST_FILES = 50


@dataclass(frozen=True)
class Analysed:
    """A picture whose slow work is done, so that the sliders answer at once."""

    path: Path
    frame: Frame
    method: Detect | Skeletonize
    found: Maps | Skeleton

    @property
    def name(self) -> str:
        return files.printable(self.path.name)

    def skeleton(self, threshold: float, prune: float, pixel_size: str | None) -> Skeleton:
        pipeline = Pipeline(self.method, pixel_size=(pixel_size or "").strip() or None, prune=prune)
        found = self.found
        if isinstance(found, Maps):
            assert isinstance(self.method, Detect)
            found = replace(self.method, threshold=threshold).decode(found)
        calibration = self.frame.calibrated(pipeline.pixel_size).calibration
        return pipeline.refine(replace(found, calibration=calibration))


def analyse(paths: list[Path], model: str) -> tuple[list[Analysed], list[str]]:
    """The pictures that could be used, and a message for each other."""
    done, problems = [], []
    if len(paths) > MOST_FILES:
        return [], [f"The page takes {MOST_FILES} files at a time; the command takes any number."]
    for path in paths:
        try:
            done.append(_prepare(path, model))
        except MidribError as error:
            problems.append(str(error).replace(str(path), files.printable(path.name)))
    return done, problems


def _prepare(path: Path, model: str) -> Analysed:
    frame = read(path)
    if model in MASKS:
        masks = Skeletonize(MASKS[model], MIN_SIZE)
        return Analysed(path, frame, masks, masks(frame))
    method = Detect.checked(model)
    return Analysed(path, frame, method, method.maps(frame))
