"""What the page does with a visitor's pictures, apart from its widgets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from midrib import files
from midrib.errors import MidribError
from midrib.inference.detector import load
from midrib.skeleton import Skeleton, skeletonize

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
    at_threshold: Callable[[float], Skeleton]

    @property
    def name(self) -> str:
        return files.printable(self.path.name)

    def skeleton(self, threshold: float, prune: float, pixel_size: str | None) -> Skeleton:
        found = self.at_threshold(threshold).prune(prune)
        return replace(found, source=self.name).with_pixel_size((pixel_size or "").strip() or None)


def analyse(paths: list[Path], model: str) -> tuple[list[Analysed], list[str]]:
    """The pictures that could be used, and a message for each other."""
    done, problems = [], []
    if len(paths) > MOST_FILES:
        return [], [f"The page takes {MOST_FILES} files at a time; the command takes any number."]
    for path in paths:
        try:
            done.append(Analysed(path, _prepare(path, model)))
        except MidribError as error:
            problems.append(str(error).replace(str(path), files.printable(path.name)))
    return done, problems


def _prepare(path: Path, model: str) -> Callable[[float], Skeleton]:
    if model in MASKS:
        skeleton = skeletonize(path, invert=MASKS[model])
        return lambda _: skeleton
    detector = load(model)
    maps = detector.maps(path)
    return lambda threshold: detector.decode(maps, threshold)
